#pragma once

#include <span>
#include <vector>

#include "sepset/inference/sparse_chain_solver.hpp"
#include "sepset/learning/chain_scorer.hpp"
#include "sepset/learning/contexts/label_contexts.hpp"

namespace sepset {

// Turns the weights of ContextFeatures and observations into a chain to solve. Use one per thread.
class ContextScorer {
 public:
  // Keeps only the paths that `condition` allows. The contexts and weights must outlive it. Throws
  // unless they fit together.
  ContextScorer(const LabelContexts& contexts, std::span<const ChainWeights* const> weights,
                AllowedTransitions condition = {});

  // The solver, with that sequence loaded. `segments` are those of that sequence alone.
  [[nodiscard]] SparseChainSolver<float>& score(const Observations& observations,
                                                std::size_t sequence, const Observations& segments);

 private:
  void add_edge_scores(const BasicChain<float>& chain, std::span<float> scores) const;

  const LabelContexts* contexts_;
  AllowedTransitions condition_;
  bool has_edges_;
  std::vector<ChainScorer> scorers_;  // Of each table.
  std::vector<std::span<const float>> scores_;
  SparseChainSolver<float> solver_;
};

[[nodiscard]] bool fits(const LabelContexts& contexts,
                        std::span<const ChainWeights* const> weights);

}  // namespace sepset
