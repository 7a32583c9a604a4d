#include <fmt/core.h>

#include "sepset/models/sequence/feature_template.hpp"

namespace sepset {
namespace {

// In these, {0} is the column of words and {1} another column.
constexpr std::string_view word_features = R"(Ubias:
Uw:%x[0,{0}]
Ul-2:%x[-2,{0}|lower]
Ul-1:%x[-1,{0}|lower]
Ul0:%x[0,{0}|lower]
Ul1:%x[1,{0}|lower]
Ul2:%x[2,{0}|lower]
Ub0:%x[-1,{0}|lower]/%x[0,{0}|lower]
Ub1:%x[0,{0}|lower]/%x[1,{0}|lower]
Up1:%x[0,{0}|prefix:1]
Up2:%x[0,{0}|lower|prefix:2]
Up3:%x[0,{0}|lower|prefix:3]
Us1:%x[0,{0}|lower|suffix:1]
Us2:%x[0,{0}|lower|suffix:2]
Us3:%x[0,{0}|lower|suffix:3]
Us4:%x[0,{0}|lower|suffix:4]
Ush-1:%x[-1,{0}|shape:1]
Ush0:%x[0,{0}|shape:1]
Ush1:%x[1,{0}|shape:1]
)";

constexpr std::string_view column_features = R"(Uc{1}:%x[0,{1}]
)";

}  // namespace

FeatureTemplate FeatureTemplate::built_in(std::span<const std::size_t> columns) {
  std::string text;
  for (const std::size_t column : columns) {
    const std::string_view lines = column == columns[0] ? word_features : column_features;
    text += fmt::format(fmt::runtime(lines), columns[0], column);
  }
  return parse(text + "B\n");
}

}  // namespace sepset
