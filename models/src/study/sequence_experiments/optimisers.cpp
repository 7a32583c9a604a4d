#include <fmt/format.h>

#include <algorithm>

#include "jobs.hpp"
#include "read_settings.hpp"
#include "sepset/learning/adapted_problems.hpp"
#include "sepset/models/sequence/label_sets.hpp"
#include "sepset/models/study/sequence_experiments.hpp"
#include "sepset/models/study/summary.hpp"
#include "sequence_experiments/symbol_models.hpp"
#include "stopwatch.hpp"

namespace sepset {
namespace {

// On sequences of one length, IIS would be GIS.
Corpus generate(std::uint64_t seed) {
  const MixedOrderSource source(10, 26, seed_of(seed, 0));
  Corpus corpus;
  for (const std::size_t length : {5, 10, 20, 40, 80})
    corpus.append(source.sample(0.5, 8000 / length, length, seed_of(seed, length)));
  return corpus;
}

std::unique_ptr<Problem> make_problem(const OptimisersOptions& options, const StudyRun& run,
                                      const ThreadPool& pool) {
  std::optional<FeatureTemplate> rules;
  if (!options.template_file.empty()) rules = FeatureTemplate::load(options.template_file);
  if (options.data.empty() && !rules) {
    rules = FeatureTemplate::parse(
        "U0:%x[-1,0]\nU1:%x[0,0]\nU2:%x[1,0]\nU3:%x[-1,0]/%x[0,0]\nU4:%x[0,0]/%x[1,0]\n"
        "U5:%x[-1,0]/%x[0,0]/%x[1,0]\nB\n");
  }
  const Corpus corpus = options.data.empty()
                            ? generate(run.seed)
                            : read_corpus(options.data, options.read, needs_of(rules));
  require_known_labels(corpus.labels.values, "this experiment");
  StringTable labels;
  const Labelling labelling = number_labels(corpus, labels);
  labelling.check(corpus.starts);
  Featurizer featurizer(template_for(corpus, rules));
  const Observations observations = featurizer.learn(corpus, pool);
  const AttributeFeatures features(observations, labelling,
                                   {.transitions = featurizer.feature_template.has_transitions()});
  return std::make_unique<ChainProblem>(features.compile(observations, pool), observations.starts,
                                        labelling);
}

// The optimisers run one after another, so that each has the memory's bandwidth to itself.
class Race {
 public:
  Race(const OptimisersOptions& options, const StudyRun& run)
      : options_(options),
        settings_{
            .l1 = options.l1, .l2 = options.l2, .threads = 1, .seed = run.seed, .stop = run.stop},
        pool_(run.threads),
        problem_(with_visit_count(make_problem(options, run, pool_), visits_)),
        objective_(*problem_, settings_.penalty(), pool_, run.stop) {}

  double optimum() {
    FitOptions settings = settings_;
    settings.tolerance = options_.tolerance / 1000;
    settings.threads = pool_.size();
    return fit(*problem_, settings).objective;
  }

  // Methods that step after each example report an objective summed while the weights moved. So it
  // is computed anew, at iterations ever further apart, with the clock and the count stopped.
  std::vector<Record> trace(Algorithm algorithm) {
    std::vector<Record> rows;
    const Stopwatch clock;
    double stopped = 0;
    visits_ = 0;
    const auto record = [&](std::size_t iteration, const std::function<Buffer<double>()>& weights) {
      const double now = clock.seconds();
      const std::size_t visits = visits_;
      rows.push_back({{"algorithm", name_of(algorithm)},
                      {"iteration", iteration},
                      {"passes", 1.0 * visits / problem_->num_examples()},
                      {"seconds", now - stopped},
                      {"objective", objective_(weights())}});
      visits_ = visits;
      stopped += clock.seconds() - now;
    };
    FitOptions settings = settings_;
    settings.algorithm = algorithm;
    settings.tolerance = options_.tolerance;
    std::size_t next = 1;
    settings.stop_early = [&](const FitProgress& progress) {
      if (progress.iteration >= next) {
        record(progress.iteration, progress.weights);
        next = progress.iteration + 1 + progress.iteration / 6;
      }
      return clock.seconds() - stopped > options_.time_limit;
    };
    try {
      FitResult result = fit(*problem_, settings);
      if (!rows.empty() && rows.back()["iteration"] == Value(result.iterations)) rows.pop_back();
      record(result.iterations, [&] { return std::move(result.weights); });
      rows.back().set("ended", result.stop_reason == StopReason::stopped_early
                                   ? "out of time"
                                   : name_of(result.stop_reason));
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      rows.push_back({{"algorithm", name_of(algorithm)}, {"ended", error.what()}});
    }
    return rows;
  }

