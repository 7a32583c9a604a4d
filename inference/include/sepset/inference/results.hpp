#pragma once

#include <optional>
#include <string_view>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset {

// How a reported value stands to the true one.
enum class Guarantee { exact, lower_bound, upper_bound, estimate };
[[nodiscard]] std::string_view name_of(Guarantee guarantee);

// A distribution in each row.
using Marginals = Ragged<double>;

// Rows of zeros: one for each variable, or one for each factor, laid out like its table.
[[nodiscard]] Marginals variable_rows(const FactorGraph& graph);
[[nodiscard]] Marginals factor_rows(const FactorGraph& graph);

struct MarginalsResult {
  double log_partition = 0;  // Evidence included.
  Marginals variables;       // [variable][state]
  Marginals factors;  // [factor][entry]. Engines with a `factor_marginals` option need it set.
  Guarantee guarantee =
      Guarantee::exact;  // Of log_partition. Unless exact, marginals are estimates.
  bool converged = true;
  std::size_t iterations = 0;
};

struct MapResult {
  Assignment assignment;
  double log_score = 0;                    // Evidence included.
  Guarantee guarantee = Guarantee::exact;  // Of log_score, as the maximum.
  bool converged = true;
  std::size_t iterations = 0;
  std::optional<double> upper_bound;  // On the maximum, from the inexact engines that prove one.
};

// Thrown when Z is 0 and the answer asked for is a distribution or an assignment. A request for
// log Z alone gives -inf instead.
class Impossible : public Error {
 public:
  using Error::Error;
  Impossible() : Error("impossible evidence or constraints: every assignment is forbidden.") {}
};

// Thrown, before anything large is allocated, when an engine cannot work within the budget.
class OverBudget : public Error {
 public:
  using Error::Error;
};

// Thrown when the time limit passes before an engine has any answer.
class OutOfTime : public Error {
 public:
  using Error::Error;
  OutOfTime() : Error("the time limit passed before there was an answer.") {}
};

}  // namespace sepset
