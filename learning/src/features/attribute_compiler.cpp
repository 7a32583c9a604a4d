#include "features/term_compiler.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/attribute_features.hpp"

namespace sepset {

FeatureMap AttributeFeatures::compile(const Observations& observations, const ThreadPool& pool,
                                      std::span<const Label> previous) const {
  if (previous.size() != (local_ ? observations.starts.back() : 0))
    throw Error("local features, and only those, need the label before each position.");
  const bool shares_transitions = observations.edges.count == 0 && !local_;
  const auto walk = [&](std::size_t sequence, auto add, auto end_row) {
    const std::size_t first = observations.starts[sequence];
    const std::size_t end = observations.starts[sequence + 1];
    const std::size_t state_rows = shape_.state_row(0);
    const auto add_transitions = [&](std::size_t t, Label from) {
      add(ChainWeights::transition_row(from), 1);
      observations.edges.for_each(t, [&](auto id, float x) { add(shape_.edge_row(id, from), x); });
    };
    for (std::size_t t = first; t < end; ++t) {
      observations.states.for_each(t, [&](auto id, float x) { add(state_rows + id, x); });
      if (local_ && t > first) add_transitions(t, previous[t]);
      end_row();
    }
    if (local_ || shares_transitions) return;
    for (std::size_t t = first + 1; t < end; ++t) {
      for (Label from = 0; from < shape_.num_labels; ++from) {
        add_transitions(t, from);
        end_row();
      }
    }
  };
  const bool with_values =
      !observations.states.values.empty() || !observations.edges.values.empty();
  FeatureMap map = compile_terms(placement_, observations.num_sequences(), with_values, pool, walk);
  if (shares_transitions) map.shared_weights = shape_.num_labels * map.stride;
  return map;
}

}  // namespace sepset
