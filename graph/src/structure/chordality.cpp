#include "sepset/graph/structure/chordality.hpp"

#include <algorithm>
#include <numeric>

#include "structure/adjacency.hpp"

// Maximum cardinality search (Tarjan and Yannakakis, 1984) always visits a variable with the most
// visited neighbours. The graph is chordal exactly if those always form a clique.
namespace sepset {
namespace {

class CardinalitySearch {
 public:
  explicit CardinalitySearch(const Network& network)
      : network_(network), counts_(network.num_variables()), buckets_(1, counts_) {
    std::iota(buckets_[0].rbegin(), buckets_[0].rend(), 0);
  }

  Variable visit_next() {
    const Variable v = take_best();
    counts_[v] = visited;
    for (const Variable u : network_.neighbours(v)) {
      if (counts_[u] == visited) continue;
      if (++counts_[u] == buckets_.size()) buckets_.emplace_back();
      buckets_[counts_[u]].push_back(u);
    }
    return v;
  }

 private:
  static constexpr Variable visited = std::numeric_limits<Variable>::max();

  Variable take_best() {
    while (true) {
      while (buckets_.back().empty()) buckets_.pop_back();
      const Variable v = buckets_.back().back();
      buckets_.back().pop_back();
      if (counts_[v] != visited) return v;
    }
  }

  const Network& network_;
  std::vector<Variable> counts_;                // Of visited neighbours.
  std::vector<std::vector<Variable>> buckets_;  // By count. A variable stays in those it outgrew.
};

// A chordless cycle through the edge from v to u, or nothing: the shortest way back to v that
// avoids their common neighbours.
std::vector<Variable> cycle_through(const Network& network, Variable v, Variable u) {
  std::vector<Variable> blocked = {v};
  std::vector<Variable> targets;
  for (const Variable w : network.neighbours(v)) {
    if (w != u) (network.adjacent(u, w) ? blocked : targets).push_back(w);
  }
  std::vector<Variable> cycle = shortest_path(network.adjacency(), {&u, 1}, targets, blocked);
  if (!cycle.empty()) cycle.push_back(v);
  return cycle;
}

}  // namespace

Chordality chordality(const Network& network) {
  Chordality result;
  CardinalitySearch search(network);
  std::vector<Variable> times(network.num_variables());  // Of the visits, from 1.
  std::vector<Variable> earlier;
  for (Variable time = 1; time <= network.num_variables(); ++time) {
    const Variable v = search.visit_next();
    times[v] = time;
    result.perfect_order.push_back(v);
    earlier.clear();
    std::ranges::copy_if(network.neighbours(v), std::back_inserter(earlier),
                         [&](Variable u) { return times[u] > 0; });
    std::ranges::sort(earlier, std::greater(), [&](Variable u) { return times[u]; });

    // The earlier neighbours of the latest one are already known to be a clique.
    const auto joins_latest = [&](Variable u) {
      return u == earlier[0] || network.adjacent(earlier[0], u);
    };
    if (std::ranges::all_of(earlier, joins_latest)) continue;
    // The visited graph was chordal until v came, so v lies on a chordless cycle.
    for (const Variable u : earlier) {
      std::vector<Variable> cycle = cycle_through(network, v, u);
      if (!cycle.empty()) return {.chordless_cycle = std::move(cycle)};
    }
  }
  std::ranges::reverse(result.perfect_order);
  return result;
}

}  // namespace sepset
