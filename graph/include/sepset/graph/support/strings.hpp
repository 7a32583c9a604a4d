#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sepset {

// Blanks are spaces and tabs. Other white space, such as a no-break space, is ordinary text.
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

using Fields = std::vector<std::string_view>;

// Both replace the contents of `fields`. Only the second can give empty fields.
void split_on_blanks(std::string_view line, Fields& fields);
void split_on(char separator, std::string_view line, Fields& fields);

[[nodiscard]] std::size_t count_lines(std::string_view text);

[[nodiscard]] std::string ascii_lower(std::string_view text);

// The whole of `text` as a number, in any locale. NaN, infinity and overflow give nothing.
[[nodiscard]] std::optional<double> parse_real(std::string_view text);
[[nodiscard]] std::optional<long long> parse_integer(std::string_view text);

// With backslash escapes for control characters, so that a name stays on its line and in its
// column, and cannot command a terminal.
[[nodiscard]] std::string printable(std::string_view text);

// For messages: printable, in quotes, and cut short if long.
[[nodiscard]] std::string in_quotes(std::string_view text);

}  // namespace sepset
