#include "training/log_linear_problem.hpp"

#include <algorithm>
#include <cmath>

#include "sepset/learning/adapted_problems.hpp"
#include "sepset/learning/softmax_problem.hpp"

namespace sepset {
namespace {

// The CRF is normalised per sequence. The MEMM is normalised per token, given the right label
// before it, and so is logistic regression, which has no transitions.
std::unique_ptr<Problem> make_problem(const SequenceModel::Parts& parts,
                                      const AttributeFeatures& features,
                                      const Observations& observations, const Labelling& labelling,
                                      const ThreadPool& pool) {
  const std::vector<std::size_t>& starts = observations.starts;
  if (parts.kind == ModelKind::crf) {
    return std::make_unique<ChainProblem>(features.compile(observations, pool), starts, labelling,
                                          parts.allowed);
  }
  return std::make_unique<SoftmaxProblem>(
      features.compile(observations, pool, labelling.previous_labels(starts)), starts, labelling,
      parts.allowed);
}

// A label is trained with a handicap of log(weight), which tagging does without. The model then
// gives it `weight` times the odds that the data do (Menon and others, 2021).
std::vector<double> handicaps(std::vector<double> class_weights) {
  for (double& weight : class_weights) weight = -std::log(weight);
  return class_weights;
}

}  // namespace

LogLinearProblem::LogLinearProblem(const TrainingPlan& plan, LabelledData data,
                                   const ThreadPool& pool)
    : features_(data.observations, data.labelling,
                {plan.options.unseen_weights, plan.parts.has_transitions(),
                 plan.parts.kind != ModelKind::crf, plan.options.min_count,
                 plan.base ? &*plan.base : nullptr}),
      base_(plan.base ? features_.pack(*plan.base) : Buffer<double>()),
      problem_(make_problem(plan.parts, features_, data.observations, data.labelling, pool)) {
  data.observations = {};
  if (!maximises_likelihood(plan.options.fit.algorithm)) start_.swap(base_);
  problem_ = with_label_sets(std::move(problem_), data.labelling);
  problem_ = with_offsets(std::move(problem_), {base_, handicaps(plan.class_weights)});
}

ChainWeights LogLinearProblem::model_weights(Buffer<double> fitted) const {
  std::ranges::transform(base_, fitted, fitted.begin(), std::plus());
  return features_.unpack(fitted);
}

}  // namespace sepset
