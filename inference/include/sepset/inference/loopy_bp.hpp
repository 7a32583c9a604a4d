#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

// Belief propagation on any graph. If the graph is a forest once its observed variables are taken
// out, each engine makes two passes in double, whatever the schedule and limits, and is exact.
// Each throws Impossible if it finds that Z is 0; on a graph with cycles it may not notice.
namespace sepset {

enum class BpSchedule {
  sequential,  // Colour by colour, each from the newest messages.
  parallel,    // Every message from those of the iteration before.
  residual,    // The variable whose inputs have changed most, on one thread (Elidan et al., 2006).
};
[[nodiscard]] std::string_view name_of(BpSchedule schedule);

// A row for each factor: the log messages from its variables, one after another.
using BpMessages = Ragged<double>;

struct LoopyBpOptions {
  Evidence evidence;
  Budget budget;
  BpSchedule schedule = BpSchedule::sequential;
  std::size_t max_iterations = 1000;  // One iteration is as many updates as there are variables.
  double tolerance = 1e-8;            // Converged when residual <= tolerance.
  // The weight of the old log message, in [0, 1). By default the engine sets it as it goes, and
  // extrapolates messages that are slow to settle.
  std::optional<double> damping;
  // Computes in float32, unless the potentials are too extreme for it. That is about twice as fast,
  // and raises a tolerance above 0 to at least 1e-5.
  bool single_precision = false;
  const BpMessages* warm_start = nullptr;  // From a graph with the same variables and scopes.
  bool keep_messages = false;
  bool factor_marginals = false;
  std::function<void(std::size_t iterations, double residual)> progress;  // After each iteration.
};

struct BpState {
  // In the last iteration, the largest change of a belief, or of a log message times the belief in
  // its state.
  double residual = 0;
  BpMessages messages;  // With `keep_messages`.
};
struct LoopyBpResult : MarginalsResult, BpState {};
struct MaxProductResult : MapResult, BpState {};

// Sum-product (Kschischang, Frey and Loeliger, 2001). log Z is minus the Bethe free energy.
[[nodiscard]] LoopyBpResult loopy_bp(const FactorGraph& graph, const LoopyBpOptions& options = {});

// Tree-reweighted sum-product (Wainwright, Jaakkola and Willsky, 2005), always in double. log Z is
// an upper bound whether or not the messages have converged.
[[nodiscard]] LoopyBpResult tree_reweighted_bp(const FactorGraph& graph,
                                               const LoopyBpOptions& options = {});

// Max-product. If the decoded assignment is forbidden, a search for an allowed one follows; only if
// that gives up is log_score -inf.
[[nodiscard]] MaxProductResult max_product_bp(const FactorGraph& graph,
                                              const LoopyBpOptions& options = {});

}  // namespace sepset
