#include "sepset/graph/support/csv.hpp"

#include <algorithm>
#include <array>

namespace sepset {
namespace {

bool looks_like_formula(std::string_view text) {
  return text.find_first_of("=+-@\t\r") == 0 && !parse_real(text);
}

// Cells are short, so a plain loop beats memchr.
std::string_view take_until(char separator, std::string_view& rest) {
  std::size_t length = 0;
  while (length < rest.size() && rest[length] != separator) ++length;
  const std::string_view cell(rest.data(), length);
  rest.remove_prefix(length);
  return trim(cell);
}

}  // namespace

bool is_csv_preamble(std::string_view line) {
  line = trim(line);
  return line.find_first_not_of(",;\t \"") == std::string::npos || line.starts_with("# ") ||
         (line.size() <= 5 && line.starts_with("sep="));
}

std::optional<char> find_csv_separator(std::string_view line, std::string_view candidates) {
  std::size_t first = std::string::npos;
  bool quoted = false;
  for (const char c : line) {
    quoted = quoted != (c == '"');
    if (!quoted) first = std::min(first, candidates.find(c));
  }
  if (first == std::string::npos) return std::nullopt;
  return candidates[first];
}

bool means_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 7> words = {"", "?", "na", "n/a", "#n/a", "nan", "null"};
  return cell.size() <= 4 && std::ranges::find(words, ascii_lower(cell)) != words.end();
}

std::string_view CsvSplitter::take_quoted(const Lines& lines, std::string_view& rest) {
  const std::size_t start = unquoted_.size();
  while (rest.starts_with('"')) {  // A doubled quote opens the next round.
    const std::size_t close = rest.find('"', 1);
    if (close == std::string::npos) throw lines.error("a quotation mark is never closed.");
    unquoted_ += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (rest.starts_with('"')) unquoted_ += '"';
  }
  unquoted_ += take_until(separator_, rest);
  return std::string_view(unquoted_).substr(start);
}

Fields& CsvSplitter::split(const Lines& lines) {
  const char separator = separator_;
  std::string_view rest = separator == ' ' ? trim(lines.line()) : lines.line();
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(rest.size());  // Cells point into it, so it must not move.
  while (true) {
    while (!rest.empty() && rest.front() == ' ') rest.remove_prefix(1);
    const bool is_quoted = !rest.empty() && rest.front() == '"';
    const auto cell = is_quoted ? take_quoted(lines, rest) : take_until(separator, rest);
    cells_.emplace_back(cell.data(), cell.size());
    if (rest.empty()) return cells_;
    rest.remove_prefix(1);
  }
}

std::string csv_cell(std::string text) {
  if (looks_like_formula(text)) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;|\t\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace sepset
