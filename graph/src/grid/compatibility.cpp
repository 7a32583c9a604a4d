#include "sepset/graph/grid/compatibility.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset {

std::string_view name_of(CompatibilityKind kind) {
  constexpr std::array names = {"potts", "truncated-linear", "truncated-quadratic", "matrix"};
  return names.at(static_cast<std::size_t>(kind));
}

Compatibility Compatibility::truncated_linear(double truncation) {
  if (!(truncation >= 0)) {
    throw Error(fmt::format("the truncation is {}, but must be 0 or more.", truncation));
  }
  Compatibility result;
  result.kind_ = CompatibilityKind::truncated_linear;
  result.truncation_ = truncation;
  return result;
}

Compatibility Compatibility::truncated_quadratic(double truncation) {
  Compatibility result = truncated_linear(truncation);
  result.kind_ = CompatibilityKind::truncated_quadratic;
  return result;
}

Compatibility Compatibility::matrix(std::size_t labels, ListView<double> costs) {
  if (labels == 0 || costs.size() % labels != 0 || costs.size() / labels != labels) {
    throw Error(fmt::format("a compatibility matrix has {} costs, but must have {} x {}.",
                            costs.size(), labels, labels));
  }
  for (std::size_t k = 0; k < costs.size(); ++k) {
    if (costs[k] > forbidden) continue;
    throw Error(fmt::format("labels {} and {} cost {} together; a cost is finite or +inf.",
                            k / labels, k % labels, costs[k]));
  }
  Compatibility result;
  result.kind_ = CompatibilityKind::matrix;
  result.labels_ = labels;
  result.costs_.assign(costs.begin(), costs.end());
  return result;
}

std::vector<double> Compatibility::costs(std::size_t labels) const {
  check_labels(labels);
  std::vector<double> table(labels * labels);
  for (State a = 0; a < labels; ++a) {
    for (State b = 0; b < labels; ++b) table[a * labels + b] = cost(a, b);
  }
  return table;
}

bool Compatibility::forbids() const {
  return std::ranges::any_of(costs_, [](double cost) { return std::isinf(cost); });
}

void Compatibility::check_labels(std::size_t labels) const {
  if (kind_ != CompatibilityKind::matrix || labels == labels_) return;
  throw Error(fmt::format("the compatibility matrix is {0} x {0}, but there are {1} labels.",
                          labels_, labels));
}

FactorGraph::Table add_table(FactorGraph& graph, const Compatibility& compatibility,
                             std::size_t labels, double weight) {
  compatibility.check_labels(labels);
  return graph.add_table(labels * labels, [&](std::span<double> table) {
    for (State a = 0; a < labels; ++a) {
      for (State b = 0; b < labels; ++b) table[a * labels + b] = -compatibility.cost(a, b, weight);
    }
  });
}

}  // namespace sepset
