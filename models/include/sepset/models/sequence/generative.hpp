#pragma once

#include <span>
#include <vector>

#include "sepset/learning/allowed_transitions.hpp"
#include "sepset/learning/chain_weights.hpp"
#include "sepset/models/sequence/featurizer.hpp"

namespace sepset {

// What an HMM or naive Bayes keeps beside its ChainWeights, which are counts too.
struct LabelCounts {
  double smoothing = 0;       // Is added to every count; 0 gives maximum likelihood.
  std::vector<double> all;    // Of each label.
  std::vector<double> first;  // Of each label, at the start of a sequence.
};

// The probabilities that follow from the counts. A label comes after the one before, if the
// template has transitions, and then emits its token:
//
// - Template lines that begin with `Ubackoff` describe one word, from the vaguest description to
//   the word itself. Each is the mean of a Dirichlet prior for the next:
//     p_k(y) = (count(a_k, y) + strength p_k-1(y)) / (count(a_k) + strength),  p_0(y) = p(y).
//   By Bayes' rule p(word | y) is the last of these over p(y), times what all labels share. An
//   unknown word so rests on its ending and shape, as in TnT (Brants, 2000).
// - All other attributes are drawn independently from one distribution for each label:
//     p(a | y) = (count(a, y) + smoothing) / (count(y) + smoothing * attributes).
//
// Attributes that training never saw say nothing.
class GenerativeModel {
 public:
  static constexpr std::string_view backoff_prefix = "Ubackoff";

  GenerativeModel(const ChainWeights& counts, const LabelCounts& labels,
                  const AttributeDictionary& attributes, bool has_transitions,
                  const AllowedTransitions& allowed);

  // log p(y | the label before), and log p(a | y) less that of an attribute never seen with y.
  [[nodiscard]] const ChainWeights& weights() const { return weights_; }
  // The topology, less the transitions of probability 0.
  [[nodiscard]] const AllowedTransitions& allowed() const { return allowed_; }

  // Adds to a token's row of scores all that weights() leave out. The counts are those that it was
  // made from. `scratch` has room for a row.
  void complete_scores(const ChainWeights& counts, const Attributes& attributes, std::size_t token,
                       bool is_first, float* scores, double* scratch) const;

  // log p(input, labels) of the data that were counted. `words` has one token of each word.
  struct Word {
    std::size_t attribute;
    std::size_t token;
  };
  [[nodiscard]] double log_likelihood(const ChainWeights& counts, const LabelCounts& labels,
                                      const Attributes& attributes,
                                      std::span<const Word> words) const;

 private:
  enum class Role : std::uint8_t { unknown, independent, backoff };

  void estimate_transitions(const ChainWeights& counts, const AllowedTransitions& topology);
  void estimate_emissions(const ChainWeights& counts, const std::vector<bool>& is_backoff);
  void add_word(const ChainWeights& counts, const Attributes& attributes, std::size_t token,
                float* scores, double* scratch) const;
  static void forbid_unseen(const ChainWeights& counts, std::size_t row, float* scores);

  double smoothing_;
  bool has_transitions_;
  ChainWeights weights_;
  AllowedTransitions allowed_;
  std::vector<Role> roles_;            // Of each attribute.
  std::vector<double> totals_;         // count(a)
  std::vector<double> inverse_prior_;  // 1 / p(y), or 0 if that is 0.
  std::vector<float> log_prior_;
  std::vector<float> log_first_;   // log p(y), at the start of a sequence.
  std::vector<float> log_unseen_;  // log p(a | y), for an attribute never seen with y.
};

// Whether each attribute comes from a `Ubackoff` line.
[[nodiscard]] std::vector<bool> backoff_attributes(const AttributeDictionary& dictionary);

}  // namespace sepset
