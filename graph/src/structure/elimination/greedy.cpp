#include <algorithm>
#include <bit>
#include <cmath>
#include <memory_resource>
#include <queue>

#include "network.hpp"

namespace sepset::elimination {
namespace {

// The network as elimination changes it. Each variable's fill, the weight of the edges missing
// among its neighbours, is kept up to date at a cost in proportion to the edges added.
class FillGraph {
 public:
  FillGraph(const SizedNetwork& network, double weighting)
      : row_words_(network.size() <= largest_matrix ? (network.size() + 63) / 64 : 0),
        matrix_(row_words_ * network.size()),
        nodes_(network.size()),
        lists_(network.size(), &memory_) {
    for (Variable v = 0; v < network.size(); ++v) {
      // Whole numbers keep the running sums exact.
      nodes_[v].weight =
          weighting == 0 ? 1 : std::round(8 * std::pow(network.states[v], weighting));
      lists_[v].reserve(2 * network.neighbours[v].size());
    }
    for (Variable v = 0; v < network.size(); ++v) {
      for (const Variable u : network.neighbours[v]) {
        if (u < v) add_edge(u, v, [](Variable /*changed*/) {});
      }
    }
  }

  [[nodiscard]] double fill(Variable v) const { return nodes_[v].fill; }
  [[nodiscard]] double degree(Variable v) const { return nodes_[v].neighbour_weight; }
  [[nodiscard]] bool is_gone(Variable v) const { return nodes_[v].gone; }
  [[nodiscard]] double steps() const { return static_cast<double>(steps_); }

  std::span<const Variable> neighbours(Variable v) {
    if (lists_[v].size() > nodes_[v].neighbours) {
      std::erase_if(lists_[v], [&](Variable u) { return nodes_[u].gone; });
    }
    return lists_[v];
  }

  // Calls changed(u) for each variable whose fill may have changed.
  void eliminate(Variable v, auto changed) {
    const auto clique = neighbours(v);
    for (std::size_t i = 1; i < clique.size() && fill(v) > 0; ++i) {
      for (const Variable u : clique.first(i)) {
        if (!adjacent(clique[i], u)) add_edge(clique[i], u, changed);
      }
      steps_ += 2 * i;
    }
    Node& node = nodes_[v];
    node.gone = true;
    for (const Variable u : clique) {
      Node& other = nodes_[u];
      other.neighbour_weight -= node.weight;
      other.fill -= node.weight * (other.neighbour_weight - (node.neighbour_weight - other.weight));
      --other.neighbours;
      changed(u);
    }
    steps_ += 100 + 40 * clique.size();
  }

 private:
  static constexpr std::size_t largest_matrix = 4096;

  struct Node {
    double weight = 1;
    double neighbour_weight = 0;
    double fill = 0;
    std::uint32_t neighbours = 0;
    bool gone = false;
  };

  [[nodiscard]] bool adjacent(Variable a, Variable b) const {
    if (row_words_ == 0) return std::ranges::binary_search(lists_[a], b);
    return ((matrix_[a * row_words_ + b / 64] >> (b % 64)) & 1) != 0;
  }

  void add_edge(Variable a, Variable b, auto changed) {
    if (nodes_[a].neighbours > nodes_[b].neighbours) std::swap(a, b);
    const double weight = nodes_[a].weight * nodes_[b].weight;
    double shared_weight = 0;
    for (const Variable u : neighbours(a)) {
      if (!adjacent(b, u)) continue;
      shared_weight += nodes_[u].weight;
      nodes_[u].fill -= weight;
      changed(u);
    }
    steps_ += 40 + 4 * lists_[a].size();
    for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
      Node& node = nodes_[from];
      node.fill += nodes_[to].weight * (node.neighbour_weight - shared_weight);
      node.neighbour_weight += nodes_[to].weight;
      ++node.neighbours;
      auto& list = lists_[from];
      list.insert(row_words_ > 0 ? list.end() : std::ranges::upper_bound(list, to), to);
      if (row_words_ > 0) matrix_[from * row_words_ + to / 64] |= std::uint64_t{1} << (to % 64);
    }
  }

