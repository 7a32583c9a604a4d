#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/input_file.hpp"

namespace sepset {

// Whole lines of valid UTF-8, each ending in '\n', and where they came from.
struct Text {
  std::string content;
  std::string file;
  std::size_t first_line = 1;
};

// The one way in for text. The encoding is that of the byte-order mark, else `encoding`, else
// UTF-8; nothing is guessed. Lines may end in LF, CRLF or CR.
class TextReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

  explicit TextReader(const std::filesystem::path& path, std::string encoding = {});
  TextReader(const TextReader&) = delete;
  TextReader& operator=(const TextReader&) = delete;
  ~TextReader();

  // Appends one or more whole lines. Returns false at the end of the file.
  bool append_lines(std::string& content);

  [[nodiscard]] std::size_t lines_read() const { return lines_read_; }
  [[nodiscard]] const InputFile& file() const { return file_; }

 private:
  class Decoder;
  bool read_more();
  void choose_decoder();
  [[noreturn]] void fail_after(std::string_view good_text, std::string_view cause) const;
  void check_utf8(std::string_view lines) const;

  InputFile file_;
  std::string encoding_;
  std::unique_ptr<Decoder> decoder_;
  std::string undecoded_;
  std::string pending_;  // Decoded, but not yet known to be a whole line.
  std::size_t lines_read_ = 0;
  bool started_ = false;
};

[[nodiscard]] Text read_text(const std::filesystem::path& path, std::string encoding = {});

// Walks through the lines of a Text, and knows the number of the current one.
class Lines {
 public:
  explicit Lines(const Text& text)
      : text_(&text), rest_(text.content), number_(text.first_line - 1) {}

  bool next();

  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] InputError error(std::string_view cause) const {
    return {text_->file, number_, cause};
  }

 private:
  const Text* text_;
  std::string_view rest_;
  std::string_view line_;
  std::size_t number_;
};

}  // namespace sepset
