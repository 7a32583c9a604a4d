#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "line_blocks.hpp"
#include "samples/sample_table.hpp"
#include "sepset/graph/support/csv.hpp"

namespace sepset {
namespace {

using Cell = Samples::Cell;

Cell intern(const TableHead& head, std::string_view text, std::size_t line, TextColumn& column) {
  const StringTable::Id id = column.texts.intern(text);
  if (id < column.first_lines.size()) return static_cast<Cell>(id);
  if (id >= column.most_texts)
    throw too_many_states(head, column, line, column.most_texts / 2 - 10);
  column.first_lines.push_back(line);
  return static_cast<Cell>(id);
}

// Remembers the numbers of a column's short texts, in one cache line: 6 bytes of text and 2 of the
// number to a slot.
class alignas(64) RecentTexts {
 public:
  Cell number(std::string_view text, auto look_up) {
    if (text.size() > 5) return look_up();
    std::uint64_t key = 1;
    for (const char c : text) key = key << 8 | static_cast<unsigned char>(c);
    std::uint64_t& slot = slots_[(key ^ key >> 9) % slots_.size()];
    if (slot >> 16 != key) [[unlikely]]
      slot = key << 16 | look_up();
    return static_cast<Cell>(slot);
  }

 private:
  std::array<std::uint64_t, 8> slots_{};
};

double weight_in(std::string_view cell, const Lines& lines) {
  const double weight = parse_real(trim(cell)).value_or(-1);
  if (weight >= 0 && weight <= 1e15) return weight;
  throw lines.error(fmt::format(
      "the weight {} is not a number from 0 to 1e15, written like 1234.5.", in_quotes(cell)));
}

// `table` has the places and limits of the columns, and no rows yet.
TextTable parse_block(const Text& text, const TableHead& head, TextTable table) {
  const std::size_t most_rows = count_lines(text.content);
  for (TextColumn& column : table.columns) column.cells.resize(most_rows);
  std::vector<RecentTexts> recent(table.columns.size());
  CsvSplitter splitter(head.separator);
  for (Lines lines(text); lines.next();) {
    if (is_csv_preamble(lines.line())) continue;
    Fields& cells = splitter.split(lines);
    while (cells.size() > head.names.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() != head.names.size()) {
      throw lines.error(fmt::format(
          "this row has {} cells, but line {} has {}. Remove any title or footer, and quote a cell "
          "that holds the separator.",
          cells.size(), head.line, head.names.size()));
    }
    const std::size_t row = table.lines.size();
    for (RecentTexts* known = recent.data(); TextColumn & column : table.columns) {
      const std::string_view cell = cells[column.place];
      column.cells[row] =
          known++->number(cell, [&] { return intern(head, cell, lines.number(), column); });
    }
    const bool is_weighted = table.weight_place != no_column;
    table.weights.push_back(is_weighted ? weight_in(cells[table.weight_place], lines) : 1);
    table.lines.push_back(lines.number());
  }
  return table;
}

void append(const TableHead& head, const TextTable& block, TextTable& table) {
  std::vector<Cell> numbers;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const TextColumn& from = block.columns[c];
    TextColumn& to = table.columns[c];
    numbers.clear();
    for (std::size_t id = 0; id < from.texts.size(); ++id)
      numbers.push_back(intern(head, from.texts[id], from.first_lines[id], to));
    to.cells.resize(table.lines.size() + block.lines.size());
    std::ranges::transform(std::span(from.cells).first(block.lines.size()),
                           to.cells.data() + table.lines.size(),
                           [number = numbers.data()](Cell cell) { return number[cell]; });
  }
  table.weights.insert(table.weights.end(), block.weights.begin(), block.weights.end());
  table.lines.insert(table.lines.end(), block.lines.begin(), block.lines.end());
}

}  // namespace

void read_rows(TextReader& reader, const TableHead& head, const SampleReadOptions& options,
               TextTable& table) {
  const TextTable empty = table;
  // A block has enough rows to pay for its tables of texts.
  const std::size_t bytes = std::clamp<std::size_t>(2000 * head.names.size(), 1 << 18, 1 << 25);
  for_each_line_block(reader, {.bytes = bytes, .taken = head.rest}, ThreadPool(options.threads),
                      options.stop, [&](const Text& text) {
                        auto block = std::make_shared<TextTable>(parse_block(text, head, empty));
                        return [&, block] { append(head, *block, table); };
                      });
}

}  // namespace sepset
