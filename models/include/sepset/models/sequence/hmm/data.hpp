#pragma once

#include <optional>

#include "sepset/models/sequence/hmm/model.hpp"

namespace sepset {

enum class ObservationFormat {
  symbols,     // A sequence a line, with blanks between its symbols.
  characters,  // A sequence a line; each character is a symbol.
  csv,         // A position a row.
  fasta,
};

enum class EmptyRows { skip, missing, separate };

struct ObservationOptions {
  std::optional<ObservationFormat> format;  // By default from the file's name and the emissions.
  std::string encoding;
  bool unknown_as_missing = false;  // Otherwise a symbol that the model lacks is an error.
  std::string state_separator;      // If "/", the symbol 6/loaded is a 6 in a known state.

  // For CSV. A column is given by its name in any letter case, or by its number from 0.
  std::vector<std::string> columns;  // By default the model's, or all but "sequence" and "state".
  std::string sequence_column;       // By default "sequence", if there is one.
  std::string state_column;
  std::optional<bool> header;  // By default, if the first row has no number.
  bool decimal_comma = false;
  std::optional<EmptyRows> empty_rows;  // By default, an error where their meaning is in doubt.

  std::stop_token stop;
};

// The arrays behind HmmObservations, and the names for their numbers.
struct HmmData {
  std::vector<std::size_t> starts = {0};
  std::vector<Symbol> symbols;
  std::vector<double> values;
  std::size_t dimensions = 1;
  std::vector<State> known_states;
  std::vector<std::string> names;

  std::vector<std::string> alphabet;
  std::vector<std::string> columns;
  std::vector<std::string> state_names;

  [[nodiscard]] HmmObservations view() const {
    return {starts, symbols, values, dimensions, known_states, names};
  }
};

// Symbols and states are numbered as in the model or, if it has no names for them, in sorted order.
[[nodiscard]] HmmData read_observations(const std::filesystem::path& path, const Hmm& model,
                                        const ObservationOptions& options = {});

// Gives the model those names and sizes of the data that it lacks, ready for baum_welch().
[[nodiscard]] Hmm shaped_for(Hmm model, const HmmData& data);

[[nodiscard]] std::optional<ObservationFormat> format_by_name(const std::filesystem::path& path);
[[nodiscard]] std::string_view name_of(ObservationFormat format);
[[nodiscard]] std::string_view name_of(EmptyRows rows);

}  // namespace sepset
