#include "exact/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/structure/elimination.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {
namespace {

constexpr double longest_ever = 1e7;  // Seconds. It keeps every size within 64 bits.

// A plan, and its tree before conditioning, from which the search goes on.
struct Candidate {
  ContractionTree tree;
  Plan plan;
};

class Planner {
 public:
  Planner(const FactorGraph& graph, const PlanRequest& request, const Deadline& deadline,
          const ThreadPool& pool)
      : graph_(graph),
        request_(request),
        deadline_(deadline),
        pool_(pool),
        budget_(deadline.rest()) {
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      factor_entries_ += static_cast<double>(graph.factor(f).log_potentials.size());
    }
    // A factor is held as logs, as weights and, on the way down, as a belief.
    factor_entries_ *= request.pass == Pass::distribute ? 3 : 2;
    // Asking the system for its limit takes longer than a small graph does.
    constexpr double surely_there = 1 << 22;
    room_ = budget_.memory > 0 ? budget_.bytes() / sizeof(double) - factor_entries_ : surely_there;
    limit_ = std::min({budget_.seconds, request.max_forecast, longest_ever});
  }

  Plan run() {
    const EliminationOrder order = find_order();
    if (3 * order.total_tables > room_) room_ = budget_.bytes() / sizeof(double) - factor_entries_;
    const ExactCost at_first{.width = order.width,
                             .bytes = sizeof(double) * (order.largest_table + factor_entries_),
                             .seconds = 1e-9 * order.total_tables};
    if (room_ <= 0 || at_first.seconds > 1e7 * limit_) refuse(at_first);

    Candidate best = complete(
        tree_from_order(graph_, order.variables, request_.query ? &*request_.query : nullptr));
    const double spent = request_.order ? 0 : improve(best);
    if (spent + best.plan.cost.seconds <= limit_) return std::move(best.plan);
    const TreeCosts costs(graph_, best.tree);
    refuse({.width = costs.width,
            .bytes = sizeof(double) * (2 * std::ranges::max(costs.entries) + factor_entries_),
            .seconds = seconds_for(costs.total_nanoseconds * passes())});
  }

 private:
  [[nodiscard]] double passes() const { return request_.pass == Pass::distribute ? 3 : 1; }
  [[nodiscard]] double seconds_for(double nanoseconds) const {
    return 1e-9 * nanoseconds / std::pow(static_cast<double>(pool_.size()), 0.7);
  }

  [[nodiscard]] EliminationOrder find_order() const {
    if (request_.order) return measure_order(graph_, *request_.order);
    return find_elimination_order(graph_, {.steps_per_entry = 0.025 * passes() * request_.queries,
                                           .max_steps = 5e7 * std::min(1.0, limit_),
                                           .last = request_.query.value_or(std::vector<Variable>()),
                                           .seed = request_.seed,
                                           .budget = deadline_.rest(0.2)});
  }

  // Anneals in ever longer rounds, for a share of the time that the best plan would take, and only
  // briefly if that is far beyond the limit. Returns the seconds that it should have taken.
  double improve(Candidate& best) const {
    const auto worth = [&] {
      const double seconds = std::min(best.plan.cost.seconds, unconditioned_seconds(best) * 1e3);
      return std::min(
          {0.25 * seconds * request_.queries, 0.3 * limit_, 2 * std::sqrt(limit_ / seconds)});
    };
    std::vector<Candidate> rivals(pool_.size());
    double spent = 0;
    double round = 2e-6 * best.tree.size();
    for (std::uint64_t seed = request_.seed; spent + round <= worth() && !deadline_.passed();) {
      pool_.for_each(rivals.size(), [&](std::size_t k) {
        rivals[k] = complete(anneal(graph_, best.tree,
                                    {.steps = 1e9 * round,
                                     .largest_table = room_ / 4,
                                     .conditioned = best.plan.conditioned,
                                     .seed = seed + k},
                                    deadline_));
      });
      for (Candidate& rival : rivals) {
        if (rank(rival) < rank(best)) best = std::move(rival);
      }
      seed += rivals.size();
      spent += round;
      round = std::min(2 * round, std::max(round, worth() - spent));
    }
    return spent;
  }

