#include "training/log_linear_problem.hpp"

#include <algorithm>
#include <cmath>

#include "sepset/learning/adapted_problems.hpp"

namespace sepset {
namespace {

// A label is trained with a handicap of log(weight), which tagging does without. The model then
// gives it `weight` times the odds that the data do (Menon and others, 2021).
std::vector<double> handicaps(std::vector<double> class_weights, Problem::Rows rows) {
  if (!class_weights.empty()) class_weights.resize(rows.size, 1);
  for (double& weight : class_weights) weight = -std::log(weight);
  return class_weights;
}

}  // namespace

LogLinearProblem::LogLinearProblem(const TrainingPlan& plan, LabelledData data,
                                   const ThreadPool& pool)
    : made_(rules_of(plan.parts.structure.kind).make_problem(plan, data, pool)) {
  data.observations = {};
  if (plan.options.learns_from_mistakes()) start_.swap(made_.base);
  made_.problem = with_label_sets(std::move(made_.problem), data.labelling);
  Offsets offsets{made_.base, handicaps(plan.class_weights, made_.problem->rows())};
  made_.problem = with_offsets(std::move(made_.problem), std::move(offsets));
}

LearntWeights LogLinearProblem::model_weights(Buffer<double> fitted) const {
  std::ranges::transform(made_.base, fitted, fitted.begin(), std::plus());
  return made_.unpack(fitted);
}

}  // namespace sepset