  std::size_t row_words_;  // 0 if the network is too large for a matrix; lists are then sorted.
  std::vector<std::uint64_t> matrix_;
  std::vector<Node> nodes_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::vector<std::pmr::vector<Variable>> lists_;  // They shed gone variables lazily.
  std::size_t steps_ = 0;
};

// The variables by rising stage, then score. An entry is out of date unless its key is the latest.
class Candidates {
 public:
  explicit Candidates(std::size_t size) : keys_(size, taken) {}

  void set(Variable v, std::uint32_t stage, double score) {
    const auto key =
        std::uint64_t{stage} << 32 | std::bit_cast<std::uint32_t>(static_cast<float>(score));
    if (std::exchange(keys_[v], key) != key) heap_.emplace(key, v);
  }

  Variable take() {
    while (heap_.top().first != keys_[heap_.top().second]) heap_.pop();
    keys_[heap_.top().second] = taken;
    return heap_.top().second;
  }

 private:
  static constexpr std::uint64_t taken = ~std::uint64_t{0};
  using Entry = std::pair<std::uint64_t, Variable>;

  std::vector<std::uint64_t> keys_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> heap_;
};

// Whether even counting the fills at the start would take seconds.
bool is_too_dense(const SizedNetwork& network) {
  constexpr std::size_t most_per_edge = 100;
  std::size_t steps = 0;
  for (Variable v = 0; v < network.size(); ++v) {
    for (const Variable u : network.neighbours[v]) {
      steps += std::min(network.neighbours[u].size(), network.neighbours[v].size());
    }
  }
  return steps > 1'000'000'000 + most_per_edge * network.neighbours.values().size();
}

EliminationOrder finish_by_degree(const SizedNetwork& network, const Stages& stages,
                                  std::vector<Variable> order) {
  const auto begun = std::ssize(order);
  std::vector<bool> is_placed(network.size());
  for (const Variable v : order) is_placed[v] = true;
  for (Variable v = 0; v < network.size(); ++v) {
    if (!is_placed[v]) order.push_back(v);
  }
  std::ranges::stable_sort(order.begin() + begun, order.end(), {}, [&](Variable v) {
    return std::pair(stages[v], network.neighbours[v].size());
  });
  return measure(network, std::move(order));
}

}  // namespace

GreedyResult greedy_order(const SizedNetwork& network, const GreedyOptions& options, Random& random,
                          const Deadline& deadline) {
  constexpr double large_clique = 1e4;
  if (is_too_dense(network)) return {finish_by_degree(network, options.stages, {}), unlimited};
  FillGraph graph(network, options.weighting);
  Candidates candidates(network.size());
  std::vector<double> scales(network.size(), 1);
  const auto rank = [&](Variable v) {
    const std::uint32_t stage = options.stages[v];
    if (graph.fill(v) > 0) return candidates.set(v, stage + 1, graph.fill(v) * scales[v]);
    candidates.set(v, stage & final_stage, graph.degree(v));
  };
  for (Variable v = 0; v < network.size(); ++v) {
    if (options.noise > 0) scales[v] += options.noise * random.uniform();
    rank(v);
  }

  EliminationOrder order;
  order.variables.reserve(network.size());
  std::vector<Variable> changed;
  std::vector<std::uint8_t> is_changed(network.size());
  while (order.variables.size() < network.size()) {
    const Variable v = candidates.take();
    double table = network.states[v];
    for (const Variable u : graph.neighbours(v)) table *= network.states[u];
    order.variables.push_back(v);
    order.width = std::max(order.width, graph.neighbours(v).size());
    order.largest_table = std::max(order.largest_table, table);
    order.total_tables += table;
    if (order.total_tables > options.max_total) return {.steps = graph.steps()};
    if (table > large_clique && graph.fill(v) > 0 &&
        (graph.steps() > options.max_steps || deadline.passed())) {
      order.variables.pop_back();
      return {finish_by_degree(network, options.stages, std::move(order.variables)), graph.steps()};
    }

    graph.eliminate(v, [&](Variable u) {
      if (std::exchange(is_changed[u], 1) == 0) changed.push_back(u);
    });
    for (const Variable u : changed) {
      is_changed[u] = 0;
      if (!graph.is_gone(u)) rank(u);
    }
    changed.clear();
  }
  return {std::move(order), graph.steps()};
}

}  // namespace sepset::elimination
