#include <fmt/core.h>

#include "sepset/models/sequence/feature_template.hpp"

namespace sepset {
namespace {

// In these, {0} is the column of words and {1} another column. They were chosen on held-out data
// for chunking, parts of speech and named entities, and name no word of any language.
constexpr std::string_view word_features = R"(Ubias:
Uword:%x[0,{0}]
Ulower[-2]:%x[-2,{0}|lower]
Ulower[-1]:%x[-1,{0}|lower]
Ulower[0]:%x[0,{0}|lower]
Ulower[1]:%x[1,{0}|lower]
Ulower[2]:%x[2,{0}|lower]
Ulower[-2,-1]:%x[-2,{0}|lower]/%x[-1,{0}|lower]
Ulower[-1,0]:%x[-1,{0}|lower]/%x[0,{0}|lower]
Ulower[0,1]:%x[0,{0}|lower]/%x[1,{0}|lower]
Ulower[1,2]:%x[1,{0}|lower]/%x[2,{0}|lower]
Uprefix1:%x[0,{0}|prefix:1]
Uprefix2:%x[0,{0}|lower|prefix:2]
Uprefix3:%x[0,{0}|lower|prefix:3]
Uprefix4:%x[0,{0}|lower|prefix:4]
Usuffix1:%x[0,{0}|lower|suffix:1]
Usuffix2:%x[0,{0}|lower|suffix:2]
Usuffix3:%x[0,{0}|lower|suffix:3]
Usuffix4:%x[0,{0}|lower|suffix:4]
Usuffix5:%x[0,{0}|lower|suffix:5]
Usuffix2[-1]:%x[-1,{0}|lower|suffix:2]
Usuffix2[1]:%x[1,{0}|lower|suffix:2]
Ushape:%x[0,{0}|shape:4]
Ushape[-1,0]:%x[-1,{0}|shape:1]/%x[0,{0}|shape:1]
Ushape[0,1]:%x[0,{0}|shape:1]/%x[1,{0}|shape:1]
Ushape[-1]/lower[0]:%x[-1,{0}|shape:1]/%x[0,{0}|lower]
Ulower[0]/shape[1]:%x[0,{0}|lower]/%x[1,{0}|shape:1]
)";

// Runs of one, two and three values in a window of five, then a value paired with a word nearby.
constexpr std::string_view column_features = R"(Ucolumn{1}[-2]:%x[-2,{1}]
Ucolumn{1}[-1]:%x[-1,{1}]
Ucolumn{1}[0]:%x[0,{1}]
Ucolumn{1}[1]:%x[1,{1}]
Ucolumn{1}[2]:%x[2,{1}]
Ucolumn{1}[-2,-1]:%x[-2,{1}]/%x[-1,{1}]
Ucolumn{1}[-1,0]:%x[-1,{1}]/%x[0,{1}]
Ucolumn{1}[0,1]:%x[0,{1}]/%x[1,{1}]
Ucolumn{1}[1,2]:%x[1,{1}]/%x[2,{1}]
Ucolumn{1}[-2,-1,0]:%x[-2,{1}]/%x[-1,{1}]/%x[0,{1}]
Ucolumn{1}[-1,0,1]:%x[-1,{1}]/%x[0,{1}]/%x[1,{1}]
Ucolumn{1}[0,1,2]:%x[0,{1}]/%x[1,{1}]/%x[2,{1}]
Ulower[-1]/column{1}[0]:%x[-1,{0}|lower]/%x[0,{1}]
Ulower[-1]/column{1}[-1]:%x[-1,{0}|lower]/%x[-1,{1}]
Ulower[1]/column{1}[1]:%x[1,{0}|lower]/%x[1,{1}]
Ulower[-1]/column{1}[-2]:%x[-1,{0}|lower]/%x[-2,{1}]
Ulower[1]/column{1}[2]:%x[1,{0}|lower]/%x[2,{1}]
Ulower[0]/column{1}[0]:%x[0,{0}|lower]/%x[0,{1}]
Ulower[1]/column{1}[0]:%x[1,{0}|lower]/%x[0,{1}]
Ulower[0]/column{1}[-1]:%x[0,{0}|lower]/%x[-1,{1}]
Ulower[0]/column{1}[1]:%x[0,{0}|lower]/%x[1,{1}]
)";

// An HMM emits each word once: it backs off from the word to its ending and to its capital.
constexpr std::string_view word_emissions = R"(Ubackoff1:%x[0,{0}|shape:1]
Ubackoff2:%x[0,{0}|prefix:1|shape]/%x[0,{0}|lower|suffix:1]
Ubackoff3:%x[0,{0}|prefix:1|shape]/%x[0,{0}|lower|suffix:2]
Ubackoff4:%x[0,{0}|prefix:1|shape]/%x[0,{0}|lower|suffix:3]
Ubackoff5:%x[0,{0}|prefix:1|shape]/%x[0,{0}|lower|suffix:4]
Ubackoff6:%x[0,{0}|prefix:1|shape]/%x[0,{0}|lower|suffix:5]
Ubackoff7:%x[0,{0}|lower]
Ubackoff8:%x[0,{0}]
)";
constexpr std::string_view column_emissions = "Ucolumn{1}:%x[0,{1}]\n";

}  // namespace

FeatureTemplate FeatureTemplate::built_in(std::span<const std::size_t> columns, ModelKind kind) {
  const auto [for_words, for_others] = kind == ModelKind::hmm
                                           ? std::pair(word_emissions, column_emissions)
                                           : std::pair(word_features, column_features);
  std::string text;
  for (const std::size_t column : columns) {
    const std::string_view lines = column == columns[0] ? for_words : for_others;
    text += fmt::format(fmt::runtime(lines), columns[0], column);
  }
  return parse(text + "B\n");
}

}  // namespace sepset
