#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sepset/graph/files/scanner.hpp"

// JSON is read as a stream, straight into the graph: a document tree would take many times the
// memory of the tables, and would forget the lines that messages need.
namespace sepset::json {

inline constexpr Syntax syntax{.delimiters = Delimiters(",:[]{}\""), .slash_comments = true};

// A string; or a number, true or false as it is written.
[[nodiscard]] std::string read_name(Scanner& scanner, std::string_view what);
// The same with no copy, unless it has escapes: it is then spelt out in `storage`.
[[nodiscard]] std::string_view read_name(Scanner& scanner, std::string_view what,
                                         std::string& storage);

// After an item: whether a comma announces another, rather than `close` ending them.
[[nodiscard]] bool has_more(Scanner& scanner, char close);

[[nodiscard]] std::string read_key(Scanner& scanner);

// Calls read_item() before each item.
template <class ReadItem>
void read_list(Scanner& scanner, std::string_view what, const ReadItem& read_item) {
  scanner.expect('[', what);
  for (bool more = !scanner.accept(']'); more; more = has_more(scanner, ']')) read_item();
}

// Calls read_value(key) before each value.
template <class ReadValue>
void read_object(Scanner& scanner, std::string_view what, const ReadValue& read_value) {
  scanner.expect('{', what);
  for (bool more = !scanner.accept('}'); more; more = has_more(scanner, '}')) {
    read_value(read_key(scanner));
  }
}

// The keys that an object may have, each once.
class Keys {
 public:
  explicit Keys(std::span<const std::string_view> allowed) : allowed_(allowed) {}

  void meet(std::string_view key, const Scanner& scanner);
  [[nodiscard]] bool met(std::string_view key) const;

 private:
  [[nodiscard]] unsigned bit(std::string_view key) const;

  std::span<const std::string_view> allowed_;
  unsigned met_ = 0;
};

// A list of numbers, or lists of them nested evenly.
struct Array {
  std::vector<double> log_weights;
  std::vector<std::size_t> shape;  // The length at each depth.

  // The value of the key "weights" or "log_weights".
  void read(Scanner& scanner, std::string_view key);
};

void append_string(std::string_view string, std::string& text);

// `"weights": [...]` if that reads back exactly, or else `"log_weights": [...]`. Rows of `width`
// are nested, unless there is only one.
void append_table(std::span<const double> log_weights, std::size_t width, std::string& text);

}  // namespace sepset::json
