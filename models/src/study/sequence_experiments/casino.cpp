// The occasionally dishonest casino (Durbin, Eddy, Krogh and Mitchison, 1998).

#include <fmt/format.h>

#include "jobs.hpp"
#include "sepset/learning/hmm/queries.hpp"
#include "sepset/models/study/sequence_experiments.hpp"
#include "sepset/models/study/summary.hpp"
#include "sequence_experiments/symbol_models.hpp"

namespace sepset {
namespace {

constexpr Label loaded = 1;

NamedHmm casino_of(const CasinoOptions& options) {
  CategoricalEmissions dice{6, std::vector(6, 1.0 / 6)};
  dice.probabilities.resize(11, (1 - options.six) / 5);
  dice.probabilities.push_back(options.six);
  const double share = options.to_loaded / (options.to_loaded + options.to_fair);
  return {{2,
           {1 - share, share},
           {1 - options.to_loaded, options.to_loaded, options.to_fair, 1 - options.to_fair},
           dice},
          {"fair", "loaded"},
          {"1", "2", "3", "4", "5", "6"}};
}

Series posterior_series(std::string name, std::span<const double> marginals, Marks marks) {
  Series series{std::move(name), {}, marks};
  for (std::size_t t = 0; 2 * t < marginals.size(); ++t)
    series.points.push_back({t + 1.0, marginals[2 * t + loaded]});
  return series;
}

// What every chart shows of the game: when the die was loaded, and what can be known of that.
std::vector<Series> background_of(const NamedHmm& casino, const Corpus& game) {
  Series stretches{"the die was loaded", {}, Marks::shading};
  std::vector<Symbol> rolls;
  for (std::size_t t = 0; t <= game.num_tokens(); ++t) {
    const bool is_loaded = t < game.num_tokens() && game.labels.ids[t] == loaded;
    if (is_loaded != (stretches.points.size() % 2 == 1)) stretches.points.push_back({t + 0.5});
    if (t < game.num_tokens()) rolls.push_back(game.columns[0][t][0] - '1');
  }
  const HmmPosteriors truth = posteriors(casino.parameters, {game.starts, rolls}, {.threads = 1});
  return {stretches, posterior_series("the true posterior", truth.probabilities, Marks::reference)};
}

}  // namespace

Report casino_experiment(const CasinoOptions& options, const StudyRun& run) {
  require_range("the probability of a change to the loaded die", options.to_loaded, 1e-6, 1);
  require_range("the probability of a change to the fair die", options.to_fair, 1e-6, 1);
  require_range("the probability of a six", options.six, 0, 1);
  require_range("the games", options.games, 1, 1e5);
  require_range("the rolls", options.rolls, 1, 1e4);
  const NamedHmm casino = casino_of(options);
  const Corpus training = casino.sample(options.games, options.rolls, seed_of(run.seed, 0));
  const Corpus test = casino.sample(options.games, options.rolls, seed_of(run.seed, 1));
  const Corpus game = casino.sample(1, options.rolls, seed_of(run.seed, 1));

  ComparisonOptions comparison{.contenders = {}, .disagreements = 0};
  for (const ModelKind kind :
       {ModelKind::logistic, ModelKind::hmm, ModelKind::memm, ModelKind::crf})
    comparison.contenders.push_back({std::string(name_of(kind)), on_symbols(kind, run), false});
  Report report{.title = "The dishonest casino"};
  report.rows = compare_models(training, &test, comparison, run).rows;
  report.settings = {
      {"to_loaded", options.to_loaded}, {"to_fair", options.to_fair}, {"six", options.six},
      {"games", options.games},         {"rolls", options.rolls},     {"seed", run.seed}};
  report.parts = {
      Paragraph{
          "A casino now and then changes between a fair die and a loaded one. Each model learns "
          "from games whose dice are known, and sees one roll at each position. Logistic "
          "regression, a softmax for each roll, has no memory. The MEMM's posterior follows only "
          "the rolls so far, while the HMM's and the CRF's also look ahead."},
      ResultTable{"On new games",
                  "With 95 % intervals from resampling the games. Log-loss is in nats a roll.",
                  {{"model", "Model"},
                   {"accuracy", "Dice right on the best path, %", NumberStyle::percent, 1},
                   {"log_loss", "Log-loss", NumberStyle::fixed, -1}},
                  report.rows}};
  const std::vector<Series> background = background_of(casino, game);
  std::vector<std::string> losses;
  for (std::size_t c = 0; c < comparison.contenders.size(); ++c) {
    const Contender& contender = comparison.contenders[c];
    const SequenceModel model = train_model(training, contender.options).model;
    Series posterior = posterior_series(
        contender.name, Tagger(model, {.marginals = true}).tag(game)[0].marginals, Marks::line);
    posterior.style = c;
    report.parts.emplace_back(Chart{contender.name + ": the posterior along one game",
                                    "",
                                    {"Roll", false, 0, options.rolls},
                                    {"p(loaded)", false, 0, 1},
                                    {background[0], posterior, background[1]},
                                    true});
    losses.push_back(fmt::format("{} {:.3f}", contender.name, report.rows[c]["log_loss"].number()));
  }
  report.findings = {fmt::format("Log-loss in nats a roll: {}.", fmt::join(losses, ", "))};
  return report;
}

}  // namespace sepset