  [[nodiscard]] double unconditioned_seconds(const Candidate& candidate) const {
    return seconds_for(TreeCosts(graph_, candidate.tree).total_nanoseconds * passes());
  }
  [[nodiscard]] std::pair<double, double> rank(const Candidate& candidate) const {
    return {candidate.plan.cost.seconds, unconditioned_seconds(candidate)};
  }

  // Conditions on one variable after another until the tables fit, and then for as long as it pays.
  [[nodiscard]] Candidate complete(ContractionTree tree) const {
    Plan best{.cost = {.seconds = unlimited}};
    for (std::vector<Variable> conditioned;;) {
      ContractionTree laid_out = lay_out(graph_, tree, conditioned);
      const TreeCosts costs(graph_, laid_out);
      const double cases = joint_states(graph_, conditioned);
      const double least = seconds_for(cases * costs.total_nanoseconds * passes());
      if (least > std::min(best.cost.seconds, 1e4 * limit_)) break;
      Schedule schedule{.entries = unlimited};
      if (std::ranges::max(costs.entries) <= room_) {
        schedule = make_schedule(laid_out, costs, request_.pass, room_);
      }
      const double seconds =
          seconds_for(cases * schedule.nanoseconds) + 1e-9 * schedule.allocation_nanoseconds();
      const bool fits = schedule.entries <= room_;
      if (fits && seconds >= best.cost.seconds) break;
      const bool is_good = fits && seconds < 1.2 * least;
      const auto next = is_good ? std::nullopt : choose_condition(laid_out, costs);
      if (fits) {
        const ExactCost cost{costs.width, sizeof(double) * (schedule.entries + factor_entries_),
                             seconds, conditioned.size()};
        best = {std::move(laid_out), conditioned, std::move(schedule), room_, cost};
      }
      if (!next) break;
      conditioned.push_back(*next);
    }
    return {std::move(tree), std::move(best)};
  }

  // The variable that shrinks the largest tables most for the work that it adds.
  [[nodiscard]] std::optional<Variable> choose_condition(const ContractionTree& tree,
                                                         const TreeCosts& costs) const {
    std::vector<double> time_shares(graph_.num_variables());
    std::vector<double> bulk_shares(graph_.num_variables());
    const double largest = std::ranges::max(costs.entries);
    double bulk = 0;
    for (std::uint32_t k = 0; k < tree.size(); ++k) {
      const double own_bulk = std::pow(costs.entries[k] / largest, 2);
      bulk += own_bulk;
      for (const Variable v : tree.scopes[k]) {
        time_shares[v] += costs.nanoseconds[k] / costs.total_nanoseconds;
        bulk_shares[v] += own_bulk;
      }
    }
    std::optional<Variable> best;
    double least_price = unlimited;
    for (Variable v = 0; v < graph_.num_variables(); ++v) {
      // A sum over cases cannot stand outside a maximum.
      if (bulk_shares[v] == 0 || (request_.query && std::ranges::count(*request_.query, v) == 0)) {
        continue;
      }
      const auto states = static_cast<double>(graph_.num_states(v));
      const double added_time = std::log(states - time_shares[v] * (states - 1));
      const double saved_bulk = -std::log1p(-bulk_shares[v] / bulk * (1 - 1 / (states * states)));
      const double price = (added_time + 0.05) / saved_bulk;
      if (price < least_price) best = v;
      least_price = std::min(least_price, price);
    }
    return best;
  }

  [[noreturn]] void refuse(const ExactCost& cost) const {
    throw TooLarge(
        fmt::format("exact inference does not fit in {} and {:.4g} s: the best elimination order "
                    "found has width {}, and needs {} of memory and about {:.2g} s.",
                    format_bytes(budget_.bytes()), limit_, cost.width, format_bytes(cost.bytes),
                    cost.seconds),
        cost);
  }

  const FactorGraph& graph_;
  const PlanRequest& request_;
  const Deadline& deadline_;
  const ThreadPool& pool_;
  Budget budget_;
  double factor_entries_ = 0;
  double room_ = 0;   // Entries.
  double limit_ = 0;  // Seconds.
};

}  // namespace

Plan make_plan(const FactorGraph& graph, const PlanRequest& request, const Deadline& deadline,
               const ThreadPool& pool) {
  return Planner(graph, request, deadline, pool).run();
}

}  // namespace sepset
