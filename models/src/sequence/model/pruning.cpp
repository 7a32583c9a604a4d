#include "model/pruning.hpp"

namespace sepset {
namespace {

// A body's rows lie together, so dropping empty ones changes the row starts and nothing else.
// `rows` points at the dictionary's first start, and is moved past its last.
void prune(AttributeDictionary& dictionary, std::size_t rows_per_attribute,
           const std::uint32_t*& rows, Buffer<std::uint32_t>& kept_starts) {
  for (auto& [prefixes, bodies] : dictionary.families) {
    const std::size_t rows_per_body = prefixes.size() * rows_per_attribute;
    Buffer<char> text;
    Buffer<std::uint32_t> starts = {0};
    for (std::size_t body = 0; body < bodies.size(); ++body, rows += rows_per_body) {
      if (rows[0] == rows[rows_per_body]) continue;
      kept_starts.insert(kept_starts.end(), rows, rows + rows_per_body);
      text.insert(text.end(), bodies[body].begin(), bodies[body].end());
      starts.push_back(static_cast<std::uint32_t>(text.size()));
    }
    if (starts.size() <= bodies.size()) bodies = StringTable(std::move(text), std::move(starts));
  }
}

}  // namespace

void prune_attributes(Featurizer& featurizer, ChainWeights& weights) {
  const std::uint32_t* const first = weights.starts.data();
  const std::uint32_t* rows = first + weights.state_row(0);
  Buffer<std::uint32_t> starts(first, rows);
  starts.reserve(weights.starts.size());
  prune(featurizer.states, 1, rows, starts);
  prune(featurizer.edges, weights.num_labels, rows, starts);
  starts.push_back(weights.starts.back());
  weights.starts = std::move(starts);
  weights.num_state_attributes = featurizer.states.size();
  weights.num_edge_attributes = featurizer.edges.size();
}

}  // namespace sepset
