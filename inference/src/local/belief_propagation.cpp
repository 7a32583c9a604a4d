// The engines of loopy_bp.hpp and tree_bp.hpp.

#include <fmt/core.h>

#include <array>

#include "local/engines.hpp"
#include "local/message_rows.hpp"
#include "local/schedules.hpp"
#include "sepset/inference/allowed_assignment.hpp"
#include "sepset/inference/tree_bp.hpp"

namespace sepset {
namespace {

using local::Semiring;

enum class Variant { sum_product, max_product, reweighted_bound, reweighted_energy };

// What message passing leaves, in the open graph's terms.
struct Outcome : local::Convergence {
  local::FreeEnergy free_energy;
  Marginals variables;
  BpMessages messages;
};

void check_options(const LoopyBpOptions& options) {
  local::check_tolerance(options.tolerance);
  throw_if_cancelled(options.budget.stop);
  local::check_damping(options.damping.value_or(0));
}

// One call of an engine, from its options to its result.
class Run {
 public:
  Run(const FactorGraph& graph, const LoopyBpOptions& options, Variant variant,
      const local::Arrangements* kept = nullptr)
      : options_(options),
        variant_(variant),
        deadline_(options.budget),
        pool_(options.budget.threads),
        open_(graph, options.evidence),
        arrangements_(kept == nullptr || open_.is_cut() ? own_ : *kept),
        cycle_(arrangements_.cycle(open_.graph())) {
    check_options(options);
  }

  Run& on_forest() {
    if (!cycle_) return *this;
    throw Error(
        fmt::format("the graph is not a tree: factor {} closes a cycle. Use the junction "
                    "tree, or loopy belief propagation.",
                    *cycle_));
  }

  LoopyBpResult marginals() {
    Outcome outcome = propagate();
    LoopyBpResult result;
    const bool is_bound = cycle_ && variant_ == Variant::reweighted_bound;
    result.log_partition =
        is_bound ? outcome.free_energy.upper_bound : outcome.free_energy.estimate;
    if (cycle_) result.guarantee = is_bound ? Guarantee::upper_bound : Guarantee::estimate;
    if (options_.factor_marginals) {
      result.factors = open_.original_factor_rows(
          local::factor_beliefs(open_.graph(), outcome.messages, outcome.variables, weights_));
    }
    result.variables = open_.original_variable_rows(std::move(outcome.variables));
    report(outcome, result);
    return result;
  }

  [[nodiscard]] std::span<const double> weights() const { return weights_; }

  MaxProductResult best_assignment() {
    const Outcome outcome = propagate();
    const FactorGraph& graph = open_.graph();
    Assignment assignment = local::decode(graph, outcome.messages);
    MaxProductResult result;
    result.log_score = graph.log_score(assignment);
    if (result.log_score == forbidden) {
      assignment =
          find_allowed_assignment(graph, {.budget = deadline_.rest(), .preferred = &assignment})
              .value_or(assignment);
      result.log_score = graph.log_score(assignment);
    }
    result.assignment = open_.original_assignment(std::move(assignment));
    if (cycle_) result.guarantee = Guarantee::lower_bound;
    report(outcome, result);
    return result;
  }

 private:
  Outcome propagate() {
    local::PropagationRule rule;
    if (variant_ == Variant::max_product) rule.semiring = Semiring::max_product;
    if (!cycle_) return propagate_on_forest(rule);

    // Around cycles with zeros, messages can grow until they overflow. The floor is far beyond any
    // weight that could offset it.
    const double spread = local::largest_spread(open_.graph());
    rule.floor = std::max(rule.floor, -1e6 * (1 + spread));
    double least_weight = 1;
    if (variant_ == Variant::reweighted_bound || variant_ == Variant::reweighted_energy) {
      weights_ = arrangements_.forest_shares(open_.graph(), Deadline(deadline_.rest(0.5)));
      rule.weights = weights_;
      least_weight = std::ranges::min(weights_);
    }
    constexpr double largest_float_spread = 50;
    return options_.single_precision && variant_ != Variant::reweighted_bound &&
                   spread <= largest_float_spread * least_weight
               ? propagate_around_cycles<float>(rule)
               : propagate_around_cycles<double>(rule);
  }

