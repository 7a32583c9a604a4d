#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sepset/learning/hmm/baum_welch.hpp"

namespace sepset {

enum class EmissionKind { categorical, gaussian, mixture, poisson };

// A hidden Markov model, with names for what its parameters number. Before fitting, any of the
// lists and arrays may be empty.
struct Hmm {
  std::vector<std::string> states;
  std::vector<std::string> symbols;  // Of categorical emissions.
  std::vector<std::string> columns;  // Of the CSV file that it was fitted to.
  HmmParameters parameters;

  [[nodiscard]] EmissionKind kind() const;
  // Calls the states that have no name s1, s2 and so on.
  void name_states();
};

// Emissions without values, to be fitted. A mixture gets two components.
[[nodiscard]] Emissions emissions_of(EmissionKind kind);

// The JSON form of docs/hmm.md. Starting values may leave out any array; a model may not.
[[nodiscard]] Hmm read_hmm(const std::filesystem::path& path);
[[nodiscard]] Hmm read_starting_values(const std::filesystem::path& path);
[[nodiscard]] std::string to_json(const Hmm& model);

[[nodiscard]] std::string_view name_of(EmissionKind kind);

}  // namespace sepset
