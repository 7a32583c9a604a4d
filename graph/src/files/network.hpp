#pragma once

#include <optional>
#include <span>
#include <string>

#include "sepset/graph/named_graph.hpp"

// What makes a factor graph a Bayesian network, with the last variable of each scope as the child.
namespace sepset {

// Whether probabilities that add up to `sum` are a distribution but for rounding.
[[nodiscard]] bool is_rounded_distribution(std::span<const double> row, double sum);

struct NetworkFault {
  std::optional<std::size_t> factor;  // The one to blame, if any.
  std::string cause;
};

// Each variable must be the child of one factor, and none its own ancestor.
[[nodiscard]] std::optional<NetworkFault> find_structure_fault(const NamedGraph& named);

// Besides, each row must be a distribution but for rounding.
[[nodiscard]] std::optional<NetworkFault> find_network_fault(const NamedGraph& named);

// "(yes, on)": the states of the parents in that row of a table.
[[nodiscard]] std::string row_label(const NamedGraph& named, std::span<const Variable> parents,
                                    std::size_t row);

}  // namespace sepset
