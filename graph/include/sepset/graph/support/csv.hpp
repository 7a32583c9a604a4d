#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sepset/graph/support/strings.hpp"
#include "sepset/graph/support/text_reader.hpp"

// Tables as spreadsheets save them. A row is one line.
namespace sepset {

// What may come before the first row: an empty row, a "# " comment, or Excel's "sep=;".
[[nodiscard]] bool is_csv_preamble(std::string_view line);

// The first of the candidates that the line has outside quotes.
[[nodiscard]] std::optional<char> find_csv_separator(std::string_view line,
                                                     std::string_view candidates = "\t;,|");

// Empty, ?, NA, N/A, #N/A, NaN or null, in any letter case.
[[nodiscard]] bool means_missing(std::string_view cell);

// Cuts rows into cells, without their quotes or the blanks around them.
class CsvSplitter {
 public:
  // A space stands for any run of them.
  explicit CsvSplitter(char separator = ',') : separator_(separator) {}

  // The cells of the current line. They are valid while it is, and until the next call.
  Fields& split(const Lines& lines);

 private:
  std::string_view take_quoted(const Lines& lines, std::string_view& rest);

  char separator_;
  Fields cells_;
  std::string unquoted_;
};

// The text as a cell. A spreadsheet would run what starts like a formula, so that gets an
// apostrophe before it, which without_formula_guard() takes off again.
[[nodiscard]] std::string csv_cell(std::string text);
[[nodiscard]] std::string_view without_formula_guard(std::string_view cell);

}  // namespace sepset
