#include "features/vector_attributes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/ragged.hpp"

namespace sepset {
namespace {

// The scaled vector of each distinct word of a column, or none.
Ragged<float> vectors_of(const StringTable& words, const VectorFeatures& features) {
  Ragged<float> rows;
  for (std::size_t word = 0; word < words.size(); ++word) {
    const StringTable::Id id = features.table->find(words[word]);
    const auto row = rows.add_row(id == StringTable::missing ? 0 : features.table->dimensions());
    if (!row.empty()) features.table->direction(id, row);
    for (float& x : row) x *= static_cast<float>(features.scale);
  }
  return rows;
}

}  // namespace

void VectorFeatures::check() const {
  constexpr std::size_t widest = 10;
  if (window > widest) {
    throw Error(fmt::format("the vectors' window is {}, but must be at most {}.", window, widest));
  }
  if (scale >= 1e-3 && scale <= 1e3) return;
  throw Error(fmt::format("the vectors' scale is {}, but must be from 0.001 to 1000.", scale));
}

StringTable vector_attribute_names(const VectorFeatures& features) {
  StringTable names;
  const auto window = static_cast<int>(features.window);
  for (int offset = -window; offset <= window; ++offset) {
    for (std::size_t k = 0; k < features.table->dimensions(); ++k) {
      names.intern(fmt::format("vector[{}]:{}", offset, k));
    }
  }
  return names;
}

void add_vector_attributes(const VectorFeatures& features, const Corpus& corpus,
                           std::span<const StringTable::Id> ids, Attributes& attributes) {
  if (corpus.columns.empty() || corpus.columns[0].empty()) {
    throw Error("word vectors need the words in column 0, which these data do not have.");
  }
  const Column& words = corpus.columns[0];
  const Ragged<float> vectors = vectors_of(words.values, features);
  const std::size_t most = attributes.ids.size() + corpus.num_tokens() * ids.size();
  require_memory(8 * static_cast<double>(most), "the features of the word vectors");
  Attributes joined{.count = attributes.count};
  joined.ids.resize(most);
  joined.values.resize(most);

  std::size_t count = 0;
  const auto add = [&](StringTable::Id id, float value) {
    joined.ids[count] = id;
    joined.values[count] = value;
    count += id == StringTable::missing ? 0 : 1;
  };
  const std::size_t window = features.window;
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    const std::size_t first = corpus.starts[s];
    const std::size_t end = corpus.starts[s + 1];
    for (std::size_t t = first; t < end; ++t) {
      attributes.for_each(t, add);
      for (std::size_t near = t - std::min(window, t - first); near < std::min(t + window + 1, end);
           ++near) {
        const auto vector = vectors[words.ids[near]];
        const std::size_t named = (near + window - t) * vector.size();
        for (std::size_t k = 0; k < vector.size(); ++k) add(ids[named + k], vector[k]);
      }
      joined.starts.push_back(count);
    }
  }
  joined.ids.resize(count);
  joined.values.resize(count);
  attributes = std::move(joined);
}

}  // namespace sepset
