// Word vectors as text. word2vec and fastText begin with a line of two counts, and GloVe does not.

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "sepset/graph/support/strings.hpp"
#include "sepset/graph/support/text_reader.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/models/sequence/word_vectors.hpp"

namespace sepset {
namespace {

// What the first line that is not empty shows.
struct Shape {
  std::size_t dimensions = 0;
  std::size_t header_line = 0;  // 0 if there is none.
  std::size_t declared_words = 0;
};

std::optional<Shape> survey(const Text& text) {
  Lines lines(text);
  Fields fields;
  while (fields.empty()) {
    if (!lines.next()) return std::nullopt;
    split_on_blanks(lines.line(), fields);
  }
  Shape shape;
  if (fields.size() == 2 && parse_integer(fields[0]) >= 0 && parse_integer(fields[1]) > 0) {
    shape = {static_cast<std::size_t>(parse_integer(fields[1]).value_or(0)), lines.number(),
             static_cast<std::size_t>(parse_integer(fields[0]).value_or(0))};
  } else {
    shape.dimensions = fields.size() - 1;
  }
  if (shape.dimensions == 0 || shape.dimensions > WordVectors::max_dimensions) {
    throw lines.error(fmt::format(
        "a line must be a word and from 1 to {} numbers, with spaces or tabs between them: {}",
        WordVectors::max_dimensions, in_quotes(lines.line())));
  }
  return shape;
}

// A few of GloVe's words hold spaces, so the word is all that comes before the numbers.
std::string_view parse_row(const Lines& lines, const Fields& fields, std::span<double> vector) {
  const std::size_t first = fields.size() - std::min(vector.size(), fields.size());
  if (first == 0 || (first > 1 && parse_real(fields[first - 1]))) {
    throw lines.error(fmt::format("{} has {} numbers, but the first line sets {} for each word.",
                                  in_quotes(fields[0]), fields.size() - 1, vector.size()));
  }
  for (std::size_t k = 0; k < vector.size(); ++k) {
    const std::optional<double> value = parse_real(fields[first + k]);
    if (!value) {
      throw lines.error(fmt::format("in the vector of {}, {} is not a number such as -0.25.",
                                    in_quotes(fields[0]), in_quotes(fields[first + k])));
    }
    vector[k] = *value;
  }
  return {fields[0].begin(), fields[first - 1].end()};
}

WordVectors parse(const Text& text, const Shape& shape) {
  WordVectors vectors(shape.dimensions);
  std::vector<double> vector(shape.dimensions);
  Fields fields;
  for (Lines lines(text); lines.next();) {
    split_on_blanks(lines.line(), fields);
    if (fields.empty() || lines.number() == shape.header_line) continue;
    vectors.add(parse_row(lines, fields, vector), vector);
  }
  return vectors;
}

// Cuts the file into blocks for the threads, and ends it after the words that are wanted.
class Blocks {
 public:
  Blocks(const std::filesystem::path& path, const VectorReadOptions& options)
      : reader_(path, options.encoding),
        wanted_(options.max_words == 0 ? SIZE_MAX : options.max_words) {}

  std::optional<Text> next() {
    while (rows_ < wanted_) {
      Text text{{}, reader_.file().name(), reader_.lines_read() + 1};
      if (!reader_.append_lines(text.content)) break;
      if (shape_.dimensions == 0) shape_ = survey(text).value_or(Shape());
      if (shape_.dimensions == 0) continue;
      count_rows(text);
      return text;
    }
    return std::nullopt;
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const std::string& name() const { return reader_.file().name(); }

  void check_count() const {
    if (shape_.header_line == 0 || rows_ == shape_.declared_words || rows_ == wanted_) return;
    throw InputError(name(), shape_.header_line,
                     fmt::format("this line declares {} words, but {} follow. If the file is "
                                 "whole, correct the line or remove it.",
                                 shape_.declared_words, rows_));
  }

 private:
  void count_rows(Text& text) {
    for (Lines lines(text); lines.next();) {
      if (trim(lines.line()).empty() || lines.number() == shape_.header_line) continue;
      if (++rows_ < wanted_) continue;
      return text.content.resize(lines.line().data() - text.content.data() + lines.line().size() +
                                 1);
    }
  }

  TextReader reader_;
  Shape shape_;
  std::size_t wanted_;
  std::size_t rows_ = 0;
};

}  // namespace

WordVectors WordVectors::load(const std::filesystem::path& path, const VectorReadOptions& options) {
  if (const std::string name = ascii_lower(path.filename().string());
      name.ends_with(".bin") || name.ends_with(".bin.gz")) {
    throw InputError(path.string(), 0,
                     "binary word vectors cannot be read. Use the text form, .txt or .vec.");
  }
  Blocks blocks(path, options);
  std::optional<WordVectors> all;
  ThreadPool(options.threads).pipeline([&]() -> ThreadPool::Job {
    throw_if_cancelled(options.stop);
    std::optional<Text> text = blocks.next();
    if (!text) return {};
    const auto part = std::make_shared<WordVectors>(blocks.shape().dimensions);
    return {[part, text = std::move(*text), shape = blocks.shape()] { *part = parse(text, shape); },
            [part, &all] { all ? all->append(*part) : void(all = std::move(*part)); }};
  });
  blocks.check_count();
  if (!all || all->words().empty()) throw InputError(blocks.name(), 0, "the file has no vectors.");
  return std::move(*all);
}

}  // namespace sepset
