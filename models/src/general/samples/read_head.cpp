#include <fmt/core.h>

#include <algorithm>

#include "samples/sample_table.hpp"
#include "sepset/graph/support/csv.hpp"

namespace sepset {
namespace {

constexpr std::size_t lines_surveyed = 40;

struct Row {
  std::size_t line;
  std::string_view text;
  std::optional<char> separator;
};

// Text in the first cell and nothing in any other.
bool is_title(const Row& row) {
  if (!row.separator) return true;
  const std::size_t last = row.text.find_last_not_of(std::string{*row.separator, ' '});
  return !find_csv_separator(row.text.substr(0, last), {&*row.separator, 1});
}

std::vector<std::string> cells_of(const Text& text, std::size_t line, char separator) {
  Lines lines(text);
  while (lines.number() < line) lines.next();
  CsvSplitter splitter(separator);
  std::vector<std::string> cells;
  for (const std::string_view cell : splitter.split(lines))
    cells.emplace_back(without_formula_guard(trim(cell)));
  return cells;
}

void check_names(const TableHead& head) {
  StringTable seen;
  for (const std::string& name : head.names) {
    if (name.empty() || seen.find(name) == StringTable::missing) {
      seen.intern(name);
      continue;
    }
    throw head.error(fmt::format(
        "two columns are named {}. If this row is a sample and not a header, use --no-header.",
        in_quotes(name)));
  }
}

}  // namespace

std::size_t TableHead::find(std::string_view name) const {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, ascii_lower(name), ascii_lower);
  return found == names.end() ? no_column : static_cast<std::size_t>(found - names.begin());
}

TableHead read_head(TextReader& reader, const SampleReadOptions& options) {
  Text text{.file = reader.file().name()};
  std::vector<Row> rows;
  for (bool has_more = true; has_more && rows.size() < lines_surveyed;) {
    const std::size_t wanted = 2 * reader.lines_read() + lines_surveyed;
    while (has_more && reader.lines_read() < wanted) has_more = reader.append_lines(text.content);
    rows.clear();
    for (Lines lines(text); rows.size() < lines_surveyed && lines.next();) {
      if (!is_csv_preamble(lines.line()))
        rows.push_back({lines.number(), lines.line(), find_csv_separator(lines.line())});
    }
  }
  if (rows.empty()) throw InputError(text.file, 0, "there are no samples.");

  TableHead head{.has_header = options.header.value_or(true)};
  auto first = head.has_header ? std::ranges::find_if_not(rows, is_title) : rows.begin();
  if (first == rows.end()) first = rows.begin();
  const bool has_spaces = trim(first->text).find(' ') != std::string::npos;
  head.separator = first->separator.value_or(has_spaces ? ' ' : ',');
  head.line = first->line;
  head.names = cells_of(text, head.line, head.separator);
  const auto sample = head.has_header ? first + 1 : first;
  if (sample == rows.end()) throw InputError(text.file, 0, "there is a header, but no samples.");
  head.first_row = cells_of(text, sample->line, head.separator);
  for (std::size_t c = 0; c < head.names.size() && !head.has_header; ++c)
    head.names[c] = std::to_string(c);
  while (head.names.size() > 1 && head.names.back().empty()) head.names.pop_back();
  head.rest = {text.content.substr(sample->text.data() - text.content.data()), text.file,
               sample->line};
  check_names(head);
  return head;
}

}  // namespace sepset
