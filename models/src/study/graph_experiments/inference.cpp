#include "graph_experiments/family.hpp"
#include "jobs.hpp"
#include "sepset/models/study/graph_experiments.hpp"

namespace sepset {
namespace {

std::vector<Method> methods_for(const InferenceOptions& options) {
  using enum Method;
  if (!options.methods.empty()) return options.methods;
  if (options.task == Task::map) {
    std::vector methods = {exact, bp, trws, expansion, swap, search};
    if (options.states == 2 && options.interaction == Interaction::attractive)
      methods.push_back(cut);
    return methods;
  }
  std::vector methods = {exact, bp, trw, mean_field, join_graph, mini_buckets, importance, ais};
  if (options.task == Task::marginals) methods.push_back(gibbs);
  return methods;
}

// Left alone, these would work until they had the exact answer, or until the time was up.
StudyMethod with_modest_effort(Method method, const InferenceOptions& options) {
  using enum Method;
  constexpr std::size_t chains = 32;
  StudyMethod modest{method};
  if (method == join_graph || method == mini_buckets || method == importance)
    modest.tuning.max_table = options.max_table;
  if (method == gibbs || method == ais) {
    modest.tuning.chains = chains;
    modest.tuning.sweeps = options.sweeps;
  }
  if (method == importance) modest.samples = chains * options.sweeps;
  if (method == search) modest.time_limit = options.time_limit / 200;
  return modest;
}

}  // namespace

Report inference_experiment(const InferenceOptions& options, const StudyRun& run) {
  require_range("the sweeps", options.sweeps, 1, 1e9);
  require_range("the largest table", options.max_table, 1, 1e12);
  GraphStudy study{.title = "Each engine against the exact answer",
                   .task = options.task,
                   .repeats = options.runs,
                   .time_limit = options.time_limit};
  for (const Method method : methods_for(options))
    study.methods.push_back(with_modest_effort(method, options));
  check_size(1.0 * options.families.size() * options.sizes.size() * options.couplings.size(),
             options.runs, study.methods.size());
  for (const Shape family : options.families) {
    for (const std::size_t size : options.sizes) {
      for (const double coupling : options.couplings)
        study.graphs.emplace_back(member_of(family, size, coupling, options));
    }
  }
  return run_study(study, run);
}

}  // namespace sepset
