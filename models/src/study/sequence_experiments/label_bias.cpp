#include <fmt/format.h>

#include <algorithm>

#include "jobs.hpp"
#include "sepset/models/study/sequence_experiments.hpp"
#include "sepset/models/study/summary.hpp"
#include "sequence_experiments/symbol_models.hpp"

namespace sepset {
namespace {

constexpr std::array kinds = {ModelKind::hmm, ModelKind::memm, ModelKind::crf};
constexpr auto percent = NumberStyle::percent;

// r1 -> i -> b, or r2 -> o -> b.
NamedHmm two_words(double rib_share, double noise) {
  NamedHmm source{.states = {"r1", "i", "r2", "o", "b"}, .symbols = {"r", "i", "o", "b"}};
  CategoricalEmissions emissions{4, std::vector(20, noise)};
  std::vector<double> transitions(25);
  constexpr std::array<std::size_t, 5> next = {1, 4, 3, 4, 4};
  for (std::size_t state = 0; state < 5; ++state) {
    const auto letter = std::ranges::find(source.symbols, source.states[state].substr(0, 1));
    emissions.probabilities[4 * state + (letter - source.symbols.begin())] = 1 - 3 * noise;
    transitions[5 * state + next[state]] = 1;
  }
  source.parameters = {5, {rib_share, 0, 1 - rib_share, 0, 0}, transitions, emissions};
  return source;
}

// Only the middle letter tells the words apart, and a wrong word has two wrong labels of three.
double least_error(double rib_share, double noise) {
  const auto lost = [&](double if_rib, double if_rob) {
    return std::min(rib_share * if_rib, (1 - rib_share) * if_rob);
  };
  return (lost(1 - 3 * noise, noise) + lost(noise, 1 - 3 * noise) + 2 * lost(noise, noise)) * 2 / 3;
}

double probability_of_rib(const SequenceModel& model, const std::string& middle) {
  Corpus word;
  word.add_words({"r", middle, "b"});
  return Tagger(model, {.marginals = true}).tag(word)[0].marginals[model.labels().find("r1")];
}

std::vector<Record> run_once(const LabelBiasOptions& options, double rib_share, std::size_t number,
                             const StudyRun& run) {
  const NamedHmm source = two_words(rib_share, options.noise);
  const Corpus training = source.sample(options.training_words, 3, seed_of(run.seed, 2 * number));
  const Corpus test = source.sample(options.test_words, 3, seed_of(run.seed, 2 * number + 1));
  std::vector<Record> rows;
  for (const ModelKind kind : kinds) {
    TrainOptions settings = on_symbols(kind, run);
    settings.topology =
        Topology::parse("<s> -> r1 r2\nr1 -> i\nr2 -> o\ni -> b\no -> b\nb -> </s>\n");
    const SequenceModel model = train_model(training, settings).model;
    rows.push_back(score_row(model, test)
                       .update({{"rib_share", rib_share},
                                {"run", number},
                                {"least_error", least_error(rib_share, options.noise)},
                                {"rib_given_rib", probability_of_rib(model, "i")},
                                {"rib_given_rob", probability_of_rib(model, "o")}}));
  }
  return rows;
}

Chart error_chart(const std::vector<Record>& means, double rib_share) {
  Chart chart{fmt::format("Errors when {:g} % of the words are rib", 100 * rib_share),
              "Means over the runs, with 95 % intervals.",
              {"Labels wrong, %", false, 0}};
  const std::vector<Record> rows = rows_with(means, {{"rib_share", rib_share}});
  compare_along_x(chart, rows, "model", "error", 100);
  const double least = 100 * rows[0]["least_error"].number();
  chart.series.push_back(
      {"the least possible", {{least, -0.5}, {least, kinds.size() - 0.5}}, Marks::reference});
  return chart;
}

}  // namespace

Report label_bias_experiment(const LabelBiasOptions& options, const StudyRun& run) {
  const std::vector<double>& shares = options.rib_shares;
  require_range("the number of rib shares", shares.size(), 1, 100);
  for (const double share : shares) require_range("a share of rib", share, 0.01, 0.99);
  require_range("the noise", options.noise, 0, 0.25);
  require_range("the training words", options.training_words, 1, 1e7);
  require_range("the test words", options.test_words, 1, 1e7);
  require_range("the runs", options.runs, 1, 1e4);

  Report report{.title = "Label bias: rib or rob"};
  report.settings = {{"noise", options.noise},
                     {"training_words", options.training_words},
                     {"test_words", options.test_words},
                     {"runs", options.runs},
                     {"seed", run.seed}};
  report.rows = collect_rows(shares.size() * options.runs, run, [&](std::size_t job) {
    return run_once(options, shares[job / options.runs], job % options.runs, run);
  });
  const std::vector<Record> means =
      summarise(report.rows, {"rib_share", "model", "least_error"},
                {"error", "sequence_error", "rib_given_rib", "rib_given_rob"});
  report.parts = {
      Paragraph{
          "The labels spell rib or rob, along two branches that part before the first letter: "
          "r1 → i → b and r2 → o → b. Each letter is seen with some noise. All models are given "
          "that topology, and see one letter at each position."},
      ResultTable{"Errors",
                  "Means over the runs, with 95 % intervals.",
                  {{"rib_share", "Share of rib"},
                   {"model", "Model"},
                   {"error", "Labels wrong, %", percent},
                   {"least_error", "Least possible, %", percent},
                   {"sequence_error", "Words wrong, %", percent}},
                  means}};
  for (const double share : shares) {
    report.parts.emplace_back(error_chart(means, share));
    const auto error_of = [&](const char* model, const char* key = "error") {
      return 100 * rows_with(means, {{"rib_share", share}, {"model", model}})[0][key].number();
    };
    report.findings.push_back(
        fmt::format("With {:g} % rib, the CRF gets {:.1f} % of the labels wrong and the MEMM "
                    "{:.1f} %, which is "
                    "{:.0f} % of the words. No model can expect under {:.1f} %.",
                    100 * share, error_of("crf"), error_of("memm"),
                    error_of("memm", "sequence_error"), error_of("crf", "least_error")));
  }
  report.parts.insert(
      report.parts.end(),
      {Heading{"Why"},
       Paragraph{
           "A MEMM normalises over the successors of each label. r1 has only one, which so gets "
           "probability 1 whatever the middle letter is. The branch is chosen at the r, where "
           "nothing but the words' frequencies tells them apart. A CRF normalises over whole "
           "paths, and an HMM generates the letters, so in both a letter that does not fit "
           "counts against its branch."},
       ResultTable{"The probability that the word is rib",
                   "",
                   {{"rib_share", "Share of rib"},
                    {"model", "Model"},
                    {"rib_given_rib", "Seeing r i b", NumberStyle::fixed},
                    {"rib_given_rob", "Seeing r o b", NumberStyle::fixed}},
                   means}});
  return report;
}

}  // namespace sepset
