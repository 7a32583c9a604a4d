#pragma once

#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {

// How a reported value stands to the true one.
enum class Guarantee { exact, lower_bound, upper_bound, estimate };

struct MarginalsResult {
  double log_partition = 0;
  std::vector<std::vector<double>> variables;  // [variable][state]
  std::vector<std::vector<double>> factors;    // [factor], laid out like its table.
  Guarantee guarantee = Guarantee::exact;
  bool converged = true;
};

struct MapResult {
  Assignment assignment;
  double log_score = 0;
  Guarantee guarantee = Guarantee::exact;  // Of log_score, as the maximum.
  bool converged = true;
};

// Thrown when Z is 0 and the answer asked for is a distribution or an assignment. A request for
// log Z alone gives -inf instead.
class Impossible : public Error {
 public:
  using Error::Error;
  Impossible() : Error("impossible evidence or constraints: every assignment is forbidden.") {}
};

}  // namespace sepset
