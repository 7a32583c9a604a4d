#pragma once

#include <span>
#include <string_view>

#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/learning/attributes.hpp"
#include "sepset/learning/chain_problem.hpp"
#include "sepset/learning/chain_weights.hpp"
#include "sepset/learning/row_placement.hpp"

namespace sepset {

// Which pairs get a weight although training never shows them.
enum class UnseenWeights {
  none,         // As CRFsuite by default.
  transitions,  // Every pair of labels.
  all,          // Also every label with every attribute, as CRF++.
};

[[nodiscard]] std::string_view name_of(UnseenWeights unseen);

struct AttributeFeatureOptions {
  UnseenWeights unseen_weights = UnseenWeights::transitions;
  bool transitions = true;  // Whether pairs of labels have weights of their own.
  bool local = false;       // For a SoftmaxProblem, in which the label before a position is given.
  // A pair gets a weight only if it is seen so often, counting each sequence by its importance.
  // Under UnseenWeights::all, that is asked of the attribute alone.
  double min_count = 0;
  const ChainWeights* kept = nullptr;  // Its pairs get a weight in any case. It has the same rows.
};

// The features of a chain model over attributes: which weights exist, and where each stands in the
// optimiser's vector.
class AttributeFeatures {
 public:
  AttributeFeatures(const Observations& observations, const Labelling& labelling,
                    const AttributeFeatureOptions& options = {});

  // The number of weights, without the gaps that the optimiser's vector has.
  [[nodiscard]] std::size_t size() const { return placement_.size(); }

  // For the observations that the features were made from. Local features need the
  // previous_labels().
  [[nodiscard]] FeatureMap compile(const Observations& observations, const ThreadPool& pool,
                                   std::span<const Label> previous = {}) const;

  // The optimiser's vector as rows.
  [[nodiscard]] ChainWeights unpack(std::span<const double> weights) const;
  // The reverse. Pairs that have no weight here are left out.
  [[nodiscard]] Buffer<double> pack(const ChainWeights& rows) const;

 private:
  ChainWeights shape_;  // Without rows.
  bool local_;
  RowPlacement placement_;
};

}  // namespace sepset