 private:
  const OptimisersOptions& options_;
  FitOptions settings_;
  ThreadPool pool_;
  std::atomic<std::size_t> visits_ = 0;
  std::unique_ptr<Problem> problem_;
  Objective<double> objective_;
};

// For each optimiser, where it ended, and when it first came within `near`.
std::vector<Record> standings(const std::vector<Record>& rows, double near) {
  std::vector<Record> ends;
  Record arrival;
  for (const Record& row : rows) {
    if (arrival.empty() && row["distance"].number() <= near)
      arrival = {{"near_passes", row["passes"]}, {"near_seconds", row["seconds"]}};
    if (!row["ended"].is_missing()) ends.emplace_back(row).update(std::exchange(arrival, {}));
  }
  return ends;
}

}  // namespace

Report optimisers_experiment(const OptimisersOptions& options, const StudyRun& run) {
  require_range("the number of algorithms", options.algorithms.size(), 1, 20);
  require_range("the sum of l1 and l2", options.l1 + options.l2, 1e-6, 1e6);
  require_range("the tolerance", options.tolerance, 1e-10, 1);
  require_range("the time limit", options.time_limit, 1e-3, 1e6);
  for (const Algorithm algorithm : options.algorithms) {
    if (!maximises_likelihood(algorithm))
      throw Error(fmt::format("{} learns from mistakes, and has no optimum to come near.",
                              name_of(algorithm)));
  }
  Race race(options, run);
  Report report{.title = "Optimisers on the way to the optimum"};
  double optimum = race.optimum();
  for (std::size_t k = 0; k < options.algorithms.size(); ++k) {
    if (run.on_progress)
      run.on_progress((k + 1.0) / (options.algorithms.size() + 1), name_of(options.algorithms[k]));
    std::ranges::move(race.trace(options.algorithms[k]), std::back_inserter(report.rows));
  }
  for (const Record& row : report.rows) optimum = std::min(optimum, row["objective"].number());
  for (Record& row : report.rows)
    row.set("distance", (row["objective"].number() - optimum) / std::max(optimum, 1.0));

  report.settings = {{"data", options.data.empty() ? "generated" : options.data.string()},

                     {"l1", options.l1},
                     {"l2", options.l2},
                     {"tolerance", options.tolerance},
                     {"time_limit", options.time_limit},
                     {"optimum", optimum},
                     {"seed", run.seed}};
  if (!options.template_file.empty())
    report.settings.set("template", options.template_file.string());
  report.settings.update(settings_of(options.read));
  constexpr double near = 1e-3;
  const std::vector<Record> ends = standings(report.rows, near);
  const Axis distance{"Objective above the optimum, relatively", true, options.tolerance / 10};
  report.parts = {
      Paragraph{
          "Each fits the same chain CRF from zero weights, on one thread. Iterative scaling is "
          "over-relaxed and has momentum, so it is much faster than in the textbooks."},
      Chart{"By time",
            "One run each.",
            {"Seconds", true},
            distance,
            series_of(report.rows, "algorithm", "seconds", "distance")},
      Chart{"By passes",
            "A pass is one run of inference on every sequence, in line searches too.",
            {"Passes over the data", true},
            distance,
            series_of(report.rows, "algorithm", "passes", "distance")},
      ResultTable{"Standings",
                  "",
                  {{"algorithm", "Algorithm"},
                   {"near_passes", "Passes to 0.1 %", NumberStyle::plain, -1},
                   {"near_seconds", "Time to 0.1 %", NumberStyle::seconds, -1},
                   {"passes", "All passes"},
                   {"seconds", "All time", NumberStyle::seconds},
                   {"distance", "Last distance"},
                   {"ended", "Ended"}},
                  ends}};
  const auto time_of = [](const Record& row) {
    return row["near_seconds"].is_missing() ? HUGE_VAL : row["near_seconds"].number();
  };
  const Record& first = *std::ranges::min_element(ends, {}, time_of);
  report.findings = {
      time_of(first) == HUGE_VAL
          ? "None came within 0.1 % of the optimum in time."
          : fmt::format(
                "{} is the first within 0.1 % of the optimum, after {:.0f} passes and {:.2g} s.",
                first["algorithm"].text(), first["near_passes"].number(), time_of(first))};
  return report;
}

}  // namespace sepset
