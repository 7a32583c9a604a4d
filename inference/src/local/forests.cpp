#include "local/forests.hpp"

#include <algorithm>
#include <numeric>

#include "sepset/graph/incidence.hpp"

namespace sepset::local {

Forest::Forest(std::size_t num_variables) : parents_(num_variables) {
  std::iota(parents_.begin(), parents_.end(), 0);
}

bool Forest::try_add(std::span<const Variable> scope) {
  if (scope.size() < 2) return true;
  roots_.clear();
  for (const Variable v : scope) {
    const Variable root = root_of(v);
    if (std::ranges::find(roots_, root) != roots_.end()) return false;
    roots_.push_back(root);
  }
  const Variable lowest = std::ranges::min(roots_);
  for (const Variable root : roots_) parents_[root] = lowest;
  return true;
}

Variable Forest::root_of(Variable v) {
  while (parents_[v] != v) v = parents_[v] = parents_[parents_[v]];
  return v;
}

std::optional<std::size_t> find_cycle(const FactorGraph& graph) {
  Forest forest(graph.num_variables());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    if (!forest.try_add(graph.factor(f).scope)) return f;
  }
  return std::nullopt;
}

std::vector<Variable> breadth_first_order(const FactorGraph& graph) {
  const Ragged<std::uint32_t> factors = factors_of_variables(graph);
  std::vector<Variable> order;
  order.reserve(graph.num_variables());
  std::vector<bool> seen(graph.num_variables());
  const auto visit = [&](Variable v) {
    if (!seen[v]) order.push_back(v);
    seen[v] = true;
  };
  std::size_t next = 0;
  for (Variable root = 0; root < graph.num_variables(); ++root) {
    for (visit(root); next < order.size(); ++next) {
      for (const std::uint32_t f : factors[order[next]]) {
        std::ranges::for_each(graph.factor(f).scope, visit);
      }
    }
  }
  return order;
}

// Each forest is grown from the factors that have waited longest, which evens out the shares.
std::vector<double> forest_shares(const FactorGraph& graph, const Deadline& deadline) {
  constexpr std::size_t enough_forests = 16;
  std::vector<double> shares(graph.num_factors());
  std::vector<std::uint32_t> waiting(graph.num_factors());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::size_t uncovered = shares.size();
  std::size_t forests = 0;
  do {
    Forest forest(graph.num_variables());
    std::vector<std::uint32_t> added;
    auto kept = waiting.begin();
    for (const std::uint32_t f : waiting) {
      if (forest.try_add(graph.factor(f).scope)) {
        added.push_back(f);
        if (++shares[f] == 1) --uncovered;
      } else {
        *kept++ = f;
      }
    }
    std::ranges::copy(added, kept);
    ++forests;
  } while ((uncovered > 0 || forests < enough_forests) && !deadline.passed());
  // If time ran out, each factor that is left makes a forest by itself.
  for (double& share : shares)
    share = std::max(share, 1.0) / static_cast<double>(forests + uncovered);
  return shares;
}

}  // namespace sepset::local
