#pragma once

#include <string>
#include <vector>

#include "sepset/graph/support/string_table.hpp"
#include "sepset/graph/support/text_reader.hpp"
#include "sepset/models/general/sample_file.hpp"

// A file on its way to NamedSamples.
namespace sepset {

inline constexpr std::size_t no_column = std::string::npos;

// What the first rows say.
struct TableHead {
  char separator = ',';
  std::size_t line = 0;
  std::vector<std::string> names;  // Without a header, 0, 1, 2...
  bool has_header = true;
  std::vector<std::string> first_row;
  Text rest;  // What has been read after the header.

  // By its name, exact or else in any letter case; or no_column.
  [[nodiscard]] std::size_t find(std::string_view name) const;
  [[nodiscard]] InputError error(std::string_view cause) const { return {rest.file, line, cause}; }
};

[[nodiscard]] TableHead read_head(TextReader& reader, const SampleReadOptions& options);

// Cells that are numbered as their texts were met.
struct TextColumn {
  std::size_t place = 0;  // In a row.
  std::size_t most_texts = 0;
  StringTable texts;
  std::vector<std::size_t> first_lines;  // Of each text.
  std::vector<Samples::Cell> cells;
};

struct TextTable {
  std::vector<TextColumn> columns;
  std::size_t weight_place = no_column;
  std::vector<double> weights;
  std::vector<std::size_t> lines;  // Of each row.
};

// Fills the columns, whose places and limits are set.
void read_rows(TextReader& reader, const TableHead& head, const SampleReadOptions& options,
               TextTable& table);

// The names of a column's states, and for each of its texts a state or `missing`.
struct StateNames {
  std::vector<std::string> names;
  std::vector<Samples::Cell> states;
};
[[nodiscard]] StateNames name_states(const TableHead& head, const TextColumn& column,
                                     const SampleReadOptions& options);
[[nodiscard]] StateNames match_states(const TableHead& head, const TextColumn& column,
                                      const NamedGraph& named, Variable variable);

[[nodiscard]] InputError too_many_states(const TableHead& head, const TextColumn& column,
                                         std::size_t line, std::size_t limit);

}  // namespace sepset
