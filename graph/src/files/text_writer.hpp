#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "sepset/graph/support/output_file.hpp"

namespace sepset {

[[nodiscard]] bool has_gzip_name(const std::filesystem::path& path);

// A text file that is written whole or not at all, and compressed if its name ends in ".gz".
class TextWriter {
 public:
  explicit TextWriter(const std::filesystem::path& path, std::size_t threads = 1);

  void write(std::string_view text) { pending_ += text; }

  // Writes what append(k, text) appends for k = 0 ... count - 1. Threads share the work in blocks,
  // which size(k), about the count of numbers in an item, keeps small.
  using Append = std::function<void(std::size_t, std::string&)>;
  using Size = std::function<std::size_t(std::size_t)>;
  void write_each(std::size_t count, const Size& size, const Append& append);

  void commit();

 private:
  [[nodiscard]] std::string encoded(std::string text) const;
  void flush();

  OutputFile file_;
  bool compressed_;
  std::size_t threads_;
  std::string pending_;
};

void write_text(const std::filesystem::path& path, std::string_view text);

void append_integer(std::size_t value, std::string& text);
// The shortest form that reads back as the same number.
void append_real(double value, std::string& text);

// Calls append(item) for each, with `separator` between them.
template <class Items, class Append>
void append_list(const Items& items, std::string_view separator, std::string& text,
                 const Append& append) {
  bool first = true;
  for (const auto& item : items) {
    if (!std::exchange(first, false)) text += separator;
    append(item);
  }
}

}  // namespace sepset
