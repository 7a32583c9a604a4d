#include "sampling/block_plan.hpp"

#include <algorithm>
#include <map>

#include "local/layout.hpp"

namespace sepset::sampling {
namespace {

bool contains(std::span<const Variable> scope, Variable v) {
  return std::ranges::find(scope, v) != scope.end();
}

class Planner {
 public:
  Planner(BlockPlan& plan, const FactorGraph& graph)
      : plan_(plan),
        graph_(graph),
        families_(plan.partition.families),
        places_(graph.num_variables()) {
    for (std::uint32_t k = 0; k < families_.size(); ++k) places_[families_[k].back()] = k;
  }

  void add_block(std::uint32_t begin, std::uint32_t end, const Ragged<std::uint32_t>& factors_of) {
    std::size_t entries = 0;
    for (std::uint32_t k = begin; k < end; ++k) {
      const std::span<const Variable> family = families_[k];
      const std::span<const Variable> parents = family.first(family.size() - 1);
      const Variable v = family.back();
      BlockPlan::Node node{v, static_cast<std::uint32_t>(graph_.num_states(v)), 1, 0, 0, entries};
      for (const Variable u : parents)
        node.rows *= static_cast<std::uint32_t>(graph_.num_states(u));
      if (!parents.empty()) {
        node.parent = places_[parents.back()] - begin;
        node.parent_map = map_between(families_[places_[parents.back()]], parents);
      }
      plan_.nodes.push_back(node);
      add_terms(k, end, factors_of[v]);
      const std::size_t size = std::size_t{node.rows} * node.states;
      entries += size;
      const std::size_t cost =
          30 + 8 * std::size_t{node.rows} + 3 * size + plan_.terms[k].size() * (3 + size / 2);
      plan_.cost += static_cast<double>(cost);
    }
    plan_.most_block_entries = std::max(plan_.most_block_entries, entries);
  }

 private:
  void add_terms(std::uint32_t k, std::uint32_t block_end, std::span<const std::uint32_t> factors) {
    const auto comes_later = [&](Variable u) { return places_[u] > k && places_[u] < block_end; };
    terms_.clear();
    outsiders_.clear();
    for (const std::uint32_t f : factors) {
      const auto [scope, table] = graph_.factor(f);
      if (std::ranges::any_of(scope, comes_later)) continue;
      BlockPlan::Term term{table.data(), f, map_between(families_[k], scope), 0, scope.size() > 1};
      for (const Variable u : scope) {
        if (contains(families_[k], u)) continue;
        outsiders_.push_back({u, local::stride_of(graph_, scope, u)});
        ++term.num_outsiders;
      }
      terms_.push_back(term);
    }
    plan_.terms.add_row(terms_);
    plan_.outsiders.add_row(outsiders_);
  }

  // The map from the entries of a table over one scope to offsets in a table over another.
  std::uint32_t map_between(std::span<const Variable> from, std::span<const Variable> to) {
    axes_.clear();
    for (const Variable v : from) {
      axes_.emplace_back(graph_.num_states(v),
                         contains(to, v) ? local::stride_of(graph_, to, v) : 0);
    }
    const auto [found, is_new] =
        numbers_.try_emplace(axes_, static_cast<std::uint32_t>(plan_.maps.size()));
    if (!is_new) return found->second;
    std::vector<std::size_t> offsets = {0};
    for (const auto& [states, stride] : axes_) {
      std::vector<std::size_t> longer(offsets.size() * states);
      for (std::size_t k = 0; k < longer.size(); ++k) {
        longer[k] = offsets[k / states] + k % states * stride;
      }
      offsets = std::move(longer);
    }
    plan_.maps.add_row(offsets);
    return found->second;
  }

  using Axes = std::vector<std::pair<std::size_t, std::size_t>>;  // States and stride.

  BlockPlan& plan_;
  const FactorGraph& graph_;
  const Ragged<Variable>& families_;
  std::vector<std::uint32_t> places_;
  std::map<Axes, std::uint32_t> numbers_;
  Axes axes_;
  std::vector<BlockPlan::Term> terms_;
  std::vector<BlockPlan::Outsider> outsiders_;
};

}  // namespace

BlockPlan::BlockPlan(const FactorGraph& graph, const Ragged<std::uint32_t>& factors_of,
                     Partition blocks)
    : partition(std::move(blocks)) {
  Planner planner(*this, graph);
  std::uint32_t begin = 0;
  for (const std::uint32_t end : partition.block_ends) {
    planner.add_block(begin, end, factors_of);
    begin = end;
  }
}

double BlockPlan::bytes() const {
  return static_cast<double>(std::span(nodes).size_bytes() + terms.values().size_bytes() +
                             outsiders.values().size_bytes() + maps.values().size_bytes() +
                             most_block_entries * sizeof(double));
}

}  // namespace sepset::sampling
