#include "sepset/inference/moves.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cut/graph_energy.hpp"
#include "cut/grid_energy.hpp"
#include "cut/mover.hpp"
#include "sepset/inference/allowed_assignment.hpp"

namespace sepset {
namespace cut {
namespace {

enum class Kind { expansion, swap };

// Cycles through the moves until none helps.
template <class Topology, class Energy>
class Descent {
 public:
  Descent(const Topology& topology, const Energy& energy, const Assignment& start,
          const MoveOptions& options, const Deadline& deadline)
      : topology_(topology),
        energy_(energy),
        options_(options),
        deadline_(deadline),
        mover_(topology, energy, start) {}

  // `spare_bytes` may go to the flows of expansions. The score is left unset.
  MapResult run(Kind kind, const ThreadPool& pool, double spare_bytes) {
    try {
      kind == Kind::expansion ? expand(pool, spare_bytes) : swap();
    } catch (const OutOfTime&) {
      result_.converged = false;
    }
    for_nodes(mover_.all(), [&](Node node) { result_.assignment.push_back(mover_.label(node)); });
    return std::move(result_);
  }

 private:
  bool next_iteration() {
    if (result_.converged || result_.iterations == options_.max_iterations) return false;
    ++result_.iterations;
    return true;
  }

  void expand(const ThreadPool& pool, double spare_bytes) {
    const std::size_t labels = energy_.num_labels();
    const std::size_t edges = topology_.num_edges();
    const auto kept = static_cast<std::size_t>(
        energy_.forbids_pairs() ? 0
                                : std::clamp<double>(spare_bytes / (8.0 * edges + 1), 0, labels));
    Buffer<double> flows(kept * edges, 0);
    std::size_t failures = 0;
    result_.converged = labels == 0;
    while (next_iteration()) {
      for (State alpha = 0; alpha < labels && !result_.converged; ++alpha) {
        const auto own =
            alpha < kept ? std::span(flows).subspan(alpha * edges, edges) : std::span<double>();
        failures = mover_.expand(alpha, own, pool, deadline_) ? 0 : failures + 1;
        result_.converged = failures == labels;
      }
    }
  }

  void swap() {
    const std::size_t labels = energy_.num_labels();
    members_.resize(labels);
    for_nodes(mover_.all(),
              [&](Node node) { extend(members_[mover_.label(node)], node, node + 1); });
    mover_.prepare_swaps();
    std::size_t failures = 0;
    result_.converged = labels < 2;
    while (next_iteration()) {
      // Far labels go first. Near ones would fix smooth regions at wrong levels, which no later
      // swap could leave.
      for (auto gap = static_cast<State>(labels - 1); gap > 0; --gap) {
        for (State alpha = 0; alpha + gap < labels && !result_.converged; ++alpha) {
          failures = swap(alpha, alpha + gap) ? 0 : failures + 1;
          result_.converged = failures == labels * (labels - 1) / 2;
        }
      }
    }
  }

  bool swap(State alpha, State beta) {
    Region region;
    std::ranges::merge(members_[alpha], members_[beta], std::back_inserter(region), {}, &Run::begin,
                       &Run::begin);
    if (region.empty() || !mover_.swap(alpha, beta, region, deadline_)) return false;
    members_[alpha].clear();
    members_[beta].clear();
    for_nodes(region, [&](Node node) { extend(members_[mover_.label(node)], node, node + 1); });
    return true;
  }

