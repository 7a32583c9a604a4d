#pragma once

#include <vector>

#include "local/arrangements.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"

// The public engines, for a caller that keeps the arrangements of its graph. Those go unused if
// evidence or zeros close a state, since that makes it another graph.
namespace sepset::local {

[[nodiscard]] LoopyBpResult loopy_bp(const FactorGraph& graph, const LoopyBpOptions& options,
                                     const Arrangements& kept);
[[nodiscard]] MaxProductResult max_product_bp(const FactorGraph& graph,
                                              const LoopyBpOptions& options,
                                              const Arrangements& kept);
[[nodiscard]] MeanFieldResult mean_field(const FactorGraph& graph, const MeanFieldOptions& options,
                                         const Arrangements& kept);

struct ReweightedResult : LoopyBpResult {
  std::vector<double> weights;  // Of the factors. Empty on a forest, where all are 1.
};

// Here log Z is minus the tree-reweighted free energy. That meets the upper bound at the fixed
// point, and is far closer to it on the way. It may be computed in float.
[[nodiscard]] ReweightedResult reweighted_free_energy(const FactorGraph& graph,
                                                      const LoopyBpOptions& options,
                                                      const Arrangements& kept);

}  // namespace sepset::local