  Outcome propagate_on_forest(const local::PropagationRule& rule) {
    const local::Layout& layout = arrangements_.in_tree_order(open_.graph(), options_.budget);
    local::Propagation<double> propagation(open_.graph(), layout, pool_, rule);
    return finish(propagation, local::pass_twice(propagation, layout, options_.budget.stop));
  }

  template <class T>
  Outcome propagate_around_cycles(const local::PropagationRule& rule) {
    local::LayoutOptions arrangement = local::layout_options<T>(options_.budget);
    arrangement.weights = rule.weights;
    if (options_.schedule == BpSchedule::residual) arrangement.widest_states = 0;
    const local::Layout& layout = arrangements_.by_colour(open_.graph(), arrangement);
    local::Propagation<T> propagation(open_.graph(), layout, pool_, rule);
    if (options_.warm_start != nullptr) {
      propagation.set_messages(local::open_messages(open_, *options_.warm_start));
    }
    return finish(propagation, local::iterate(propagation, layout, options_, deadline_));
  }

  Outcome finish(auto& propagation, const local::Convergence& convergence) const {
    Outcome outcome{convergence};
    const bool decodes = variant_ == Variant::max_product;
    if (!decodes) outcome.free_energy = propagation.evaluate(outcome.variables);
    if (decodes || options_.keep_messages || options_.factor_marginals) {
      outcome.messages = propagation.messages();
    }
    return outcome;
  }

  void report(const Outcome& outcome, auto& result) const {
    result.converged = outcome.converged;
    result.iterations = outcome.iterations;
    result.residual = outcome.residual;
    if (options_.keep_messages) result.messages = local::original_messages(open_, outcome.messages);
  }

  const LoopyBpOptions& options_;
  Variant variant_;
  Deadline deadline_;
  ThreadPool pool_;
  local::OpenGraph open_;
  local::Arrangements own_;
  const local::Arrangements& arrangements_;
  std::optional<std::size_t> cycle_;
  std::span<const double> weights_;
};

LoopyBpOptions loopy_options(const TreeBpOptions& options) {
  return {.evidence = options.evidence,
          .budget = options.budget,
          .factor_marginals = options.factor_marginals};
}

}  // namespace

std::string_view name_of(BpSchedule schedule) {
  constexpr std::array names = {"sequential", "parallel", "residual"};
  return names[static_cast<std::size_t>(schedule)];
}

LoopyBpResult loopy_bp(const FactorGraph& graph, const LoopyBpOptions& options) {
  return Run(graph, options, Variant::sum_product).marginals();
}

LoopyBpResult tree_reweighted_bp(const FactorGraph& graph, const LoopyBpOptions& options) {
  return Run(graph, options, Variant::reweighted_bound).marginals();
}

MaxProductResult max_product_bp(const FactorGraph& graph, const LoopyBpOptions& options) {
  return Run(graph, options, Variant::max_product).best_assignment();
}

LoopyBpResult local::loopy_bp(const FactorGraph& graph, const LoopyBpOptions& options,
                              const Arrangements& kept) {
  return Run(graph, options, Variant::sum_product, &kept).marginals();
}

MaxProductResult local::max_product_bp(const FactorGraph& graph, const LoopyBpOptions& options,
                                       const Arrangements& kept) {
  return Run(graph, options, Variant::max_product, &kept).best_assignment();
}

local::ReweightedResult local::reweighted_free_energy(const FactorGraph& graph,
                                                      const LoopyBpOptions& options,
                                                      const Arrangements& kept) {
  Run run(graph, options, Variant::reweighted_energy, &kept);
  ReweightedResult result{run.marginals()};
  result.weights.assign(run.weights().begin(), run.weights().end());
  return result;
}

MarginalsResult tree_bp(const FactorGraph& graph, const TreeBpOptions& options) {
  return Run(graph, loopy_options(options), Variant::sum_product).on_forest().marginals();
}

MapResult tree_map(const FactorGraph& graph, const TreeBpOptions& options) {
  return Run(graph, loopy_options(options), Variant::max_product).on_forest().best_assignment();
}

}  // namespace sepset