  const Topology& topology_;
  const Energy& energy_;
  const MoveOptions& options_;
  const Deadline& deadline_;
  Mover<Topology, Energy> mover_;
  std::vector<Region> members_;  // The nodes of each label.
  MapResult result_{.guarantee = Guarantee::lower_bound, .converged = false};
};

// The caller's labels, where a node's own costs allow them. Elsewhere expansions start from the
// cheapest label. Swaps start from the lowest, as they cannot undo the noise of the cheapest.
template <class Energy>
Assignment starting_labels(Kind kind, const Energy& energy, std::size_t size,
                           const Assignment* given) {
  if (given != nullptr && given->size() != size) {
    throw Error(fmt::format("the start has {} labels for {} variables.", given->size(), size));
  }
  Assignment labels(size);
  for (Node node = 0; node < std::ssize(labels); ++node) {
    State& best = labels[node];
    if (given != nullptr) {
      best = (*given)[node];
      if (best >= energy.num_labels(node)) {
        throw Error(fmt::format("the start gives variable {} label {}, but it has only {}.", node,
                                best, energy.num_labels(node)));
      }
      if (energy.unary(node, best) < unlimited) continue;
    }
    for (State label = 0; label < energy.num_labels(node); ++label) {
      if (kind == Kind::swap && energy.unary(node, best) < unlimited) break;
      if (energy.unary(node, label) < energy.unary(node, best)) best = label;
    }
    if (energy.unary(node, best) == unlimited) throw Impossible();
  }
  return labels;
}

// Flows are only an aid, so they get at most a quarter of what is left.
template <class Topology>
double spare_bytes(const Topology& topology, double energy_bytes, const Budget& budget) {
  const double beside = energy_bytes + 24.0 * topology.num_nodes();
  Network<Topology>::check_size(topology, beside, budget);
  return (budget.bytes() - Network<Topology>::bytes(topology) - beside) / 4;
}

MapResult descend(Kind kind, const FactorGraph& graph, const MoveOptions& options) {
  const Deadline deadline(options.budget);
  const GraphEnergy energy(graph, options.evidence);
  const double spare = spare_bytes(energy.topology(), 0, options.budget);
  Assignment start = starting_labels(kind, energy, graph.num_variables(), options.start);
  if (graph.log_score(start) == forbidden) {
    auto allowed = find_allowed_assignment(
        graph, {.evidence = options.evidence, .budget = deadline.rest(), .preferred = &start});
    if (!allowed) throw OutOfTime("no allowed assignment was found to start the moves from.");
    start = std::move(*allowed);
  }
  MapResult result = Descent(energy.topology(), energy, start, options, deadline)
                         .run(kind, ThreadPool(options.budget.threads), spare);
  result.log_score = graph.log_score(result.assignment);
  for (const auto& [v, log_likelihoods] : options.evidence.likelihoods) {
    result.log_score += log_likelihoods[result.assignment[v]];
  }
  return result;
}

MapResult descend_on_lattice(Kind kind, const Grid& grid, const MoveOptions& options) {
  const Deadline deadline(options.budget);
  const ThreadPool pool(options.budget.threads);
  return with_lattice(grid.shape(), grid.neighbourhood, [&](const auto& lattice) {
    const double spare = spare_bytes(lattice, GridEnergy::bytes(grid), options.budget);
    const GridEnergy energy(grid, pool);
    const Assignment start = starting_labels(kind, energy, grid.num_pixels(), options.start);
    return Descent(lattice, energy, start, options, deadline).run(kind, pool, spare);
  });
}

GridLabelling descend(Kind kind, const Grid& grid, const MoveOptions& options) {
  grid.check();
  if (!options.evidence.observations.empty() || !options.evidence.likelihoods.empty()) {
    throw Error("a grid takes no evidence: pin its pixels, or change their costs.");
  }
  MapResult found = grid.compatibility.forbids() ? descend(kind, to_factor_graph(grid), options)
                                                 : descend_on_lattice(kind, grid, options);
  const double energy = grid.energy(found.assignment, options.budget.threads);
  return {.labels = std::move(found.assignment),
          .energy = energy,
          .guarantee = Guarantee::upper_bound,
          .converged = found.converged,
          .iterations = found.iterations};
}

}  // namespace
}  // namespace cut

GridLabelling expansion_moves(const Grid& grid, const MoveOptions& options) {
  return descend(cut::Kind::expansion, grid, options);
}
MapResult expansion_moves(const FactorGraph& graph, const MoveOptions& options) {
  return descend(cut::Kind::expansion, graph, options);
}
GridLabelling swap_moves(const Grid& grid, const MoveOptions& options) {
  return descend(cut::Kind::swap, grid, options);
}
MapResult swap_moves(const FactorGraph& graph, const MoveOptions& options) {
  return descend(cut::Kind::swap, graph, options);
}

}  // namespace sepset
