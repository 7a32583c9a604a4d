#include <fmt/core.h>

#include <cmath>

#include "infer/methods.hpp"
#include "local/forests.hpp"
#include "sepset/inference/minimum_cut.hpp"

namespace sepset {
namespace {

constexpr double patience = 300;        // Seconds of exact inference, if there is no time limit.
constexpr double planned_seconds = 30;  // What the approximations are then sized for.

// Whether a deterministic estimate is within the noise of a sampled one, and so likely the better.
bool is_within_noise(const InferResult& estimate, const InferResult& sampled, Task task) {
  if (task == Task::log_partition) {
    return std::abs(estimate.log_partition.value_or(0) - sampled.log_partition.value_or(0)) <
           std::sqrt(2) * sampled.log_partition_error.value_or(0);
  }
  double distance = 0;
  double noise = 0;
  for (std::size_t k = 0; k < sampled.variables.values().size(); ++k) {
    distance += std::pow(estimate.variables.values()[k] - sampled.variables.values()[k], 2);
    noise += std::pow(sampled.standard_errors.values()[k], 2);
  }
  return distance < 2 * noise;
}

class Chooser {
 public:
  Chooser(const FactorGraph& graph, const InferOptions& options)
      : graph_(&graph), options_(options), deadline_(options.budget) {}

  InferResult run() {
    const Task task = options_.task;
    const bool suits_tree = task != Task::marginal_map && task != Task::sample;
    if (suits_tree && !local::find_cycle(*graph_)) {
      if (auto result = try_method(Method::tree, 1)) return std::move(*result);
    }
    if (task == Task::map) {
      if (auto result = try_method(Method::cut, 0.5)) return std::move(*result);
    }
    std::string reason;
    try {
      return try_exact();
    } catch (const OverBudget& refusal) {
      reason = refusal.what();
    } catch (const OutOfTime&) {
      reason = "exact inference did not finish within the time limit.";
    }
    is_slow_ = true;
    InferResult result = task == Task::sample ? attempt(Method::gibbs, 1)
                         : task == Task::map || task == Task::marginal_map
                             ? attempt(Method::search, 1)
                             : approximate_sums();
    if (result.guarantee != Guarantee::exact) result.notes.insert(result.notes.begin(), reason);
    return result;
  }

 private:
  // Some time is kept back in case the forecast was too low, but a moment is always allowed.
  InferResult try_exact() {
    constexpr double seconds_per_factor = 2e-6;
    InferOptions options = options_;
    options.budget.seconds = std::max(0.9 * deadline_.seconds_left(), 0.05);
    if (seconds_per_factor * factors() > options.budget.seconds) {
      throw OverBudget("the time limit is too short to plan exact inference on so large a graph.");
    }
    return run_exact(*graph_, options, patience);
  }

  // Message passing gives an answer quickly, but of unknown error. A sampler that converges either
  // bears it out or replaces it.
  InferResult approximate_sums() {
    constexpr double seconds_per_factor = 3e-4;  // Of all iterations on a join graph.
    const double seconds = std::min(deadline_.seconds_left(), planned_seconds);
    std::optional<InferResult> estimate;
    if (seconds_per_factor * factors() < seconds) estimate = try_method(Method::join_graph, 0.3);
    if (!estimate) estimate = attempt(Method::bp, 0.4);
    if (estimate->guarantee == Guarantee::exact) return std::move(*estimate);

    std::optional<InferResult> sampled;
    if (estimate->method == Method::join_graph && !options_.factor_marginals) {
      sampled = try_method(Method::importance, 0.6);
    }
    if (sampled && sampled->guarantee == Guarantee::exact) return std::move(*sampled);
    if (sampled) estimate->upper_bound = sampled->upper_bound;
    if (!sampled || !sampled->converged) {
      sampled = try_method(options_.task == Task::marginals ? Method::gibbs : Method::ais, 0.9);
    }
    if (!sampled || !sampled->converged) {
      estimate->notes.emplace_back(
          "no sampler converged, so the error of this estimate is unknown.");
      return std::move(*estimate);
    }
    if (is_within_noise(*estimate, *sampled, options_.task)) {
      estimate->notes.push_back(
          fmt::format("the method {} agrees within its sampling error.", name_of(sampled->method)));
      return std::move(*estimate);
    }
    if (!sampled->log_partition) sampled->log_partition = estimate->log_partition;
    sampled->upper_bound = estimate->upper_bound;
    return std::move(*sampled);
  }

  InferResult attempt(Method method, double share) {
    InferOptions options = options_;
    options.method = method;
    options.budget = deadline_.rest(share);
    if (is_slow_ && options.progress) options.progress(fmt::format("running {}", name_of(method)));
    return run_method(*graph_, options);
  }

  // Nothing if the budget is too small for that method, or the graph does not suit it.
  std::optional<InferResult> try_method(Method method, double share) {
    try {
      if (method == Method::tree || !deadline_.passed()) return attempt(method, share);
    } catch (const OverBudget&) {
      return std::nullopt;
    } catch (const OutOfTime&) {
      return std::nullopt;
    } catch (const NoGraphCut&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  [[nodiscard]] double factors() const { return static_cast<double>(graph_->num_factors()); }

  const FactorGraph* graph_;
  InferOptions options_;
  Deadline deadline_;
  bool is_slow_ = false;
};

}  // namespace

InferResult run_automatic(const FactorGraph& graph, const InferOptions& options) {
  return Chooser(graph, options).run();
}

}  // namespace sepset
