#pragma once

#include "training/training_data.hpp"

namespace sepset {

// What an optimiser solves to fit a CRF, a MEMM or a logistic regression.
class LogLinearProblem {
 public:
  LogLinearProblem(const TrainingPlan& plan, LabelledData data, const ThreadPool& pool);

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] std::size_t num_weights() const { return features_.size(); }
  [[nodiscard]] const Buffer<double>& start() const { return start_; }
  // The optimiser's weights as the model's.
  [[nodiscard]] ChainWeights model_weights(Buffer<double> fitted) const;

 private:
  AttributeFeatures features_;
  // The weights of the plan's base are what a penalty pulls toward, or without one the start. The
  // optimiser's weights are changes to `base_`. Both may be empty.
  Buffer<double> base_;
  Buffer<double> start_;
  std::unique_ptr<Problem> problem_;
};

}  // namespace sepset
