// Turns the common options into each engine's, and its result into the common one.

#include "infer/methods.hpp"

#include <fmt/core.h>

#include "sepset/graph/support/memory.hpp"
#include "sepset/inference/annealed_importance.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/inference/join_graph.hpp"
#include "sepset/inference/map_search.hpp"
#include "sepset/inference/mean_field.hpp"
#include "sepset/inference/moves.hpp"
#include "sepset/inference/tree_bp.hpp"
#include "sepset/inference/trws.hpp"

namespace sepset {
namespace {

// Fills in whichever of the common fields the engine has.
template <class Options>
Options adapt(const InferOptions& from) {
  Options to{.evidence = from.evidence, .budget = from.budget};
  const Tuning& tuning = from.tuning;
  const auto set = [](auto& field, const auto& value) {
    if constexpr (requires { field.has_value(); }) {
      field = value;
    } else {
      field = value.value_or(field);
    }
  };
  if constexpr (requires { to.seed; }) to.seed = from.seed;
  if constexpr (requires { to.factor_marginals; }) to.factor_marginals = from.factor_marginals;
  if constexpr (requires { to.max_iterations; }) set(to.max_iterations, tuning.max_iterations);
  if constexpr (requires { to.tolerance; }) set(to.tolerance, tuning.tolerance);
  if constexpr (requires { to.schedule; }) set(to.schedule, tuning.schedule);
  if constexpr (requires { to.damping; }) set(to.damping, tuning.damping);
  if constexpr (requires { to.max_table; }) set(to.max_table, tuning.max_table);
  if constexpr (requires { to.scheme; }) set(to.scheme, tuning.scheme);
  if constexpr (requires { to.thinning; }) set(to.thinning, tuning.thinning);
  return to;
}

void add_detail(InferResult& result, std::string_view name, auto value) {
  result.details.emplace_back(name, static_cast<double>(value));
}

InferResult common(MarginalsResult&& from) {
  InferResult result{.guarantee = from.guarantee,
                     .converged = from.converged,
                     .log_partition = from.log_partition,
                     .variables = std::move(from.variables),
                     .factors = std::move(from.factors)};
  if (from.guarantee != Guarantee::exact) add_detail(result, "iterations", from.iterations);
  return result;
}

InferResult common(MapResult&& from) {
  if (from.log_score == forbidden) {
    throw OutOfTime("no allowed assignment was found. The method search tries harder.");
  }
  InferResult result{.guarantee = from.guarantee,
                     .converged = from.converged,
                     .log_score = from.log_score,
                     .upper_bound = from.upper_bound,
                     .assignment = std::move(from.assignment)};
  if (from.iterations > 0) add_detail(result, "iterations", from.iterations);
  return result;
}

InferResult common(JoinGraphResult&& from) {
  const std::size_t largest_table = from.largest_table;
  InferResult result = common(static_cast<MarginalsResult&&>(from));
  add_detail(result, "largest_table", largest_table);
  return result;
}

InferResult run_enumeration(const FactorGraph& graph, const InferOptions& options) {
  const FactorGraph posterior = with_evidence(graph, options.evidence);
  const EnumerationOptions limits{.budget = options.budget};
  if (options.task == Task::map) return common(enumerate_map(posterior, limits));
  InferResult result = common(enumerate_marginals(posterior, limits));
  const Marginals all = std::exchange(result.factors, {});
  for (std::size_t f = 0; f < graph.num_factors() && options.factor_marginals; ++f) {
    result.factors.add_row(all[f]);
  }
  return result;
}

InferResult run_importance(const FactorGraph& graph, const InferOptions& options) {
  auto settings = adapt<ImportanceOptions>(options);
  settings.samples = options.samples;
  ImportanceResult found = importance_sampling(graph, settings);
  InferResult result = common(static_cast<JoinGraphResult&&>(found));
  if (result.guarantee == Guarantee::exact) return result;
  result.standard_errors = std::move(found.standard_errors);
  result.log_partition_error = found.log_partition_error;
  result.upper_bound = found.upper_bound;
  add_detail(result, "effective_samples", found.effective_samples);
  return result;
}

InferResult run_gibbs(const FactorGraph& graph, const InferOptions& options) {
  auto settings = adapt<GibbsOptions>(options);
  settings.chains = options.tuning.chains;
  settings.sweeps = options.tuning.sweeps;
  settings.burn_in = options.tuning.burn_in;
  if (options.task == Task::sample) settings.samples = options.samples.value_or(1);
  GibbsResult found = gibbs(graph, settings);
  InferResult result = common(static_cast<MarginalsResult&&>(found));
  result.guarantee = Guarantee::estimate;
  result.log_partition.reset();
  result.standard_errors = std::move(found.standard_errors);
  result.samples = std::move(found.samples);
  add_detail(result, "r_hat", found.r_hat);
  add_detail(result, "effective_samples", found.effective_samples);
  if (found.has_zeros) result.notes.emplace_back("the graph has zeros, so the chains may not mix.");
  return result;
}

InferResult run_annealing(const FactorGraph& graph, const InferOptions& options) {
  auto settings = adapt<AnnealedImportanceOptions>(options);
  settings.runs = options.tuning.chains;
  settings.steps = options.tuning.sweeps;
  const AnnealedImportanceResult found = annealed_importance(graph, settings);
  InferResult result{.guarantee = found.guarantee,
                     .converged = found.converged,
                     .log_partition = found.log_partition,
                     .log_partition_error = found.standard_error};
  add_detail(result, "iterations", found.steps);
  add_detail(result, "effective_samples", found.effective_runs);
  return result;
}

InferResult run_engine(const FactorGraph& graph, const InferOptions& options) {
  const bool is_map = options.task == Task::map;
  switch (options.method) {
    case Method::enumeration:
      return run_enumeration(graph, options);
    case Method::tree:
      return is_map ? common(tree_map(graph, adapt<TreeBpOptions>(options)))
                    : common(tree_bp(graph, adapt<TreeBpOptions>(options)));
    case Method::bp:
      return is_map ? common(max_product_bp(graph, adapt<LoopyBpOptions>(options)))
                    : common(loopy_bp(graph, adapt<LoopyBpOptions>(options)));
    case Method::trw:
      return common(tree_reweighted_bp(graph, adapt<LoopyBpOptions>(options)));
    case Method::mean_field:
      return common(mean_field(graph, adapt<MeanFieldOptions>(options)));
    case Method::join_graph:
      return common(join_graph_propagation(graph, adapt<JoinGraphOptions>(options)));
    case Method::mini_buckets:
      return common(weighted_mini_buckets(graph, adapt<JoinGraphOptions>(options)));
    case Method::importance:
      return run_importance(graph, options);
    case Method::gibbs:
      return run_gibbs(graph, options);
    case Method::ais:
      return run_annealing(graph, options);
    case Method::trws:
      return common(trws(graph, adapt<TrwsOptions>(options)));
    case Method::cut:
      return common(minimum_cut(graph, adapt<CutOptions>(options)));
    case Method::expansion:
      return common(expansion_moves(graph, adapt<MoveOptions>(options)));
    case Method::swap:
      return common(swap_moves(graph, adapt<MoveOptions>(options)));
    case Method::search:
      return is_map ? common(search_map(graph, adapt<MapSearchOptions>(options)))
                    : search_marginal_map(graph, options);
    default:
      return run_exact(graph, options, ExactOptions().max_forecast);
  }
}

}  // namespace

InferResult run_exact(const FactorGraph& graph, const InferOptions& options, double max_forecast) {
  ExactCost cost;
  auto settings = adapt<ExactOptions>(options);
  settings.max_forecast = options.budget.seconds == unlimited ? max_forecast : unlimited;
  settings.on_plan = [&](const ExactCost& planned) {
    cost = planned;
    if (!options.progress || cost.seconds < 2) return;
    options.progress(fmt::format("exact inference: width {}, {} of tables, about {:.0f} s",
                                 cost.width, format_bytes(cost.bytes), cost.seconds));
  };
  InferResult result;
  if (options.task == Task::marginals) result = common(exact_marginals(graph, settings));
  if (options.task == Task::log_partition)
    result.log_partition = exact_log_partition(graph, settings);
  if (options.task == Task::map) result = common(exact_map(graph, settings));
  if (options.task == Task::marginal_map)
    result = common(marginal_map(graph, options.query, settings));
  if (options.task == Task::sample) {
    result.samples = exact_samples(graph, options.samples.value_or(1), settings);
  }
  add_detail(result, "width", cost.width);
  add_detail(result, "table_bytes", cost.bytes);
  if (cost.conditioned > 0) add_detail(result, "conditioned_variables", cost.conditioned);
  return result;
}

InferResult run_method(const FactorGraph& graph, const InferOptions& options) {
  if (options.method == Method::automatic) return run_automatic(graph, options);
  InferResult result = run_engine(graph, options);
  result.method = options.method;
  return result;
}

}  // namespace sepset
