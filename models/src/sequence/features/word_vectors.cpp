#include "sepset/models/sequence/word_vectors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "features/text_function.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {

WordVectors::WordVectors(std::size_t dimensions) : dimensions_(dimensions) {
  if (dimensions >= 1 && dimensions <= max_dimensions) return;
  throw Error(fmt::format("word vectors have {} numbers each, but must have from 1 to {}.",
                          dimensions, max_dimensions));
}

WordVectors::WordVectors(StringTable words, Buffer<std::int8_t> components)
    : WordVectors(components.size() / std::max<std::size_t>(words.size(), 1)) {
  words_ = std::move(words);
  components_ = std::move(components);
  if (components_.size() != words_.size() * dimensions_) {
    throw Error("the word vectors do not fit their words.");
  }
}

bool WordVectors::is_new(std::string_view word) {
  const std::size_t before = words_.size();
  return words_.intern(word) == before;
}

void WordVectors::add(std::string_view word, std::span<const double> vector) {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (vector.size() != dimensions_ || !std::ranges::all_of(vector, is_finite)) {
    throw Error(
        fmt::format("the vector of {} must be {} finite numbers.", in_quotes(word), dimensions_));
  }
  double peak = 0;
  for (const double x : vector) peak = std::max(peak, std::abs(x));
  if (peak == 0 || !is_new(normal_form(word))) return;
  for (const double x : vector) {
    components_.push_back(static_cast<std::int8_t>(x / peak * 127 + std::copysign(0.5, x)));
  }
}

void WordVectors::append(const WordVectors& other) {
  if (other.dimensions_ != dimensions_) {
    throw Error(fmt::format("vectors of {} numbers cannot join those of {}.", other.dimensions_,
                            dimensions_));
  }
  for (std::size_t word = 0; word < other.words_.size(); ++word) {
    if (!is_new(other.words_[word])) continue;
    const auto vector = other.row(word);
    components_.insert(components_.end(), vector.begin(), vector.end());
  }
}

StringTable::Id WordVectors::find(std::string_view word) const {
  if (const auto id = words_.find(normal_form(word)); id != StringTable::missing) return id;
  std::string lower;
  make_text_function("lower", std::nullopt)(word, lower);
  return words_.find(lower);
}

void WordVectors::direction(StringTable::Id word, std::span<float> out) const {
  int squares = 0;
  for (const std::int8_t x : row(word)) squares += x * x;
  const float scale = 1 / std::sqrt(static_cast<float>(std::max(squares, 1)));
  std::ranges::transform(row(word), out.begin(),
                         [=](std::int8_t x) { return scale * static_cast<float>(x); });
}

}  // namespace sepset
