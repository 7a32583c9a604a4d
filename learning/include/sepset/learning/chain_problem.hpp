#pragma once

#include <limits>
#include <vector>

#include "sepset/graph/chain.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/learning/allowed_transitions.hpp"
#include "sepset/learning/mapped_problem.hpp"

namespace sepset {

// The right answers for a set of sequences.
struct Labelling {
  std::size_t num_labels = 0;
  std::vector<Label> labels;       // Of every position, one sequence after another.
  std::vector<double> importance;  // Of each sequence; empty if all are 1.

  // Some positions may be known only to have one of a set of labels; see with_label_sets().
  static constexpr std::uint32_t known = std::numeric_limits<std::uint32_t>::max();
  Ragged<Label> sets;                 // In rising order. `labels` has a member of each.
  std::vector<std::uint32_t> set_of;  // Of each position, or `known`; empty if all are known.

  [[nodiscard]] bool is_partial() const { return !set_of.empty(); }
  [[nodiscard]] bool is_known(std::size_t position) const {
    return set_of.empty() || set_of[position] == known;
  }
  [[nodiscard]] std::span<const Label> possible(std::size_t position) const {
    return is_known(position) ? std::span(&labels[position], 1) : sets[set_of[position]];
  }
  [[nodiscard]] double importance_of(std::size_t sequence) const {
    return importance.empty() ? 1 : importance[sequence];
  }
  // The label before each position, which at a sequence's start is AllowedTransitions::boundary.
  [[nodiscard]] std::vector<Label> previous_labels(std::span<const std::size_t> starts) const;
  // Throws unless it fits sequences that start at these positions, none of which is empty.
  void check(std::span<const std::size_t> starts, const AllowedTransitions& allowed = {}) const;
};

// The conditional likelihood of chains.
//
// An example's potentials are a row for each position, followed by the transition matrices: the
// map's shared weights if it has any, and otherwise one matrix for each position but the last.
// An example is a sequence or, with many labels, a batch of them that share the work on the matrix.
class ChainProblem final : public MappedProblem {
 public:
  // Sequence i covers the positions from starts[i] to starts[i + 1], and has at least one.
  ChainProblem(FeatureMap features, std::vector<std::size_t> starts, const Labelling& labelling,
               AllowedTransitions allowed = {});

  [[nodiscard]] std::size_t num_variables(std::size_t example) const override {
    return length(example);
  }
  [[nodiscard]] Change measure(std::size_t example, std::span<const float> marginals,
                               std::span<const float> change) const override;

 private:
  template <class Scalar>
  class ChainEvaluator;

  // Where an example begins.
  struct Example {
    std::size_t sequence;
    std::size_t position;
  };

  void form_examples(const Labelling& labelling);
  // Lists the potentials that these labels of the example's positions select.
  void list_selected(std::size_t example, const Label* labels,
                     std::vector<std::uint32_t>& selected) const;

  [[nodiscard]] std::size_t length(std::size_t example) const {
    return examples_[example + 1].position - examples_[example].position;
  }
  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override;
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override;

  std::vector<std::size_t> starts_;
  std::size_t num_labels_;
  AllowedTransitions allowed_;
  std::vector<Example> examples_;  // And one for the end.
};

}  // namespace sepset
