#include "sepset/graph/structure/treewidth.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sepset/graph/structure/chordality.hpp"

namespace sepset {
namespace {

// A graph that shrinks by merging a variable of least degree into the neighbour with which it
// shares the fewest others (Bodlaender, Koster and Wolle, 2006).
class Minor {
 public:
  explicit Minor(const Network& network) : marks_(network.num_variables(), none) {
    neighbours_.reserve(network.num_variables());
    for (Variable v = 0; v < network.num_variables(); ++v) {
      neighbours_.emplace_back(network.neighbours(v).begin(), network.neighbours(v).end());
      enqueue(v);
    }
  }

  [[nodiscard]] std::size_t steps() const { return steps_; }

  // Returns that least degree, or 0 if no edge is left.
  std::size_t contract_next() {
    const Variable v = take_least();
    if (v == none) return 0;
    const std::vector<Variable> around = std::exchange(neighbours_[v], {});
    for (const Variable u : around) marks_[u] = v;
    const Variable heir =
        std::ranges::min(around, {}, [&](Variable u) { return cost(u, v, around.size()); });
    std::erase(neighbours_[heir], v);
    for (const Variable u : neighbours_[heir]) marks_[u] = none;
    for (const Variable u : around) {
      if (u == heir) continue;
      if (marks_[u] == v) {
        std::ranges::replace(neighbours_[u], v, heir);
        neighbours_[heir].push_back(u);
      } else {
        std::erase(neighbours_[u], v);
        enqueue(u);
      }
    }
    enqueue(heir);
    return around.size();
  }

 private:
  static constexpr Variable none = std::numeric_limits<Variable>::max();

  void enqueue(Variable v) {
    const std::size_t degree = neighbours_[v].size();
    if (degree == 0) return;
    if (degree >= buckets_.size()) buckets_.resize(degree + 1);
    buckets_[degree].push_back(v);
    least_ = std::min(least_, degree);
  }

  Variable take_least() {
    for (; least_ < buckets_.size(); ++least_) {
      for (auto& bucket = buckets_[least_]; !bucket.empty();) {
        const Variable v = bucket.back();
        bucket.pop_back();
        if (neighbours_[v].size() == least_) return v;
      }
    }
    return none;
  }

  // The neighbours that u shares with v, whose own are marked; then its degree. A hub is too slow
  // to count, and is taken to share them all.
  std::pair<std::size_t, std::size_t> cost(Variable u, Variable v, std::size_t degree_of_v) {
    const std::size_t degree = neighbours_[u].size();
    const bool is_hub = degree > 64 + 8 * degree_of_v;
    steps_ += is_hub ? degree / 8 : degree;
    if (is_hub) return {degree_of_v, degree};
    return {std::ranges::count(neighbours_[u], v, [&](Variable w) { return marks_[w]; }), degree};
  }

  std::vector<std::vector<Variable>> neighbours_;
  std::vector<Variable> marks_;
  std::vector<std::vector<Variable>> buckets_;  // By degree. A variable stays in those it left.
  std::size_t least_ = 0;
  std::size_t steps_ = 0;
};

// With two states for every variable, the order with the smallest tables is also narrow.
FactorGraph binary_model(const Network& network) {
  FactorGraph graph;
  for (Variable v = 0; v < network.num_variables(); ++v) graph.add_variable(2);
  const FactorGraph::Table table = graph.add_table(std::array<double, 4>{});
  for (const auto [a, b] : network.topology().edges) graph.add_factor({a, b}, table);
  return graph;
}

bool cost_follows_width(const FactorGraph& graph) {
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    if (graph.num_states(v) == 1 || graph.num_states(v) != graph.num_states(0)) return false;
  }
  return true;
}

}  // namespace

std::size_t treewidth_lower_bound(const Network& network, const Budget& budget) {
  // Hubs and dense minors make contraction quadratic, and the bound holds wherever it stops.
  const std::size_t max_steps = 100'000'000 + 10 * network.num_edges();
  const Deadline deadline(budget);
  std::size_t bound = degeneracy(network).value;
  Minor minor(network);
  for (std::size_t k = 0; k + bound + 1 < network.num_variables(); ++k) {
    if (minor.steps() > max_steps || (k % 64 == 0 && deadline.passed())) break;
    bound = std::max(bound, minor.contract_next());
  }
  return bound;
}

TreewidthBounds treewidth_bounds(const FactorGraph& graph, const EliminationOptions& options) {
  const Deadline deadline(options.budget);
  const auto search = [&](const FactorGraph& model, double share_of_time) {
    EliminationOptions part = options;
    part.budget = deadline.rest(share_of_time);
    return find_elimination_order(model, part);
  };
  const Network network(graph);
  if (Chordality found = chordality(network); found.chordal() && options.last.empty()) {
    EliminationOrder order = measure_order(graph, std::move(found.perfect_order));
    return {order.width, order.width, std::move(order)};
  }
  TreewidthBounds bounds{.lower = treewidth_lower_bound(network, deadline.rest(0.25))};
  const bool one_search = cost_follows_width(graph);
  bounds.order = search(graph, one_search ? 1 : 0.5);
  bounds.upper = bounds.order.width;
  if (!one_search && bounds.lower < bounds.upper) {
    bounds.upper = std::min(bounds.upper, search(binary_model(network), 1).width);
  }
  return bounds;
}

}  // namespace sepset
