#pragma once

#include <string>
#include <vector>

namespace sepset::cli {

// Aligned columns for a terminal. Cells are made printable, and measured as a terminal shows them.
class Table {
 public:
  // A letter for each column, 'l' or 'r'. The last serves any further columns.
  explicit Table(std::string alignments) : alignments_(std::move(alignments)) {}

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string text() const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace sepset::cli
