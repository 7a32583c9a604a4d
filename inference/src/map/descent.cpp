#include "map/descent.hpp"

#include <algorithm>

namespace sepset::map {

MapResult descend(const DualSteps& steps, std::size_t max_iterations, double tolerance,
                  const Deadline& deadline) {
  constexpr std::size_t iterations_per_decoding = 5;
  MapResult result{.log_score = forbidden, .guarantee = Guarantee::lower_bound, .converged = false};
  const auto may_go_on = [&] { return !deadline.passed() && result.iterations < max_iterations; };
  double bound = unlimited;
  do {
    const double earlier_bound = bound;
    do {
      bound = std::min(bound, steps.iterate());
    } while (++result.iterations % iterations_per_decoding != 0 && may_go_on());
    result.upper_bound = bound;
    steps.decode(result);
    const double gap = result.log_score == forbidden ? 1 : bound - result.log_score;
    const bool stalled = result.iterations % iterations_per_decoding == 0 &&
                         earlier_bound - bound <= tolerance * gap;
    result.converged = steps.is_close(result) || stalled;
  } while (!result.converged && may_go_on());
  return result;
}

}  // namespace sepset::map
