#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sepset/inference/gibbs.hpp"
#include "sepset/inference/loopy_bp.hpp"

// One way in to every engine, for callers that choose at run time or leave the choice to us.
namespace sepset {

enum class Task { marginals, log_partition, map, marginal_map, sample };
[[nodiscard]] std::string_view name_of(Task task);

enum class Method {
  automatic,  // Exact if that fits the budget, and otherwise the best approximation that does.
  exact,
  enumeration,
  tree,
  bp,
  trw,
  mean_field,
  join_graph,
  mini_buckets,
  importance,
  gibbs,
  ais,
  trws,
  cut,
  expansion,
  swap,
  search,
};
[[nodiscard]] std::string_view name_of(Method method);

// Overrides of an engine's defaults. One that the method does not have is an error.
struct Tuning {
  std::optional<std::size_t> max_iterations;
  std::optional<double> tolerance;
  std::optional<BpSchedule> schedule;
  std::optional<double> damping;
  std::optional<std::size_t> max_table;
  std::optional<GibbsScheme> scheme;
  std::optional<std::size_t> chains;  // Or runs of annealing.
  std::optional<std::size_t> sweeps;
  std::optional<std::size_t> burn_in;
  std::optional<std::size_t> thinning;
};

struct InferOptions {
  Task task = Task::marginals;
  Method method = Method::automatic;
  Evidence evidence;
  Budget budget;
  std::vector<Variable> query;         // What marginal MAP maximises.
  std::optional<std::size_t> samples;  // To return, by default one; or for importance sampling.
  bool factor_marginals = false;
  Tuning tuning;
  std::uint64_t seed = 0;
  std::function<void(std::string_view)> progress;  // Told of each long step before it starts.
};

// What the task and the method do not give is empty.
struct InferResult {
  Method method = Method::exact;           // The one that gave the answer.
  Guarantee guarantee = Guarantee::exact;  // Of log_partition or log_score, or else of the rest.
  bool converged = true;
  std::optional<double> log_partition;
  std::optional<double> log_partition_error;  // A standard error.
  std::optional<double> log_score;
  std::optional<double> upper_bound;  // On log_partition or log_score.
  Marginals variables;
  Marginals standard_errors;
  Marginals factors;
  Assignment assignment;  // Of every variable, or for marginal MAP of the query's.
  std::vector<Assignment> samples;
  std::vector<std::pair<std::string_view, double>> details;  // Such as "iterations" or "width".
  std::vector<std::string> notes;                            // Sentences that the user should see.
};

[[nodiscard]] InferResult infer(const FactorGraph& graph, const InferOptions& options = {});

}  // namespace sepset
