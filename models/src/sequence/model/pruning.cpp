#include "model/pruning.hpp"

#include <algorithm>

namespace sepset {
namespace {

// One set of weights, while its rows are thinned out. A body's rows lie together, so dropping empty
// ones changes the row starts and nothing else.
struct Thinned {
  ChainWeights* weights;
  const std::uint32_t* next;  // The start of the next body's first row.
  Buffer<std::uint32_t> kept;
  std::size_t rows_per_attribute = 1;
};

void prune(AttributeDictionary& dictionary, std::span<Thinned> sets) {
  for (auto& [prefixes, bodies] : dictionary.families) {
    const auto end_of_body = [size = prefixes.size()](const Thinned& set) {
      return set.next + size * set.rows_per_attribute;
    };
    Buffer<char> text;
    Buffer<std::uint32_t> starts = {0};
    for (std::size_t body = 0; body < bodies.size(); ++body) {
      const bool is_used = std::ranges::any_of(
          sets, [&](const Thinned& set) { return *set.next != *end_of_body(set); });
      for (Thinned& set : sets) {
        if (is_used) set.kept.insert(set.kept.end(), set.next, end_of_body(set));
        set.next = end_of_body(set);
      }
      if (!is_used) continue;
      text.insert(text.end(), bodies[body].begin(), bodies[body].end());
      starts.push_back(static_cast<std::uint32_t>(text.size()));
    }
    if (starts.size() <= bodies.size()) bodies = StringTable(std::move(text), std::move(starts));
  }
}

}  // namespace

void prune_attributes(SequenceModel::Parts& parts) {
  std::vector<Thinned> sets;
  const auto add = [&](ChainWeights& weights) {
    const std::uint32_t* const first = weights.starts.data();
    const std::uint32_t* const states = first + weights.state_row(0);
    sets.push_back({&weights, states, {first, states}});
    sets.back().kept.reserve(weights.starts.size());
  };
  add(parts.weights);
  for (WeightGroup& group : parts.groups) {
    if (!group.attributes) add(group.weights);
  }
  prune(parts.featurizer.states, sets);
  for (Thinned& set : sets)
    set.rows_per_attribute = set.weights->num_edge_attributes > 0 ? set.weights->num_labels : 0;
  prune(parts.featurizer.edges, sets);
  for (Thinned& set : sets) {
    set.kept.push_back(set.weights->starts.back());
    set.weights->starts = std::move(set.kept);
    set.weights->num_state_attributes = parts.featurizer.states.size();
    if (set.rows_per_attribute > 0)
      set.weights->num_edge_attributes = parts.featurizer.edges.size();
  }
}

}  // namespace sepset
