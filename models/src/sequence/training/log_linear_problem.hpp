#pragma once

#include "structures/structure_rules.hpp"

namespace sepset {

// What an optimiser solves to fit a CRF, a MEMM or a logistic regression.
class LogLinearProblem {
 public:
  LogLinearProblem(const TrainingPlan& plan, LabelledData data, const ThreadPool& pool);

  [[nodiscard]] const Problem& problem() const { return *made_.problem; }
  [[nodiscard]] std::size_t num_weights() const { return made_.num_weights; }
  [[nodiscard]] const Buffer<double>& start() const { return start_; }
  [[nodiscard]] FitResult minimise(const FitOptions& options, std::span<const double> from) const {
    return made_.minimise(problem(), options, from);
  }
  [[nodiscard]] GraphCounts count_graphs() const { return made_.count_graphs(); }
  // The optimiser's weights as the model's.
  [[nodiscard]] LearntWeights model_weights(Buffer<double> fitted) const;

 private:
  // The weights of the plan's base are what a penalty pulls toward, or without one the start. The
  // optimiser's weights are changes to `made_.base`. Both may be empty.
  StructureProblem made_;
  Buffer<double> start_;
};

}  // namespace sepset
