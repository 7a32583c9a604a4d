#include "sepset/inference/mean_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "local/engines.hpp"
#include "local/open_graph.hpp"
#include "local/schedules.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset {
namespace {

using local::Block;

// A distribution for each variable of an open graph.
class Fields {
 public:
  Fields(const FactorGraph& graph, const local::Arrangements& arrangements, const Budget& budget)
      : graph_(graph),
        pool_(budget.threads),
        layout_(arrangements.by_colour(graph, local::layout_options<double>(budget))),
        potentials_(local::load_potentials<double>(graph, layout_, pool_)),
        addresses_(layout_.row_addresses()),
        beliefs_(layout_.sizes().rows + layout_.lanes(), 0.0),
        workspaces_(pool_.size(), local::Workspace<double>(layout_)),
        parts_(pool_.size()) {}

  [[nodiscard]] bool has_zeros() const {
    return std::ranges::find(potentials_.tables, forbidden) != potentials_.tables.end();
  }

  // In proportion to weight(variable, state). Returns false if some variable has no weight.
  bool set(auto weight) {
    std::vector<double> weights;
    for (Variable v = 0; v < graph_.num_variables(); ++v) {
      weights.resize(graph_.num_states(v));
      for (State s = 0; s < weights.size(); ++s) weights[s] = weight(v, s);
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      if (total == 0) return false;
      for (State s = 0; s < weights.size(); ++s)
        beliefs_[layout_.address(v, s)] = weights[s] / total;
    }
    return true;
  }

  [[nodiscard]] double belief(Variable v, State s) const { return beliefs_[layout_.address(v, s)]; }

  double sweep(double inverse_temperature = 1) {
    inverse_temperature_ = inverse_temperature;
    double change = 0;
    for (std::size_t k = 0; k < layout_.num_classes(); ++k) {
      run(local::field_kernels().update, layout_.blocks(k));
      change = std::max(change, std::ranges::max(parts_));
    }
    return change;
  }

  double lower_bound() {
    run(local::field_kernels().lower_bound, layout_.blocks());
    return std::accumulate(parts_.begin(), parts_.end(), potentials_.constant);
  }

  [[nodiscard]] Marginals marginals() const {
    Marginals rows = variable_rows(graph_);
    for (Variable v = 0; v < rows.size(); ++v) {
      for (State s = 0; s < rows[v].size(); ++s) rows[v][s] = belief(v, s);
    }
    return rows;
  }

 private:
  void run(auto kernel, std::span<const Block> blocks) {
    const local::FieldView view{&layout_,
                                potentials_.unary.data(),
                                potentials_.tables.data(),
                                potentials_.bands_or_null(),
                                addresses_.data(),
                                beliefs_.data(),
                                inverse_temperature_};
    std::ranges::fill(parts_, 0);
    layout_.in_parallel(pool_, blocks, [&](std::size_t part, std::span<const Block> own) {
      parts_[part] = kernel(view, own, workspaces_[part]);
    });
  }

