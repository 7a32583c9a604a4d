#include "sequence_experiments/symbol_models.hpp"

#include <algorithm>
#include <numeric>

#include "sepset/learning/hmm/sampler.hpp"

namespace sepset {
namespace {

std::vector<std::vector<double>> sparse_rows(std::size_t rows, std::size_t size,
                                             std::size_t entries, Random& random) {
  std::vector table(rows, std::vector<double>(size));
  for (std::vector<double>& row : table) {
    for (std::size_t k = 0; k < std::min(entries, size); ++k) row[k] = 1 - random.uniform();
    const double total = std::reduce(row.begin(), row.end());
    for (double& probability : row) probability /= total;
    random.shuffle(std::span(row));
  }
  return table;
}

}  // namespace

TrainOptions on_symbols(ModelKind kind, const StudyRun& run) {
  TrainOptions options{.model = kind, .unseen_weights = UnseenWeights::all};
  options.feature_template = FeatureTemplate::parse("U:%x[0,0]\nB\n");
  options.fit = {.threads = 1, .seed = run.seed, .stop = run.stop};
  return options;
}

Record score_row(const SequenceModel& model, const Corpus& test) {
  const Evaluation scores = evaluate(test.labels, predict(model, test, {}, 1).labels, test.starts);
  return {{"model", name_of(model.kind())},
          {"accuracy", scores.accuracy()},
          {"error", 1 - scores.accuracy()},
          {"sequence_error", 1 - scores.sequences.recall()}};
}

Corpus NamedHmm::sample(std::size_t sequences, std::size_t length, std::uint64_t seed) const {
  HmmSampler sampler(parameters, seed);
  Corpus corpus;
  for (const std::string& state : states) corpus.labels.values.intern(state);
  std::vector<std::string> words(length);
  std::vector<std::string> labels(length);
  for (std::size_t s = 0; s < sequences; ++s) {
    sampler.restart();
    for (std::size_t t = 0; t < length; ++t) {
      const HmmDraw& draw = sampler.next();
      words[t] = symbols[draw.symbol];
      labels[t] = states[draw.state];
    }
    corpus.add_words(words, labels);
  }
  return corpus;
}

MixedOrderSource::MixedOrderSource(std::size_t labels, std::size_t symbols, std::uint64_t seed) {
  Random random(seed);
  transitions_ = sparse_rows(labels, labels, 2, random);
  second_transitions_ = sparse_rows(labels * labels, labels, 2, random);
  emissions_ = sparse_rows(labels, symbols, 3, random);
  second_emissions_ = sparse_rows(symbols * labels, symbols, 3, random);
}

Corpus MixedOrderSource::sample(double alpha, std::size_t sequences, std::size_t length,
                                std::uint64_t seed) const {
  Random random(seed);
  const std::size_t count = transitions_.size();
  const auto draw = [&](const Table& first, const Table& second, std::size_t older,
                        std::size_t row) {
    return random.choose(random.uniform() < alpha ? second[older * count + row] : first[row]);
  };
  Corpus corpus;
  std::vector<std::string> words(length);
  std::vector<std::string> labels(length);
  for (std::size_t s = 0; s < sequences; ++s) {
    std::size_t before = random.below(count);
    std::size_t label = random.below(count);
    std::size_t symbol = random.below(emissions_[0].size());
    for (std::size_t t = 0; t < length; ++t) {
      before = std::exchange(label, draw(transitions_, second_transitions_, before, label));
      symbol = draw(emissions_, second_emissions_, symbol, label);
      words[t] = "x" + std::to_string(symbol);
      labels[t] = "y" + std::to_string(label);
    }
    corpus.add_words(words, labels);
  }
  return corpus;
}

}  // namespace sepset
