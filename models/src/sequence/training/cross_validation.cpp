// Searches l2, and then l1. Each fold goes from the strongest penalty to the weakest, and starts
// each fit from the weights of the one before (Friedman, Hastie and Tibshirani, 2010).

#include "training/cross_validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "sepset/models/sequence/folds.hpp"
#include "training/held_out.hpp"
#include "training/log_linear_problem.hpp"

namespace sepset {
namespace {

constexpr std::array l2_values = {10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01};
constexpr std::array l1_values = {3.0, 1.0, 0.3, 0.1, 0.03, 0.0};
constexpr double search_tolerance = 1e-2;  // Held-out scores settle long before the objective.

// Labels and attributes keep their numbers, also those that the part lacks.
LabelledData part_of(const LabelledData& data, const SequenceFilter& is_taken) {
  const auto& [observations, labelling, corpus] = data;
  LabelledData part{.labelling = {.num_labels = labelling.num_labels, .sets = labelling.sets}};
  part.corpus = sepset::part_of(corpus, is_taken);
  for (const auto attributes : {&Observations::states, &Observations::edges}) {
    part.observations.*attributes =
        sepset::part_of(observations.*attributes, observations.starts, is_taken);
  }
  for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
    if (!is_taken(s)) continue;
    const std::size_t first = observations.starts[s];
    const std::size_t end = observations.starts[s + 1];
    for (std::size_t t = first; t < end; ++t) {
      part.labelling.labels.push_back(labelling.labels[t]);
      if (labelling.is_partial()) part.labelling.set_of.push_back(labelling.set_of[t]);
    }
    part.observations.starts.push_back(part.labelling.labels.size());
    part.labelling.importance.push_back(labelling.importance_of(s));
  }
  return part;
}

// Spans cannot be scored among unknown labels, so then only the known ones are.
Score score_of(const Column& predicted, const LabelledData& held_out) {
  const Labelling& gold = held_out.labelling;
  if (!gold.is_partial()) {
    const Tally tally = deciding_tally(
        evaluate({predicted.values, gold.labels}, predicted, held_out.observations.starts));
    return {2 * tally.correct, tally.gold + tally.predicted};
  }
  Score score;
  for (std::size_t t = 0; t < gold.labels.size(); ++t) {
    if (gold.possible(t).size() == gold.num_labels) continue;
    score.earned += std::ranges::binary_search(gold.possible(t), predicted.ids[t]) ? 2 : 0;
    score.possible += 2;
  }
  return score;
}

// On one thread, so that the choice does not depend on how many there are.
std::vector<Score> run_fold(const TrainingPlan& plan, const LabelledData& data, std::size_t fold,
                            std::span<const Penalty> path) {
  const FitOptions& given = plan.options.fit;
  const auto is_held_out = [&](std::size_t s) {
    return fold_of(s, data.observations.num_sequences(), plan.options.search.folds) == fold;
  };
  const ThreadPool pool(1);
  const LabelledData held_out = part_of(data, is_held_out);
  const LogLinearProblem problem(plan, part_of(data, std::not_fn(is_held_out)), pool);
  FitOptions options = given;
  options.tolerance = std::max(given.tolerance, search_tolerance);
  options.threads = 1;
  options.on_progress = nullptr;
  options.stop_early = nullptr;
  Buffer<double> weights = problem.start();
  std::vector<Score> scores;
  for (const Penalty& penalty : path) {
    options.l1 = penalty.l1;
    options.l2 = penalty.l2;
    weights = problem.minimise(options, weights).weights;
    const SequenceModel model = plan.model_with(problem.model_weights(weights));
    const Column predicted =
        predict_held_out(model, held_out.corpus, held_out.observations, pool, given.stop);
    scores.push_back(score_of(predicted, held_out));
  }
  return scores;
}

class Search {
 public:
  Search(const TrainingPlan& plan, const LabelledData& data, Checkpoint& checkpoint)
      : plan_(plan), data_(data), checkpoint_(checkpoint), search_(plan.options.search) {
    checkpoint.state.folds.resize((search_.l1 && search_.l2 ? 2 : 1) * search_.folds);
  }

  void try_path(std::span<const Penalty> path, const ThreadPool& pool,
                std::vector<PenaltyTrial>& trials) {
    const auto folds = std::span(checkpoint_.state.folds).subspan(done_, search_.folds);
    pool.for_each(folds.size(), [&](std::size_t fold) {
      auto scores = folds[fold].empty() ? run_fold(plan_, data_, fold, path) : folds[fold];
      const std::scoped_lock lock(mutex_);
      folds[fold] = std::move(scores);
      if (checkpoint_.is_due()) checkpoint_.save();
      ++done_;
      if (search_.on_fold) search_.on_fold(done_, checkpoint_.state.folds.size());
    });
    for (std::size_t k = 0; k < path.size(); ++k) {
      double earned = 0;
      double possible = 0;
      for (const std::vector<Score>& scores : folds) {
        earned += static_cast<double>(scores.at(k).earned);
        possible += static_cast<double>(scores.at(k).possible);
      }
      possible = std::max(possible, 1.0);
      const double score = earned / possible;
      trials.push_back({path[k], score, std::sqrt(score * (1 - score) / (possible / 2))});
    }
  }

 private:
  const TrainingPlan& plan_;
  const LabelledData& data_;
  Checkpoint& checkpoint_;
  const PenaltySearch& search_;
  std::mutex mutex_;
  std::size_t done_ = 0;
};

}  // namespace

Penalty best_of(const std::vector<PenaltyTrial>& trials) {
  const PenaltyTrial best = std::ranges::max(trials, {}, &PenaltyTrial::score);
  const auto rank = [&](const PenaltyTrial& trial) {
    return std::tuple(trial.score >= best.score - best.error / 2, trial.penalty.l1,
                      trial.penalty.l2);
  };
  return std::ranges::max(trials, {}, rank).penalty;
}

std::vector<PenaltyTrial> cross_validate(const TrainingPlan& plan, const LabelledData& data,
                                         Checkpoint& checkpoint, const ThreadPool& pool) {
  const PenaltySearch& wanted = plan.options.search;
  if (const std::size_t sequences = data.observations.num_sequences();
      wanted.folds < 2 || wanted.folds > sequences) {
    throw Error(fmt::format(
        "cross-validation has {} folds, but needs at least 2, and no more than the {} sequences.",
        wanted.folds, sequences));
  }
  Search search(plan, data, checkpoint);
  std::vector<PenaltyTrial> trials;
  std::vector<Penalty> path;
  if (wanted.l2) {
    for (const double l2 : l2_values) path.push_back({wanted.l1 ? 0 : plan.options.fit.l1, l2});
    search.try_path(path, pool, trials);
  }
  if (wanted.l1) {
    const double l2 = wanted.l2 ? best_of(trials).l2 : plan.options.fit.l2;
    path.clear();
    for (const double l1 : l1_values) {
      // The first path has tried an l1 of 0, and with no penalty at all there may be no optimum.
      if (l1 > 0 || (!wanted.l2 && l2 > 0)) path.push_back({l1, l2});
    }
    search.try_path(path, pool, trials);
  }
  return trials;
}

}  // namespace sepset
