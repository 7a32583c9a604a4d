#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <stop_token>
#include <string>

#include "sepset/graph/support/string_table.hpp"

namespace sepset {

struct VectorReadOptions {
  std::size_t max_words = 0;  // Reads only the first so many, which are the commonest. 0: all.
  std::string encoding;       // By default UTF-8, or that of the byte-order mark.
  std::size_t threads = 0;    // 0: one per core.
  std::stop_token stop;
};

// A direction for each word. Lengths are dropped, since they differ widely between the tools that
// make vectors, and a component is kept in one byte.
class WordVectors {
 public:
  static constexpr std::size_t max_dimensions = 4096;

  explicit WordVectors(std::size_t dimensions);
  // Takes back what words() and components() gave. Throws if they do not fit together.
  WordVectors(StringTable words, Buffer<std::int8_t> components);

  // Reads GloVe's or word2vec's text form: a word and its numbers on each line.
  [[nodiscard]] static WordVectors load(const std::filesystem::path& path,
                                        const VectorReadOptions& options = {});

  // A word keeps the first vector that it is given. One of zeros has no direction, and is left out.
  void add(std::string_view word, std::span<const double> vector);
  void append(const WordVectors& other);

  // The number of the word, or else of its lower case, or else StringTable::missing.
  [[nodiscard]] StringTable::Id find(std::string_view word) const;
  // Writes the vector, with a length of 1.
  void direction(StringTable::Id word, std::span<float> out) const;

  [[nodiscard]] std::size_t dimensions() const { return dimensions_; }
  [[nodiscard]] const StringTable& words() const { return words_; }
  [[nodiscard]] const Buffer<std::int8_t>& components() const { return components_; }

 private:
  [[nodiscard]] std::span<const std::int8_t> row(std::size_t word) const {
    return std::span(components_).subspan(word * dimensions_, dimensions_);
  }
  [[nodiscard]] bool is_new(std::string_view word);

  std::size_t dimensions_;
  StringTable words_;
  Buffer<std::int8_t> components_;
};

}  // namespace sepset
