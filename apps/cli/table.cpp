#include "table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sepset/graph/support/strings.hpp"

namespace sepset::cli {
namespace {

// fmt pads by display width, so the padding that it adds gives that width away.
std::size_t display_width(const std::string& cell) {
  const std::size_t ample = 2 * cell.size();
  return ample + cell.size() - fmt::formatted_size("{:<{}}", cell, ample);
}

}  // namespace

void Table::add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = printable(cell);
  rows_.push_back(std::move(row));
}

std::string Table::text() const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c)
      widths[c] = std::max(widths[c], display_width(row[c]));
  }
  std::string out;
  for (const auto& row : rows_) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      const bool left = alignments_[std::min(c, alignments_.size() - 1)] == 'l';
      out += left ? fmt::format("{:<{}}  ", row[c], widths[c])
                  : fmt::format("{:>{}}  ", row[c], widths[c]);
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

}  // namespace sepset::cli
