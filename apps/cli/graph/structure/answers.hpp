#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <vector>

#include "graph/structure/command.hpp"
#include "sepset/graph/structure/elimination.hpp"

namespace sepset::cli {

struct Question {
  const Structure& arguments;
  const GraphCommon& common;
  const NamedGraph& named;

  [[nodiscard]] Budget budget() const { return {.seconds = arguments.seconds}; }
  [[nodiscard]] EliminationOptions search() const {
    return {.min_steps = 1e7, .seed = arguments.seed, .budget = budget()};
  }

  [[nodiscard]] std::vector<Variable> variables(const NameList& list) const;
  [[nodiscard]] std::vector<std::string> names(std::span<const Variable> variables) const;
  // For a terminal.
  [[nodiscard]] std::string join(std::span<const Variable> variables,
                                 std::string_view between) const;
  [[nodiscard]] std::string set(std::span<const Variable> variables) const {
    return fmt::format("{{{}}}", join(variables, ", "));
  }
};

// Each gives the whole output: text or JSON, or DOT for a drawing.
[[nodiscard]] std::string report(const Question& question);
[[nodiscard]] std::string list(const Question& question, Listing listing);
[[nodiscard]] std::string draw(const Question& question, Picture picture);
[[nodiscard]] std::string answer_blanket(const Question& question);
[[nodiscard]] std::string answer_separation(const Question& question);
[[nodiscard]] std::string answer_markov(const Question& question);

}  // namespace sepset::cli
