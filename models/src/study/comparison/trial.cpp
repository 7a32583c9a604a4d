#include "comparison/trial.hpp"

#include <cmath>

#include "sepset/learning/graph/training.hpp"
#include "sepset/models/sequence/tagger.hpp"
#include "stopwatch.hpp"

namespace sepset {
namespace {

// A label that training never saw has probability 0, which would make every log-loss infinite.
constexpr double least_probability = 1e-9;

// For each token of the test data; none if there is no column of words.
std::vector<bool> find_unknown_words(const Split& split) {
  std::vector<bool> is_unknown(split.test.num_tokens());
  if (words_of(split.training) == nullptr || words_of(split.test) == nullptr) return is_unknown;
  const Column& known = *words_of(split.training);
  const Column& words = *words_of(split.test);
  std::vector<bool> occurs(known.values.size());
  for (const auto id : known.ids) occurs[id] = true;
  for (std::size_t t = 0; t < words.ids.size(); ++t) {
    const auto id = known.values.find(words[t]);
    is_unknown[t] = id == StringTable::missing || !occurs[id];
  }
  return is_unknown;
}

void score_labels(const Split& split, Answers& answers) {
  const Corpus& test = split.test;
  const std::vector<bool> is_unknown = find_unknown_words(split);
  const SpanLabels span_labels(answers.labels.values);
  for (std::size_t s = 0; s < test.num_sequences(); ++s) {
    const std::size_t first = test.starts[s];
    const std::span gold(test.labels.ids.data() + first, test.starts[s + 1] - first);
    const std::span guess(answers.labels.ids.data() + first, gold.size());
    const auto add = [&](Measure measure, double earned, double possible) {
      answers[measure][s].earned += earned;
      answers[measure][s].possible += possible;
    };
    for (std::size_t t = 0; t < gold.size(); ++t) {
      add(Measure::accuracy, gold[t] == guess[t], 1);
      if (is_unknown[first + t]) add(Measure::unknown_accuracy, gold[t] == guess[t], 1);
    }
    add(Measure::sentence_accuracy, std::ranges::equal(gold, guess), 1);
    if (!span_labels.mark_spans()) continue;
    const std::vector<Span> wanted = span_labels.spans(gold);
    const std::vector<Span> found = span_labels.spans(guess);
    const auto correct = std::ranges::count_if(
        found, [&](const Span& span) { return std::ranges::binary_search(wanted, span); });
    add(Measure::precision, correct, found.size());
    add(Measure::recall, correct, wanted.size());
    add(Measure::f1, 2 * correct, wanted.size() + found.size());
  }
}

void score_probabilities(const SequenceModel& model, const Corpus& test,
                         const std::stop_token& stop, Answers& answers) {
  const Observations observations = model.observe(test);
  const std::vector<std::size_t> passages = model.passages(test);
  const std::size_t labels = model.labels().size();
  Tagger tagger(model, {.marginals = true});
  for (std::size_t p = 0; p + 1 < passages.size(); ++p) {
    throw_if_cancelled(stop);
    std::size_t s = passages[p];
    for (const Tagging& tagging : tagger.tag(test, observations, s, passages[p + 1])) {
      Share& loss = answers[Measure::log_loss][s];
      for (std::size_t t = 0; t < tagging.labels.size(); ++t) {
        const Label gold = model.labels().find(test.labels[test.starts[s] + t]);
        const double* const marginals = &tagging.marginals[t * labels];
        loss.earned -= std::log(std::max(gold < labels ? marginals[gold] : 0, least_probability));
        ++loss.possible;
        const double confidence = std::clamp(marginals[tagging.labels[t]], 0.0, 1 - 1e-12);
        ConfidenceBin& bin =
            answers.calibration[static_cast<std::size_t>(confidence * answers.calibration.size())];
        bin = {bin.tokens + 1, bin.correct + (tagging.labels[t] == gold),
               bin.confidence + confidence};
      }
      ++s;
    }
  }
}

}  // namespace

const Column* words_of(const Corpus& corpus) {
  const auto found = std::ranges::find_if_not(corpus.columns, &Column::empty);
  return found == corpus.columns.end() ? nullptr : &*found;
}

void Answers::prepare(const Corpus& test) {
  labels = {test.labels.values};
  for (Shares& each : shares) each.resize(test.num_sequences());
}

TrainResult train_on(Corpus part, const TrainOptions& options) {
  Column present;
  for (std::size_t t = 0; t < part.num_tokens(); ++t) present.push_back(part.labels[t]);
  part.labels = std::move(present);
  return train_model(std::move(part), options);
}

Trial run_trial(const Split& split, const TrainOptions& options) {
  const Stopwatch training;
  const TrainResult result = train_on(split.training, options);
  Trial trial{.training_tokens = split.training.num_tokens(),
              .training_seconds = training.seconds(),
              .weights = result.model.num_active(),
              .converged = result.summary.converged()};
  OutputFile nowhere("/dev/null");
  result.model.save(nowhere);
  trial.bytes = nowhere.size();

  const Stopwatch tagging;
  const Column predicted = predict(result.model, split.test, {}, 1).labels;
  trial.tagging_seconds = tagging.seconds();
  trial.answers.prepare(split.test);
  trial.answers.labels.append(predicted);
  score_labels(split, trial.answers);
  if (!options.learns_from_mistakes() && options.structure.loss != GraphLoss::max_margin)
    score_probabilities(result.model, split.test, options.fit.stop, trial.answers);
  return trial;
}

}  // namespace sepset