  const FactorGraph& graph_;
  ThreadPool pool_;
  const local::Layout& layout_;
  local::Potentials<double> potentials_;
  Buffer<std::int32_t> addresses_;
  Buffer<double> beliefs_;
  std::vector<local::Workspace<double>> workspaces_;
  double inverse_temperature_ = 1;
  std::vector<double> parts_;  // What each thread's kernel returned.
};

void check_warm_start(const FactorGraph& graph, const Marginals& marginals) {
  if (marginals.size() != graph.num_variables()) {
    throw Error(fmt::format("the warm start has {} variables, but the graph has {}.",
                            marginals.size(), graph.num_variables()));
  }
  for (Variable v = 0; v < marginals.size(); ++v) {
    if (marginals[v].size() == graph.num_states(v)) continue;
    throw Error(fmt::format("the warm start gives variable {} {} states, but it has {}.", v,
                            marginals[v].size(), graph.num_states(v)));
  }
  for (const double value : marginals.values()) {
    if (value >= 0 && value <= 1) continue;
    throw Error(fmt::format("the warm start holds {}, but a probability is from 0 to 1.", value));
  }
}

// Starts from almost uniform beliefs; the noise keeps the ascent off symmetric saddles. Strong
// potentials freeze the first sweep's choices. Bringing them in by degrees is better on sparse
// graphs and often worse on dense ones, so both get a trial.
void start_without_zeros(Fields& fields, double spread, std::uint64_t seed,
                         const Deadline& deadline) {
  constexpr double strong_spread = 4;
  constexpr int trial_sweeps = 30;
  Random random(seed);
  const auto noise = [&](Variable, State) { return random.uniform(1, 1.02); };
  const auto trial = [&](double temperature) {
    fields.set(noise);
    for (int left = trial_sweeps - 1; left >= 0 && !deadline.passed(); --left) {
      fields.sweep(std::pow(temperature, -static_cast<double>(left) / trial_sweeps));
    }
    fields.set([&](Variable v, State s) { return fields.belief(v, s) * noise(v, s); });
    return fields.lower_bound();
  };
  if (spread < strong_spread) {
    fields.set(noise);
    return;
  }
  const double sudden_bound = trial(1);
  const Marginals sudden = fields.marginals();
  if (trial(std::min(spread, 1e3)) < sudden_bound)
    fields.set([&](Variable v, State s) { return sudden[v][s]; });
}

// The bound must be finite at the start; no update lowers it.
void start(Fields& fields, const local::OpenGraph& open, const MeanFieldOptions& options,
           const Deadline& deadline) {
  if (options.warm_start != nullptr) {
    const Marginals& warm = *options.warm_start;
    check_warm_start(open.original(), warm);
    const auto weight = [&](Variable v, State s) { return warm[v][open.original_state(v, s)]; };
    if (fields.set(weight) && fields.lower_bound() > forbidden) return;
  }
  if (!fields.has_zeros()) {
    return start_without_zeros(fields, local::largest_spread(open.graph()), options.seed, deadline);
  }
  // Zeros keep the ascent near its start, so that should be a good assignment.
  constexpr std::size_t iterations = 100;
  const MapResult mode = max_product_bp(
      open.graph(), {.budget = deadline.rest(), .max_iterations = iterations, .damping = 0.5});
  if (mode.log_score == forbidden) {
    throw Error(
        "mean field needs an assignment that no factor forbids, and the search for one "
        "reached its limit. Give a warm start, or raise the time limit if there is one.");
  }
  fields.set([&](Variable v, State s) { return s == mode.assignment[v] ? 1.0 : 0.0; });
}

// The product of each scope's marginals.
Marginals outer_products(const FactorGraph& graph, const Marginals& variables) {
  Marginals rows = factor_rows(graph);
  for (std::size_t f = 0; f < rows.size(); ++f) {
    const std::span<double> row = rows[f];
    row[0] = 1;
    std::size_t filled = 1;
    for (const Variable v : graph.factor(f).scope) {
      const std::span<const double> q = variables[v];
      for (std::size_t k = filled; k-- > 0;) {
        std::ranges::transform(q, &row[k * q.size()], [p = row[k]](double x) { return p * x; });
      }
      filled *= q.size();
    }
  }
  return rows;
}

}  // namespace

MeanFieldResult mean_field(const FactorGraph& graph, const MeanFieldOptions& options) {
  return local::mean_field(graph, options, local::Arrangements());
}

MeanFieldResult local::mean_field(const FactorGraph& graph, const MeanFieldOptions& options,
                                  const Arrangements& kept) {
  check_tolerance(options.tolerance);
  const Deadline deadline(options.budget);
  const OpenGraph open(graph, options.evidence);
  const Arrangements own;
  Fields fields(open.graph(), open.is_cut() ? own : kept, options.budget);
  start(fields, open, options, deadline);

  MeanFieldResult result{{.guarantee = Guarantee::lower_bound, .converged = false}, unlimited};
  while (!result.converged && result.iterations < options.max_iterations && !deadline.passed()) {
    result.residual = fields.sweep();
    ++result.iterations;
    result.converged = result.residual <= options.tolerance;
    if (options.progress) options.progress(result.iterations, result.residual);
  }
  result.log_partition = fields.lower_bound();
  result.variables = open.original_variable_rows(fields.marginals());
  if (options.factor_marginals) result.factors = outer_products(graph, result.variables);
  return result;
}

}  // namespace sepset
