#include "map/region_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "local/open_graph.hpp"
#include "sepset/inference/exact.hpp"

namespace sepset::map {
namespace {

constexpr double steps_per_link = 30;
constexpr double steps_per_factor = 1500;
constexpr double steps_per_factor_entry = 10;
constexpr double steps_per_clique_entry = 0.7;

}  // namespace

RegionSolver::RegionSolver(const Landscape& landscape, double bytes, Random& random)
    : landscape_(landscape),
      graph_(landscape.graph),
      bytes_(std::max<std::size_t>(static_cast<std::size_t>(bytes), 1)),
      random_(random),
      places_(graph_.num_variables(), fixed) {}

std::size_t RegionSolver::improve(Assignment& assignment, std::span<const Variable> region,
                                  const Move& move, const Deadline& deadline) {
  choose_free(region, move);
  choose_states(assignment, move);
  for (Variable k = 0; k < free_.size(); ++k) places_[free_[k]] = k;
  const FactorGraph part = subgraph(assignment, move.noise);
  for (const Variable v : free_) places_[v] = fixed;

  ExactOptions options{.budget = deadline.rest(), .order = std::vector<Variable>(free_.size())};
  options.budget.threads = 1;
  options.budget.memory = bytes_;
  std::iota(options.order.begin(), options.order.end(), 0);
  try {
    const Assignment best = exact_map(part, options).assignment;
    for (std::size_t k = 0; k < free_.size(); ++k) assignment[free_[k]] = states_[k][best[k]];
  } catch (const TooLarge&) {
    return 0;
  } catch (const OutOfTime&) {
    return 0;
  }
  return free_.size();
}

void RegionSolver::choose_free(std::span<const Variable> region, const Move& move) {
  for (Variable k = 0; k < region.size(); ++k) places_[region[k]] = k;
  // Half of the time the fixed variables are scattered, and otherwise kept away from the centre.
  const double slope = random_.below(2) == 0 ? 0 : 10 / static_cast<double>(region.size());
  Ragged<Variable> neighbours;
  std::vector<Cutset::Node> nodes(region.size());
  for (std::size_t k = 0; k < region.size(); ++k) {
    scope_.clear();
    for (const Variable u : landscape_.neighbours[region[k]]) {
      if (places_[u] != fixed) scope_.push_back(places_[u]);
    }
    neighbours.add_row(scope_);
    steps_ += steps_per_link * static_cast<double>(scope_.size());
    const auto states = static_cast<float>(graph_.num_states(region[k]));
    nodes[k] = {
        .bits = move.rival != nullptr ? 1 : std::log2(states),
        .reluctance = static_cast<float>(random_.uniform(0.2, 1) + slope * static_cast<double>(k))};
  }
  for (const Variable v : region) places_[v] = fixed;

  Cutset::Result kept = cutset_.cut(neighbours, nodes, move.bits);
  steps_ += steps_per_clique_entry * kept.entries;
  free_ = std::move(kept.order);
  for (Variable& v : free_) v = region[v];
}

// Their order is random, so that ties go either way and the search drifts along plateaus.
void RegionSolver::choose_states(const Assignment& assignment, const Move& move) {
  states_ = {};
  for (const Variable v : free_) {
    const auto row = states_.add_row(move.rival != nullptr ? 2 : graph_.num_states(v));
    if (move.rival != nullptr) {
      row[0] = assignment[v];
      row[1] = (*move.rival)[v];
    } else {
      std::iota(row.begin(), row.end(), 0);
    }
    random_.shuffle(row);
  }
}

FactorGraph RegionSolver::subgraph(const Assignment& assignment, double noise) {
  FactorGraph part;
  for (std::size_t k = 0; k < free_.size(); ++k) part.add_variable(states_[k].size());
  std::vector<double> unary;
  for (Variable k = 0; k < free_.size(); ++k) {
    unary.resize(states_[k].size());
    for (double& value : unary) value = noise > 0 ? random_.uniform(0, noise) : 0;
    for (const std::uint32_t f : landscape_.factors[free_[k]]) {
      const FactorGraph::Factor factor = graph_.factor(f);
      steps_ += steps_per_link;
      if (!list_entries(factor.scope, assignment, k)) continue;
      const auto value_at = [&](std::size_t entry) { return factor.log_potentials[entry]; };
      if (scope_.size() == 1) {
        for (std::size_t s = 0; s < unary.size(); ++s) unary[s] += value_at(entries_[s]);
        continue;
      }
      part.add_factor(scope_, part.add_table(entries_.size(), [&](std::span<double> table) {
        std::ranges::transform(entries_, table.begin(), value_at);
      }));
      steps_ += steps_per_factor_entry * static_cast<double>(entries_.size());
    }
    part.add_factor({k}, unary);
  }
  steps_ += steps_per_factor * static_cast<double>(part.num_factors());
  return part;
}

// Finds the free part of a scope, and where the states on offer lie in the table. Returns false if
// the factor was met at an earlier variable.
bool RegionSolver::list_entries(std::span<const Variable> scope, const Assignment& assignment,
                                Variable visited) {
  if (std::ranges::any_of(scope, [&](Variable v) { return places_[v] < visited; })) return false;
  scope_.clear();
  entries_.assign(1, 0);
  for (const Variable v : scope) {
    if (places_[v] != fixed) scope_.push_back(places_[v]);
    local::extend_entries(
        entries_, graph_.num_states(v),
        places_[v] == fixed ? std::span(&assignment[v], 1) : std::as_const(states_)[places_[v]]);
  }
  return true;
}

}  // namespace sepset::map
