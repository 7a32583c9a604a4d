#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {

// How a sweep draws every variable once.
enum class GibbsScheme {
  automatic,    // Colours; on a graph that is not large, trees if it has zeros or mixes badly.
  single_site,  // One after another, in their own order.
  colours,      // Those of a colour side by side, on vector lanes and threads.
  trees,        // A whole tree at once, exactly, given the rest (Hamze and de Freitas, 2004).
};
[[nodiscard]] std::string_view name_of(GibbsScheme scheme);

struct GibbsOptions {
  Evidence evidence;
  Budget budget;
  GibbsScheme scheme = GibbsScheme::automatic;
  std::optional<std::size_t> chains;  // By default from 32 on a small graph to 4 on a large one.
  // The sweeps of each chain that count. By default there are longer and longer rounds, each the
  // burn-in of the next, until the chains have mixed and meet the tolerance. They also end at the
  // time limit or, without one, after a fixed amount of work.
  std::optional<std::size_t> sweeps;
  double tolerance = 0.002;            // For the largest standard error.
  std::optional<std::size_t> burn_in;  // By default a quarter of the sweeps that follow it.
  std::size_t thinning = 1;            // Of this many sweeps, only the last counts.
  std::size_t samples = 0;             // How many to return, evenly spaced over all chains.
  std::uint64_t seed = 0;
  // Where each chain starts, instead of far from the others. A forbidden start is repaired.
  const std::vector<Assignment>* starts = nullptr;
  bool factor_marginals = false;  // These are plain frequencies.
  // Called between sweeps, from one thread at a time, with about how many all chains have made and
  // with the largest standard error of the last round, which is infinite during the first.
  std::function<void(std::size_t sweeps, double standard_error)> progress;
};

// `iterations` is the sweeps that count, for each chain. `converged` says that the chains have
// mixed: there are several, r_hat <= 1.02, effective_samples >= 400, and they are not trapped.
//
// Gibbs sampling does not estimate Z, so `log_partition` is merely a lower bound: the best score
// among the last states. See annealed_importance.hpp for an estimate.
struct GibbsResult : MarginalsResult {
  Marginals standard_errors;     // Laid out like `variables`. To be trusted only if converged.
  double standard_error = 0;     // The largest.
  double r_hat = 1;              // The largest split R-hat of any state.
  double effective_samples = 0;  // The least, over the states, of p (1 - p) / standard error^2.
  bool has_zeros = false;        // Some joint states are forbidden, so the chains may not mix.
  bool trapped = false;          // Zeros have kept every chain from a state that may be allowed.
  GibbsScheme scheme = GibbsScheme::colours;  // The one that gave these results.
  std::vector<Assignment> samples;            // Fewer than were asked for if time ran out.
  std::vector<Assignment> last_states;        // Of each chain.
};

// Marginals are means of the conditional distributions that were drawn from (Rao-Blackwellised).
// Throws Impossible if Z is 0, and Error if the search for an allowed start gives up.
[[nodiscard]] GibbsResult gibbs(const FactorGraph& graph, const GibbsOptions& options = {});

}  // namespace sepset
