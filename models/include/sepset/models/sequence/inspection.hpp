#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sepset/models/sequence/tagger.hpp"

namespace sepset {

// A weight of a model, or a count of a generative one. The labels are views into the model.
struct Weight {
  std::optional<std::string> attribute;      // None for a plain transition.
  std::optional<std::string_view> previous;  // None for a state feature.
  std::string_view label;
  double value = 0;
  std::string_view group;  // The name of its WeightGroup, if it is in one.
};

// Calls visit for every weight that is not 0: the transitions, then state and edge features,
// and then the same of each group.
void for_each_weight(const SequenceModel& model, const std::function<void(const Weight&)>& visit);

// Each is in order of falling size, whatever the sign.
struct StrongestWeights {
  std::vector<Weight> transitions;
  std::vector<Weight> states;
  std::vector<Weight> edges;
  std::vector<std::vector<Weight>> groups;  // For each of the model's.
};
[[nodiscard]] StrongestWeights strongest_weights(const SequenceModel& model, std::size_t count,
                                                 std::optional<std::string_view> label = {});

// Why a token got its label, and not the likeliest other one.
struct Explanation {
  // What a feature adds to the score of each label, with the neighbours' labels as tagged.
  struct Reason {
    std::string feature;
    double for_label = 0;
    double for_rival = 0;
  };

  std::string_view label;
  double probability = 0;
  std::string_view rival;  // The label itself if the model has no other.
  double rival_probability = 0;
  std::vector<Reason> reasons;  // In order of falling difference, whatever the sign.
};

// One for each token of that sequence.
[[nodiscard]] std::vector<Explanation> explain(const SequenceModel& model, const Corpus& corpus,
                                               std::size_t sequence,
                                               const TagOptions& options = {});

}  // namespace sepset
