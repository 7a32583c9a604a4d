#include "sepset/graph/support/strings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace sepset {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const char* const end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data(), end, value);
  if (status != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace

void split_on_blanks(std::string_view line, Fields& fields) {
  fields.clear();
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t start = at;
    while (at < line.size() && !is_blank(line[at])) ++at;
    if (at > start) fields.emplace_back(line.data() + start, at - start);
  }
}

void split_on(char separator, std::string_view line, Fields& fields) {
  fields.clear();
  for (std::size_t at = 0; (at = line.find(separator)) != std::string_view::npos;) {
    fields.emplace_back(line.data(), at);
    line.remove_prefix(at + 1);
  }
  fields.push_back(line);
}

std::size_t count_lines(std::string_view text) {
  // Counting in one byte lets the compiler use every lane of a vector.
  constexpr std::size_t block = 240;
  std::size_t total = 0;
  for (std::size_t at = 0; at < text.size(); at += block) {
    unsigned char count = 0;
    for (const char c : text.substr(at, block)) count += c == '\n' ? 1 : 0;
    total += count;
  }
  return total;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::optional<double> parse_real(std::string_view text) {
  const auto value = parse<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<long long> parse_integer(std::string_view text) { return parse<long long>(text); }

std::string printable(std::string_view text) {
  constexpr std::string_view special = "\\\t\n\r";
  constexpr std::string_view letters = "\\tnr";
  std::string out;
  for (const char c : text) {
    if (const std::size_t at = special.find(c); at != std::string_view::npos) {
      out += {'\\', letters[at]};
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      out += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  return out;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = 60;
  if (text.size() <= shown) return fmt::format("\"{}\"", printable(text));
  while (shown > 0 && (text[shown] & 0xC0) == 0x80) --shown;  // Not within a character.
  return fmt::format("\"{}...\"", printable(text.substr(0, shown)));
}

}  // namespace sepset
