#include <fmt/format.h>

#include <list>

#include "comparison/contest.hpp"
#include "read_settings.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/models/sequence/label_sets.hpp"

namespace sepset {
namespace {

void check(const ComparisonOptions& options) {
  if (options.contenders.empty()) throw Error("there are no models to compare.");
  if (options.resamples < 100 || options.resamples > 1'000'000)
    throw Error(
        fmt::format("the resamples must be from 100 to 1000000, not {}.", options.resamples));
  if (options.curve_points > 10)
    throw Error(fmt::format("a learning curve halves the data up to 10 times, not {}.",
                            options.curve_points));
  for (const Contender& contender : options.contenders) {
    if (std::ranges::count(options.contenders, contender.name, &Contender::name) > 1)
      throw Error(fmt::format("two models are named {}.", in_quotes(contender.name)));
    contender.options.check();
  }
}

void check(const ContestData& data, std::size_t folds) {
  for (const Corpus* corpus : {data.training, &data.scored()}) {
    if (corpus->labels.empty()) throw Error("a comparison needs labelled tokens.");
    require_known_labels(corpus->labels.values, "a comparison");
  }
  if (const std::size_t sequences = data.training->num_sequences();
      data.test == nullptr && (folds < 2 || folds > sequences)) {
    throw Error(fmt::format(
        "cross-validation has {} folds, but needs at least 2, and no more than the {} sequences.",
        folds, sequences));
  }
  const StringTable& known = data.training->labels.values;
  const Column& gold = data.scored().labels;
  const auto shared = std::ranges::count_if(
      gold.ids, [&](auto id) { return known.find(gold.values[id]) != StringTable::missing; });
  if (20 * shared >= std::ssize(gold.ids)) return;
  throw Error(
      fmt::format("the test labels, such as {}, have next to none in common with the training "
                  "labels, such as {}.",
                  in_quotes(gold[0]), in_quotes(known[0])));
}

Report compare(std::span<const ContestData> data, const ComparisonOptions& options,
               const StudyRun& run) {
  check(data[0], options.folds);
  const std::vector<Outcome> outcomes = hold_contest(data, options, run);
  if (std::ranges::none_of(outcomes, &std::string::empty, &Outcome::error))
    throw Error(outcomes[0].error);
  Report report = describe_contest(data[0].scored(), outcomes, options, run);
  report.title = "Comparison of models";
  report.settings = {{"training_sentences", data[0].training->num_sequences()},
                     {"test_sentences", data[0].scored().num_sequences()},
                     {"resamples", options.resamples},
                     {"seed", run.seed}};
  if (data[0].test == nullptr) report.settings.set("folds", options.folds);
  return report;
}

// Reads the files once for each distinct need.
class Readings {
 public:
  Readings(std::filesystem::path training, std::optional<std::filesystem::path> test,
           ReadOptions options)
      : training_(std::move(training)), test_(std::move(test)), options_(std::move(options)) {}

  ContestData data_for(const TrainOptions& options) {
    const CorpusNeeds needs = options.needs();
    const auto key = [](const CorpusNeeds& n) {
      return std::tie(n.columns, n.heads, n.second_label);
    };
    auto reading = std::ranges::find_if(
        readings_, [&](const Reading& r) { return key(r.needs) == key(needs); });
    if (reading == readings_.end()) {
      reading = readings_.insert(reading, {needs});
      reading->training = read(training_, needs);
      CorpusNeeds test_needs = needs;
      test_needs.trained_on = reading->training.layout;
      test_needs.columns.emplace();
      for (std::size_t c = 0; c < reading->training.columns.size(); ++c) {
        if (!reading->training.columns[c].empty()) test_needs.columns->push_back(c);
      }
      if (test_) reading->test = read(*test_, test_needs);
    }
    return {&reading->training, test_ ? &reading->test : nullptr};
  }

 private:
  struct Reading {
    CorpusNeeds needs;
    Corpus training;
    Corpus test;
  };

  Corpus read(const std::filesystem::path& path, const CorpusNeeds& needs) {
    if (readings_.size() > 1 && !is_regular_file(path))
      throw InputError(path.string(), 0,
                       "these models read different columns, so a pipe will not do.");
    Corpus corpus = read_corpus(path, options_, needs);
    if (corpus.num_tokens() == 0) throw InputError(path.string(), 0, "the file has no tokens.");
    if (options_.label_column.empty()) require_plausible_labels(corpus, path.string());
    return corpus;
  }

  std::filesystem::path training_;
  std::optional<std::filesystem::path> test_;
  ReadOptions options_;
  std::list<Reading> readings_;
};

}  // namespace

std::vector<Contender> five_models(const TrainOptions& shared) {
  std::vector<Contender> contenders;
  for (const ModelKind kind : {ModelKind::naive_bayes, ModelKind::logistic, ModelKind::hmm,
                               ModelKind::memm, ModelKind::crf}) {
    contenders.push_back({std::string(name_of(kind)), shared});
    contenders.back().options.model = kind;
    if (!is_chain(kind)) contenders.back().options.topology.reset();
  }
  return contenders;
}

Report compare_models(const Corpus& training, const Corpus* test, const ComparisonOptions& options,
                      const StudyRun& run) {
  check(options);
  return compare(std::vector(options.contenders.size(), ContestData{&training, test}), options,
                 run);
}

Report compare_models(const std::filesystem::path& training,
                      const std::optional<std::filesystem::path>& test, const ReadOptions& read,
                      const ComparisonOptions& options, const StudyRun& run) {
  check(options);
  Readings readings(training, test, read);
  std::vector<ContestData> data;
  for (const Contender& contender : options.contenders) {
    try {
      data.push_back(readings.data_for(contender.options));
    } catch (const InputError& error) {
      if (data.empty()) throw;
      throw Error(fmt::format("for {}: {}", contender.name, error.what()));
    }
  }
  Report report = compare(data, options, run);
  const std::string name = training.filename().string();
  report.title =
      test ? fmt::format("Models trained on {} and tested on {}", name, test->filename().string())
           : fmt::format("Models cross-validated on {}", name);
  report.settings.set("training", training.string());
  if (test) report.settings.set("test", test->string());
  report.settings.update(settings_of(read));
  return report;
}

}  // namespace sepset
