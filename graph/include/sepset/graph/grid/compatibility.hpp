#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sepset/graph/factor_graph.hpp"

namespace sepset {

enum class CompatibilityKind { potts, truncated_linear, truncated_quadratic, matrix };
[[nodiscard]] std::string_view name_of(CompatibilityKind kind);

// The cost V(a, b) of two labels on an edge of weight 1.
class Compatibility {
 public:
  Compatibility() = default;
  static Compatibility potts() { return {}; }                   // 1 if a != b, else 0.
  static Compatibility truncated_linear(double truncation);     // min(|a - b|, truncation)
  static Compatibility truncated_quadratic(double truncation);  // min((a - b)^2, truncation)
  // costs[a * labels + b], each finite or +inf. It need not be symmetric.
  static Compatibility matrix(std::size_t labels, ListView<double> costs);

  [[nodiscard]] CompatibilityKind kind() const { return kind_; }
  [[nodiscard]] double truncation() const { return truncation_; }  // 1 for Potts; may be +inf.

  [[nodiscard]] double cost(State a, State b) const {
    if (kind_ == CompatibilityKind::matrix) return costs_[a * labels_ + b];
    const double gap = std::max(a, b) - std::min(a, b);
    return std::min(kind_ == CompatibilityKind::truncated_quadratic ? gap * gap : gap, truncation_);
  }
  // An edge of weight 0 is absent, even where the cost is +inf.
  [[nodiscard]] double cost(State a, State b, double weight) const {
    return weight == 0 ? 0 : weight * cost(a, b);
  }
  [[nodiscard]] std::vector<double> costs(std::size_t labels) const;  // [a][b]
  [[nodiscard]] bool forbids() const;                                 // Whether a cost is +inf.

  void check_labels(std::size_t labels) const;  // Throws if a matrix has another size.

 private:
  CompatibilityKind kind_ = CompatibilityKind::potts;
  double truncation_ = 1;
  std::size_t labels_ = 0;
  std::vector<double> costs_;
};

// The table of log-potentials -weight * V(a, b), for factors over two variables of `labels` states.
FactorGraph::Table add_table(FactorGraph& graph, const Compatibility& compatibility,
                             std::size_t labels, double weight = 1);

}  // namespace sepset
