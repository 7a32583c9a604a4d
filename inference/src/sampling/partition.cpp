#include "sampling/partition.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <queue>

namespace sepset::sampling {
namespace {

constexpr std::uint32_t none = ~std::uint32_t{0};
constexpr std::size_t small_table = 32;  // A family may have this size, whatever its factors'.

class Grower {
 public:
  Grower(const FactorGraph& graph, const Ragged<std::uint32_t>& factors_of, Random& random)
      : graph_(graph),
        factors_of_(factors_of),
        random_(random),
        places_(graph.num_variables(), none),
        tried_by_(graph.num_variables(), none),
        queued_by_(graph.num_factors(), none),
        has_zero_(graph.num_factors()) {
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      has_zero_[f] = std::ranges::min(graph.factor(f).log_potentials) == forbidden;
    }
  }

  Partition run() {
    std::vector<Variable> roots(graph_.num_variables());
    std::iota(roots.begin(), roots.end(), 0);
    random_.shuffle(std::span(roots));
    for (const Variable root : roots) {
      if (places_[root] != none) continue;
      try_to_add(root);
      while (!frontier_.empty()) {
        const std::uint32_t f = frontier_.top().second;
        frontier_.pop();
        for (const Variable v : graph_.factor(f).scope) try_to_add(v);
      }
      block_ = static_cast<std::uint32_t>(partition_.families.size());
      partition_.block_ends.push_back(block_);
    }
    return std::move(partition_);
  }

 private:
  void try_to_add(Variable v) {
    if (places_[v] != none || tried_by_[v] == block_) return;
    tried_by_[v] = block_;
    if (!find_family(v)) return;
    places_[v] = static_cast<std::uint32_t>(partition_.families.size());
    partition_.families.add_row(family_);
    for (const std::uint32_t f : factors_of_[v]) {
      if (queued_by_[f] == block_ || graph_.factor(f).scope.size() == 1) continue;
      queued_by_[f] = block_;
      frontier_.emplace(random_.uniform() + (has_zero_[f] ? 1 : 0), f);
    }
  }

  // Returns whether the family keeps the block cheap to sum out.
  bool find_family(Variable v) {
    family_.clear();
    std::size_t largest_table = std::max(small_table, graph_.num_states(v));
    for (const std::uint32_t f : factors_of_[v]) {
      const auto [scope, table] = graph_.factor(f);
      largest_table = std::max(largest_table, table.size());
      std::ranges::copy_if(scope, std::back_inserter(family_),
                           [&](Variable u) { return places_[u] != none && places_[u] >= block_; });
    }
    const auto place = [&](Variable u) { return places_[u]; };
    std::ranges::sort(family_, {}, place);
    family_.erase(std::unique(family_.begin(), family_.end()), family_.end());
    if (!family_.empty() && !std::ranges::includes(partition_.families[places_[family_.back()]],
                                                   family_, {}, place, place)) {
      return false;
    }
    family_.push_back(v);
    std::size_t size = 1;
    for (const Variable u : family_) size *= graph_.num_states(u);
    return size <= largest_table;
  }

  const FactorGraph& graph_;
  const Ragged<std::uint32_t>& factors_of_;
  Random& random_;
  Partition partition_;
  std::uint32_t block_ = 0;            // A block goes by the place of its first variable.
  std::vector<std::uint32_t> places_;  // Of each variable, among the families.
  std::vector<std::uint32_t> tried_by_;
  std::vector<std::uint32_t> queued_by_;
  std::vector<bool> has_zero_;
  std::priority_queue<std::pair<double, std::uint32_t>> frontier_;  // Factors.
  std::vector<Variable> family_;
};

}  // namespace

Partition single_sites(const FactorGraph& graph) {
  Partition partition;
  partition.block_ends.reserve(graph.num_variables());
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    partition.families.add_row(std::array{v});
    partition.block_ends.push_back(v + 1);
  }
  return partition;
}

Partition grow_trees(const FactorGraph& graph, const Ragged<std::uint32_t>& factors_of,
                     Random& random) {
  return Grower(graph, factors_of, random).run();
}

}  // namespace sepset::sampling
