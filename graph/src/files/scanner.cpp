#include "sepset/graph/files/scanner.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <cstdint>

#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

bool is_space(char c) { return is_blank(c) || c == '\n' || c == '\v' || c == '\f'; }

// Adds the digits at the front to `value`, which may overflow. Returns their end.
const char* add_digits(const char* at, std::uint64_t& value) {
  for (; *at >= '0' && *at <= '9'; ++at) value = 10 * value + static_cast<unsigned>(*at - '0');
  return at;
}

std::string_view number_advice(std::string_view token) {
  double value = 0;
  if (std::from_chars(token.data(), token.data() + token.size(), value).ec ==
      std::errc::result_out_of_range) {
    return "It is beyond the range of a double; JSON's \"log_weights\" can hold its logarithm.";
  }
  if (token.find(',') != std::string_view::npos) {
    return "Decimals take a point, and numbers are separated by blanks.";
  }
  return {};
}

}  // namespace

Scanner::Scanner(const std::filesystem::path& path, const std::string& encoding)
    : reader_(std::make_unique<TextReader>(path, encoding)),
      text_{.file = reader_->file().name()},
      at_(text_.content.data()),
      line_(1) {}

Scanner::Scanner(Text text)
    : text_(std::move(text)), at_(text_.content.data()), line_(text_.first_line) {}

bool Scanner::refill() {
  if (has_ended_) return false;
  text_.content.clear();
  has_ended_ = !reader_ || !reader_->append_lines(text_.content);
  at_ = text_.content.data();
  if (!has_ended_) return true;
  --line_;  // No line follows the last line end.
  return false;
}

void Scanner::skip_block_comment() {
  const std::size_t first_line = line_;
  at_ += 2;
  while (!rest().starts_with("*/")) {
    if (*at_ != '\0') {
      line_ += *at_++ == '\n' ? 1 : 0;
    } else if (!refill()) {
      throw error_at(first_line, "this comment never ends. Close it with */.");
    }
  }
  at_ += 2;
}

void Scanner::skip_to_token() {
  while (*at_ != '\0' || refill()) {
    if (is_space(*at_)) {
      line_ += *at_++ == '\n' ? 1 : 0;
    } else if ((syntax_->hash_comments && *at_ == '#') ||
               (syntax_->slash_comments && rest().starts_with("//"))) {
      at_ += rest().find('\n');
    } else if (syntax_->slash_comments && rest().starts_with("/*")) {
      skip_block_comment();
    } else {
      return;
    }
  }
}

bool Scanner::ends_word(const char* at) const {
  return syntax_->delimiters(*at) ||
         (*at == '/' && syntax_->slash_comments && (at[1] == '/' || at[1] == '*'));
}

std::string_view Scanner::peek_word() {
  peek();
  const char* end = at_;
  while (!ends_word(end)) ++end;
  return {at_, end};
}

std::string_view Scanner::peek_line() {
  const std::string_view lines = peek_lines();
  return lines.substr(0, lines.find('\n'));
}

Text Scanner::take_lines(std::size_t bytes) {
  Text lines{.file = text_.file, .first_line = line_};
  lines.content.reserve(2 * bytes);
  lines.content += take(rest().size());
  line_ += count_lines(lines.content);
  while (!has_ended_ && lines.content.size() < bytes) {
    has_ended_ = !reader_->append_lines(lines.content);
    line_ = reader_->lines_read() + (has_ended_ ? 0 : 1);
  }
  return lines;
}

std::size_t Scanner::integer(std::string_view what, std::size_t lowest, std::size_t highest) {
  peek();
  std::size_t value = 0;
  const auto [end, status] = std::from_chars(at_, at_ + rest().size(), value);
  if (status != std::errc() || !ends_word(end) || value < lowest || value > highest) {
    throw expected(fmt::format("{}, a whole number from {} to {}", what, lowest, highest));
  }
  at_ = end;
  return value;
}

std::optional<double> Scanner::try_real() {
  const bool has_plus = peek() == '+' && at_[1] != '-';

  // Most are a quotient of two exact doubles, which division rounds correctly (Clinger, 1990).
  constexpr std::ptrdiff_t exact_digits = 15;
  std::uint64_t digits = 0;
  const char* const point = add_digits(at_, digits);
  const char* const stop = *point == '.' ? add_digits(point + 1, digits) : point;
  if (point > at_ && stop - at_ <= exact_digits && syntax_->delimiters(*stop)) {
    at_ = stop;
    return static_cast<double>(digits) / powers_of_ten[stop > point ? stop - point - 1 : 0];
  }

  double value = 0;
  const auto [end, status] = std::from_chars(at_ + (has_plus ? 1 : 0), at_ + rest().size(), value);
  if (status != std::errc() || !ends_word(end) || !std::isfinite(value)) return std::nullopt;
  at_ = end;
  return value;
}

double Scanner::real(std::string_view what) {
  if (const auto value = try_real()) return *value;
  throw expected(what, peek() == '"' ? "A number takes no quotes." : number_advice(peek_word()));
}

double Scanner::weight() {
  const double value = real("a finite number");
  if (value >= 0) return value;
  throw error(
      fmt::format("the weight {} is negative. Weights are 0 or more; logarithms belong in "
                  "JSON's \"log_weights\".",
                  value));
}

void Scanner::expect_end(std::string_view advice) {
  if (!at_end()) throw expected("the end of the file", advice);
}

InputError Scanner::expected(std::string_view what, std::string_view advice) {
  const std::string_view token = peek_word().empty() ? trim(peek_line()) : peek_word();
  const std::string found = at_end() ? "the end of the file" : in_quotes(token);
  if (token.find("\xC2\xA0") != std::string_view::npos) {
    advice = "It holds a no-break space; use a plain one.";
  }
  return error(fmt::format("expected {}, but found {}.{}{}", what, found, advice.empty() ? "" : " ",
                           advice));
}

}  // namespace sepset
