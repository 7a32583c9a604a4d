// Each contender on each fold is one job on one thread, so that their times compare.

#include "comparison/contest.hpp"

#include <numeric>

#include "jobs.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/models/sequence/folds.hpp"
#include "stopwatch.hpp"

namespace sepset {
namespace {

// Each half of the data lies within the whole, and the quarter within that. Runs of sequences stay
// together.
Corpus halved(const Corpus& corpus, std::size_t times, std::uint64_t seed) {
  const std::size_t sequences = corpus.num_sequences();
  const std::size_t runs = std::min<std::size_t>(sequences, 1024);
  std::vector<std::size_t> ranks(runs);
  std::iota(ranks.begin(), ranks.end(), 0);
  Random(seed).shuffle(std::span(ranks));
  const std::size_t kept = std::max<std::size_t>(runs >> times, 1);
  return part_of(corpus, [&](std::size_t s) { return ranks[s * runs / sequences] < kept; });
}

Outcome run_job(const Split& split, const Contender& contender, std::size_t curve_points,
                const StudyRun& run) {
  TrainOptions options = contender.options;
  options.fit.threads = 1;
  options.fit.seed = run.seed;
  options.fit.stop = run.stop;
  Outcome outcome;
  try {
    if (contender.tuned) {
      const Stopwatch tuning;
      tune(split.training, options);
      outcome.tuning_seconds = tuning.seconds();
    }
    if (const auto [name, value] = regulariser_of(options); value != nullptr) {
      outcome.regulariser = name;
      outcome.regularisation = *value;
    }
    outcome.sizes.push_back(run_trial(split, options));
    for (std::size_t times = 1; times <= curve_points; ++times)
      outcome.sizes.push_back(
          run_trial({halved(split.training, times, run.seed), split.test}, options));
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    outcome.error = error.what();
  }
  return outcome;
}

// Puts the folds' answers back in the order of the corpus. Costs are those of a fold, on average.
Trial joined(const Corpus& corpus, std::span<const Outcome> folds, std::size_t size) {
  Trial whole{.converged = true};
  whole.answers.prepare(corpus);
  std::vector<std::size_t> sentences(folds.size());
  std::vector<std::size_t> tokens(folds.size());
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    const std::size_t fold = fold_of(s, corpus.num_sequences(), folds.size());
    const Answers& answers = folds[fold].sizes[size].answers;
    for (std::size_t m = 0; m < num_measures; ++m)
      whole.answers.shares[m][s] = answers.shares[m][sentences[fold]];
    ++sentences[fold];
    for (std::size_t t = corpus.starts[s]; t < corpus.starts[s + 1]; ++t)
      whole.answers.labels.push_back(answers.labels[tokens[fold]++]);
  }
  const auto average = [&]<class T>(T Trial::* cost) {
    for (const Outcome& fold : folds) whole.*cost += fold.sizes[size].*cost;
    whole.*cost /= static_cast<T>(folds.size());
  };
  for (const auto cost : {&Trial::training_tokens, &Trial::weights, &Trial::bytes}) average(cost);
  average(&Trial::training_seconds);
  for (const Outcome& fold : folds) {
    const Trial& trial = fold.sizes[size];
    whole.tagging_seconds += trial.tagging_seconds;
    whole.converged &= trial.converged;
    std::ranges::transform(whole.answers.calibration, trial.answers.calibration,
                           whole.answers.calibration.begin(), [](ConfidenceBin a, ConfidenceBin b) {
                             return ConfidenceBin{a.tokens + b.tokens, a.correct + b.correct,
                                                  a.confidence + b.confidence};
                           });
  }
  return whole;
}

Outcome joined(const Corpus& corpus, std::span<const Outcome> folds) {
  Outcome whole{.regulariser = folds[0].regulariser};
  std::vector<double> choices;
  for (const Outcome& fold : folds) {
    if (!fold.error.empty()) return {.error = fold.error};
    choices.push_back(fold.regularisation);
    whole.tuning_seconds += fold.tuning_seconds / static_cast<double>(folds.size());
  }
  std::ranges::sort(choices);
  whole.regularisation = choices[choices.size() / 2];
  for (std::size_t size = 0; size < folds[0].sizes.size(); ++size)
    whole.sizes.push_back(joined(corpus, folds, size));
  return whole;
}

// Rough, for the order of the jobs and the time left.
double cost_of(const Contender& contender) {
  const TrainOptions& options = contender.options;
  if (is_generative(options.model)) return 1;
  return options.model != ModelKind::crf ? 4 : options.structure.kind == Structure::chain ? 6 : 20;
}

}  // namespace

std::vector<Outcome> hold_contest(std::span<const ContestData> data,
                                  const ComparisonOptions& options, const StudyRun& run) {
  const std::size_t folds = data[0].test != nullptr ? 1 : options.folds;
  std::vector<Outcome> jobs(data.size() * folds);
  std::vector<double> costs;
  for (const Contender& contender : options.contenders)
    costs.insert(costs.end(), folds, cost_of(contender));
  run_jobs(costs, run, [&](std::size_t job) {
    const Contender& contender = options.contenders[job / folds];
    const Corpus* const training = data[job / folds].training;
    const Corpus* const test = data[job / folds].test;
    const auto is_held_out = [&, sequences = training->num_sequences()](std::size_t s) {
      return fold_of(s, sequences, folds) == job % folds;
    };
    jobs[job] = test != nullptr ? run_job({*training, *test}, contender, options.curve_points, run)
                                : run_job({part_of(*training, std::not_fn(is_held_out)),
                                           part_of(*training, is_held_out)},
                                          contender, options.curve_points, run);
    return contender.name;
  });

  if (folds == 1) return jobs;
  std::vector<Outcome> outcomes;
  outcomes.reserve(data.size());
  for (std::size_t c = 0; c < data.size(); ++c)
    outcomes.push_back(joined(*data[c].training, std::span(jobs).subspan(c * folds, folds)));
  return outcomes;
}

}  // namespace sepset
