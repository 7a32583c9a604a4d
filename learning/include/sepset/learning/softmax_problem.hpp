#pragma once

#include "sepset/learning/allowed_transitions.hpp"
#include "sepset/learning/chain_problem.hpp"
#include "sepset/learning/mapped_problem.hpp"

namespace sepset {

// The likelihood of labels that are normalised one position at a time, each over the labels that
// may follow the right one before it.
//
// An example's potentials are a row for each position. As positions do not depend on each other,
// a long sequence is cut into several examples.
class SoftmaxProblem final : public MappedProblem {
 public:
  // The map has an example for each sequence, with its entries in order of position.
  SoftmaxProblem(FeatureMap features, std::span<const std::size_t> starts,
                 const Labelling& labelling, AllowedTransitions allowed = {});

 private:
  template <class Scalar>
  class SoftmaxEvaluator;

  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override;
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override;

  AllowedTransitions allowed_;
  std::vector<Label> previous_;  // Of each position; empty if all transitions are allowed.
};

}  // namespace sepset
