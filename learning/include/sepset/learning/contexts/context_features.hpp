#pragma once

#include <memory>
#include <vector>

#include "sepset/learning/attribute_features.hpp"
#include "sepset/learning/contexts/label_contexts.hpp"

namespace sepset {

struct ContextFeatureOptions {
  UnseenWeights unseen_weights = UnseenWeights::transitions;
  bool transitions = true;  // Whether pairs and triples of labels have weights of their own.
  double min_count = 0;     // As for AttributeFeatures.
  // A state attribute has weights for pairs and endings only if it occurs so often. A rare one
  // would add as much to the size of the model, and little to what its label's weight says.
  double least_uses = 0;
  // What it is multiplied by there. Below 1, those weights are held back more than the label's.
  float context_value = 1;
  // Empty, or tables as unpack() gives them, whose weights exist in any case. They have the same
  // pairs, and may lack the last labels and attributes.
  std::vector<const ChainWeights*> kept;
};

// The features of a second-order or semi-Markov chain: which weights exist, and where each stands
// in the optimiser's vector.
class ContextFeatures {
 public:
  // `segments` has a position for each row of ContextTable::segments, if there is that table.
  ContextFeatures(LabelContexts contexts, Observations observations, const Observations& segments,
                  const Labelling& labelling, const ContextFeatureOptions& options,
                  const ThreadPool& pool);

  // The number of weights, without the gaps that the optimiser's vector has.
  [[nodiscard]] std::size_t size() const { return size_; }

  // The options' kept weights, if any, as the optimiser's vector.
  [[nodiscard]] Buffer<double> take_kept() { return std::move(kept_); }

  // The conditional likelihood of the labels. It suits with_label_sets() and with_offsets(), and
  // can be taken once.
  [[nodiscard]] std::unique_ptr<Problem> take_problem() { return std::move(problem_); }

  // The weights of each table, whose columns are their labels. The first are a plain chain's, with
  // the edge attributes. The transitions among those of the pairs are the triples.
  [[nodiscard]] std::vector<ChainWeights> unpack(std::span<const double> weights) const;

 private:
  struct Part {
    AttributeFeatures features;
    std::size_t num_weights;
    float value;
  };

  std::shared_ptr<const LabelContexts> contexts_;
  std::vector<Part> parts_;  // One for each table, and one more if there are edge attributes.
  std::size_t size_ = 0;
  Buffer<double> kept_;
  std::unique_ptr<Problem> problem_;
};

}  // namespace sepset
