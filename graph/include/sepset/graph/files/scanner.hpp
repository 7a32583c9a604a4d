#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "sepset/graph/support/text_reader.hpp"

namespace sepset {

// All that a double holds exactly.
inline constexpr auto powers_of_ten = [] {
  std::array<double, 23> powers{1};
  for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
  return powers;
}();

// The characters that end a word: white space, and those listed.
class Delimiters {
 public:
  constexpr explicit Delimiters(std::string_view listed) {
    for (const char c : listed) holds_[static_cast<unsigned char>(c)] = true;
    for (const char c : {'\0', ' ', '\t', '\n', '\v', '\f'}) holds_[c] = true;
  }
  constexpr bool operator()(char c) const { return holds_[static_cast<unsigned char>(c)]; }

 private:
  std::array<bool, 256> holds_{};
};

struct Syntax {
  Delimiters delimiters;
  bool hash_comments = false;   // From # to the end of the line.
  bool slash_comments = false;  // As in C++.
};

// That of the UAI files and of libDAI.
inline constexpr Syntax plain_syntax{.delimiters = Delimiters("#"), .hash_comments = true};

// Cuts a file into tokens, holding only a few lines of it at a time. White space and comments are
// skipped before each token. A view is valid until the next call.
class Scanner {
 public:
  Scanner(const std::filesystem::path& path, const std::string& encoding);
  explicit Scanner(Text text);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  void use(const Syntax& syntax) { syntax_ = &syntax; }

  // The first character of the next token, or '\0' at the end.
  char peek() {
    while (*at_ == ' ' || *at_ == '\n') line_ += *at_++ == '\n' ? 1 : 0;
    if (*at_ < ' ' || *at_ == '#' || *at_ == '/') skip_to_token();
    return *at_;
  }
  bool at_end() { return peek() == '\0'; }
  bool accept(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }
  void expect(char c, std::string_view what) {
    if (!accept(c)) throw expected(what);
  }
  void expect_end(std::string_view advice);

  // Both are empty at a delimiter.
  std::string_view peek_word();
  std::string_view word() { return take(peek_word().size()); }

  // From the next token to the end of its line, or of the lines that are held.
  std::string_view peek_line();
  std::string_view peek_lines() {
    peek();
    return rest();
  }
  std::string_view take(std::size_t length) { return {std::exchange(at_, at_ + length), length}; }
  // The next lines of a file, at least `bytes` of them unless it ends first.
  Text take_lines(std::size_t bytes);

  // A whole number in [lowest, highest].
  std::size_t integer(std::string_view what, std::size_t lowest, std::size_t highest);
  // A finite number; or nothing, and the token stays.
  std::optional<double> try_real();
  double real(std::string_view what);
  // A finite number that is not negative.
  double weight();

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] InputError error(std::string_view cause) const { return error_at(line_, cause); }
  [[nodiscard]] InputError error_at(std::size_t line, std::string_view cause) const {
    return {text_.file, line, cause};
  }
  // "expected `what`, but found" the next token.
  [[nodiscard]] InputError expected(std::string_view what, std::string_view advice = {});

  // Calls `step`, and gives the file and the line to any error that lacks them.
  template <class Step>
  auto located(std::size_t line, const Step& step) const {
    try {
      return step();
    } catch (const InputError&) {
      throw;
    } catch (const Error& failure) {
      throw error_at(line, failure.what());
    }
  }

 private:
  [[nodiscard]] std::string_view rest() const {
    return {at_, text_.content.data() + text_.content.size()};
  }
  [[nodiscard]] bool ends_word(const char* at) const;
  bool refill();
  void skip_to_token();
  void skip_block_comment();

  std::unique_ptr<TextReader> reader_;
  Text text_;
  const char* at_;
  std::size_t line_;
  bool has_ended_ = false;
  const Syntax* syntax_ = &plain_syntax;
};

}  // namespace sepset
