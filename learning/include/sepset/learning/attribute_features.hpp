#pragma once

#include <span>
#include <string_view>

#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/learning/attributes.hpp"
#include "sepset/learning/chain_problem.hpp"
#include "sepset/learning/chain_weights.hpp"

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
  [[nodiscard]] std::size_t size() const { return pattern_.labels.size(); }

  // For the observations that the features were made from. Local features need the
  // previous_labels().
  [[nodiscard]] FeatureMap compile(const Observations& observations, const ThreadPool& pool,
                                   std::span<const Label> previous = {}) const;

  // The optimiser's vector as rows.
  [[nodiscard]] ChainWeights unpack(std::span<const double> weights) const;
  // The reverse. Pairs that have no weight here are left out.
  [[nodiscard]] Buffer<double> pack(const ChainWeights& rows) const;

 private:
  class Compiler;

  // A dense row's weight for label j is at first + j; a sparse row's k-th is at first + k.
  struct Placement {
    std::uint32_t first;
    std::uint32_t entries : 31;  // 0 if dense.
    std::uint32_t dense : 1;
  };

  void find_pattern(const Observations& observations, const Labelling& labelling,
                    const AttributeFeatureOptions& options, Buffer<float>& uses);
  void place_rows(const Buffer<float>& uses);
  // Calls visit(label, place in the optimiser's vector) for each weight of a row.
  void for_each_weight(std::size_t row, auto visit) const {
    const Placement place = placements_[row];
    for (std::size_t first = pattern_.starts[row], k = first; k < pattern_.starts[row + 1]; ++k) {
      visit(pattern_.labels[k], place.first + (place.dense ? pattern_.labels[k] : k - first));
    }
  }

  ChainWeights pattern_;  // Without values.
  bool local_;
  Buffer<float> hints_;  // The curvature hint of each row's weights.
  Buffer<Placement> placements_;
  std::vector<Problem::Band> bands_;
};

}  // namespace sepset
