#pragma once

#include <functional>
#include <span>

#include "sepset/graph/structure/network.hpp"
#include "sepset/graph/support/budget.hpp"

// A graph on n variables can have 3^(n/3) maximal cliques, so every search has a way to stop.
namespace sepset {

// Gets each clique in rising order, and returns whether to go on.
using CliqueVisitor = std::function<bool(std::span<const Variable>)>;

// Each returns false if the visitor or the time limit ended it.
bool for_each_clique(const Network& network, const CliqueVisitor& visit, const Budget& budget = {});
bool for_each_maximal_clique(const Network& network, const CliqueVisitor& visit,
                             const Budget& budget = {});

struct CliqueOptions {
  std::size_t max_cliques = 10'000'000;
  Budget budget;
};

// In lexicographic order. Each throws rather than return a part of the list.
[[nodiscard]] Ragged<Variable> all_cliques(const Network& network,
                                           const CliqueOptions& options = {});
[[nodiscard]] Ragged<Variable> maximal_cliques(const Network& network,
                                               const CliqueOptions& options = {});

}  // namespace sepset
