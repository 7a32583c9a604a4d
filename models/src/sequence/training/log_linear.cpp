#include "training/log_linear.hpp"

#include <utility>

#include "model/pruning.hpp"
#include "training/cross_validation.hpp"
#include "training/held_out.hpp"
#include "training/log_linear_problem.hpp"

namespace sepset {
namespace {

// One fit, which goes on from the checkpoint, and looks at the dev data after each iteration.
class WatchedFit {
 public:
  WatchedFit(const TrainingPlan& plan, const LogLinearProblem& problem, Checkpoint& checkpoint,
             const ThreadPool& pool)
      : plan_(plan),
        options_(plan.options),
        problem_(problem),
        checkpoint_(checkpoint),
        pool_(pool),
        resumed_(checkpoint.state.iterations) {
    if (options_.dev != nullptr && (options_.on_dev || options_.patience > 0)) {
      dev_.emplace(*options_.dev, plan.parts.featurizer);
    }
  }

  FitResult run(Penalty penalty) {
    FitOptions options = options_.fit;
    options.l1 = penalty.l1;
    options.l2 = penalty.l2;
    if (resumed_ > 0)
      options.max_iterations = std::max(options.iteration_limit(), resumed_) - resumed_;
    options.on_progress = nullptr;
    options.stop_early = [this](const FitProgress& progress) { return after_iteration(progress); };
    Buffer<double>& saved = checkpoint_.state.weights;
    FitResult result =
        problem_.minimise(options, saved.empty() ? problem_.start() : std::exchange(saved, {}));
    result.iterations += resumed_;

    BestSoFar& best = checkpoint_.state.best;
    if (best.iteration == 0 || best.iteration == result.iterations) return result;
    result.weights = std::move(best.weights);
    result.objective =
        maximises_likelihood(result.algorithm)
            ? Objective<double>(problem_.problem(), penalty, pool_, options.stop)(result.weights)
            : best_mistakes_;
    result.gap.reset();
    result.stop_reason = StopReason::stopped_early;
    return result;
  }

 private:
  // True to stop.
  bool after_iteration(FitProgress progress) {
    progress.iteration += resumed_;
    if (options_.fit.on_progress) options_.fit.on_progress(progress);
    if (dev_ && has_run_out_of_patience(*dev_, progress)) return true;
    if (checkpoint_.is_due()) {
      checkpoint_.state.iterations = progress.iteration;
      checkpoint_.state.weights = progress.weights();
      checkpoint_.save();
    }
    return options_.fit.stop_early && options_.fit.stop_early(progress);
  }

  bool has_run_out_of_patience(const DevScorer& dev, const FitProgress& progress) {
    const SequenceModel model = plan_.model_with(problem_.model_weights(progress.weights()));
    const Evaluation scores = dev.score(model, pool_, options_.fit.stop);
    if (options_.on_dev) options_.on_dev(progress, scores);
    if (options_.patience == 0) return false;
    // A score of 0 is no peak: the first spans may take many iterations to appear.
    BestSoFar& best = checkpoint_.state.best;
    if (const double score = deciding_tally(scores).f1(); score > best.score || best.score == 0) {
      best = {progress.iteration, score, progress.weights()};
      best_mistakes_ = progress.objective;
    }
    return progress.iteration - best.iteration >= options_.patience;
  }

  const TrainingPlan& plan_;
  const TrainOptions& options_;
  const LogLinearProblem& problem_;
  Checkpoint& checkpoint_;
  const ThreadPool& pool_;
  std::size_t resumed_;       // Iterations.
  double best_mistakes_ = 0;  // The objective of the perceptron and its kin.
  std::optional<DevScorer> dev_;
};

}  // namespace

TrainResult train_log_linear(TrainingPlan plan, LabelledData data, const ThreadPool& pool) {
  Checkpoint checkpoint(plan, data);
  std::vector<PenaltyTrial> trials;
  if (plan.options.search.is_wanted()) trials = cross_validate(plan, data, checkpoint, pool);
  const Penalty penalty = trials.empty() ? plan.options.fit.penalty() : best_of(trials);

  const LogLinearProblem problem(plan, std::move(data), pool);
  release_free_memory();
  FitResult result = WatchedFit(plan, problem, checkpoint, pool).run(penalty);

  SequenceModel::Parts& parts = plan.parts;
  LearntWeights learnt = problem.model_weights(std::move(result.weights));
  parts.weights = std::move(learnt.chain);
  parts.groups = std::move(learnt.groups);
  parts.training.weights = problem.num_weights();
  parts.training.l1 = penalty.l1;
  parts.training.l2 = penalty.l2;
  parts.training.objective = result.objective;
  prune_attributes(parts);
  return {SequenceModel(std::move(parts)),
          static_cast<const FitSummary&>(result),
          std::move(trials),
          checkpoint.state.best.iteration,
          std::nullopt,
          problem.count_graphs()};
}

}  // namespace sepset
