#include "cut/two_labels.hpp"

#include <fmt/core.h>

#include "cut/edge_terms.hpp"
#include "sepset/inference/minimum_cut.hpp"

namespace sepset::cut {
namespace {

constexpr std::string_view rule =
    "An exact cut needs cost(0,0) + cost(1,1) <= cost(0,1) + cost(1,0) on each edge; expansion "
    "and swap moves take any costs.";

// The terms of a grid's edges for each unit of |weight|.
class UnitTerms {
 public:
  explicit UnitTerms(const Grid& grid) {
    const auto last = static_cast<State>(grid.num_labels() - 1);
    const auto terms = [&](double sign) {
      const auto cost = [&](State a, State b) { return sign * grid.compatibility.cost(a, b); };
      return exact_terms({cost(0, 0), cost(0, last), cost(last, 0), cost(last, last)});
    };
    const auto positive = terms(1);
    const auto negative = terms(-1);
    terms_ = {positive.value_or(EdgeTerms{}), negative.value_or(EdgeTerms{})};
    least_ = negative ? -unlimited : 0;
    most_ = positive ? unlimited : 0;
  }

  [[nodiscard]] bool takes(double weight) const { return (weight >= least_) & (weight <= most_); }
  [[nodiscard]] const EdgeTerms& of(double weight) const { return terms_[weight < 0]; }
  [[nodiscard]] bool has_shares() const {
    return std::ranges::any_of(terms_,
                               [](const EdgeTerms& t) { return t.lower != 0 || t.upper != 0; });
  }

 private:
  std::array<EdgeTerms, 2> terms_;
  double least_;
  double most_;
};

// Calls visit(pixel, direction, weight) for the edges from some rows.
template <std::size_t Directions, class Visit>
void for_each_weight(const Grid& grid, std::size_t first_row, std::size_t end_row, Visit visit) {
  const std::size_t width = grid.shape().width;
  std::vector<double> weights(Directions * width);
  for (std::size_t row = first_row; row < end_row; ++row) {
    grid.read_weights(row, weights.data(), width);
    for (std::size_t x = 0; x < width; ++x) {
      for (unsigned d = 0; d < Directions; ++d) {
        visit(static_cast<Node>(row * width + x), d, weights[d * width + x]);
      }
    }
  }
}

[[noreturn]] void refuse_edge(const Grid& grid, Node p, Node q, double weight) {
  throw NoGraphCut(fmt::format("the edge from {} to {}, of weight {}, is not submodular. {}",
                               grid.shape().place(p), grid.shape().place(q), weight, rule));
}

}  // namespace

template <std::size_t Directions>
void load_edges(const Grid& grid, const Lattice<Directions>& lattice,
                Network<Lattice<Directions>>& network, const ThreadPool& pool) {
  const UnitTerms unit(grid);
  pool.for_ranges(grid.shape().rows(), [&](std::size_t, std::size_t first, std::size_t end) {
    for_each_weight<Directions>(grid, first, end, [&](Node p, unsigned d, double weight) {
      if (!unit.takes(weight)) refuse_edge(grid, p, lattice.head(p, 2 * d), weight);
      const Arc arc = 2 * (p * Arc{Directions} + d);
      network.residual[arc] = std::abs(weight) * unit.of(weight).onward;
      network.residual[arc + 1] = std::abs(weight) * unit.of(weight).back;
      network.excess[p] = 0;
    });
  });
  if (!unit.has_shares()) return;
  for_each_weight<Directions>(grid, 0, grid.shape().rows(), [&](Node p, unsigned d, double weight) {
    network.excess[p] += std::abs(weight) * unit.of(weight).lower;
    network.excess[lattice.head(p, 2 * d)] += std::abs(weight) * unit.of(weight).upper;
  });
}

template void load_edges(const Grid&, const Lattice<2>&, Network<Lattice<2>>&, const ThreadPool&);
template void load_edges(const Grid&, const Lattice<3>&, Network<Lattice<3>>&, const ThreadPool&);
template void load_edges(const Grid&, const Lattice<4>&, Network<Lattice<4>>&, const ThreadPool&);
template void load_edges(const Grid&, const Lattice<13>&, Network<Lattice<13>>&, const ThreadPool&);

void load_edges(const GraphEnergy& energy, Network<Adjacency>& network) {
  network.excess.fill(0);
  for (Node p = 0; std::cmp_less(p, energy.topology().num_nodes()); ++p) {
    const auto a = static_cast<State>(energy.num_labels(p) - 1);
    if (a == 0) network.excess[p] += unlimited;
    energy.topology().for_onward_arcs(p, [&](Node q, Arc arc) {
      const auto b = static_cast<State>(energy.num_labels(q) - 1);
      const auto cost = [&](State x, State y) { return energy.pair(edge_of(arc), x, y); };
      const auto terms = exact_terms({cost(0, 0), cost(0, b), cost(a, 0), cost(a, b)});
      if (!terms) {
        throw NoGraphCut(
            fmt::format("the edge between variables {} and {} is not submodular. {}", p, q, rule));
      }
      network.excess[p] += terms->lower;
      network.excess[q] += terms->upper;
      network.residual[arc] = terms->onward;
      network.residual[arc + 1] = terms->back;
    });
  }
}

void check_two_labels(const Grid& grid) {
  if (grid.num_labels() <= 2) return;
  throw NoGraphCut(fmt::format(
      "the grid has {} labels, but an exact cut takes 2. Expansion and swap moves take any number.",
      grid.num_labels()));
}

void check_two_labels(const GraphEnergy& energy) {
  for (Node v = 0; std::cmp_less(v, energy.topology().num_nodes()); ++v) {
    if (energy.num_labels(v) <= 2) continue;
    throw NoGraphCut(
        fmt::format("variable {} has {} possible states, but an exact cut takes 2. Expansion and "
                    "swap moves take any number.",
                    v, energy.num_labels(v)));
  }
}

void for_each_row_of_gaps(const UnaryCosts& unary, const ThreadPool& pool,
                          const std::function<void(Node, std::span<const double>)>& take) {
  const std::size_t width = unary.shape().width;
  pool.for_ranges(unary.shape().rows(), [&](std::size_t, std::size_t first, std::size_t end) {
    std::vector<double> costs(2 * width, unlimited);
    std::vector<double> gaps(width);
    for (std::size_t row = first; row < end; ++row) {
      unary.read_planes(row, costs.data(), width);
      for (std::size_t x = 0; x < width; ++x) gaps[x] = costs[width + x] - costs[x];
      take(static_cast<Node>(row * width), gaps);
    }
  });
}

}  // namespace sepset::cut
