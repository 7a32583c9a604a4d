#include <fmt/format.h>

#include <algorithm>

#include "read_settings.hpp"
#include "sepset/models/sequence/folds.hpp"
#include "sepset/models/sequence/label_sets.hpp"
#include "sepset/models/study/comparison.hpp"
#include "sepset/models/study/sequence_experiments.hpp"
#include "sepset/models/study/summary.hpp"

namespace sepset {
namespace {

constexpr std::string_view words = "Uword:%x[0,0]\nB\n";
// The paper's.
constexpr std::string_view spelling = R"(Ucapital:%x[0,0|test:"^\p{Lu}"]
Udigit:%x[0,0|test:"^\d"]
Uhyphen:%x[0,0|test:"-"]
Uending:%x[0,0|match:"(ing|ogy|ed|ies|s|ly|tion|ion|ity)$"]
)";

ComparisonOptions six_taggers(const PosOptions& options) {
  ComparisonOptions comparison{.contenders = {}};
  for (const bool spells : {false, true}) {
    for (const ModelKind kind : {ModelKind::hmm, ModelKind::memm, ModelKind::crf}) {
      TrainOptions settings{.model = kind,
                            .fit = {.l2 = options.l2, .tolerance = options.tolerance}};
      settings.feature_template =
          FeatureTemplate::parse(fmt::format("{}{}", spells ? spelling : "", words));
      // The smoothing is tuned, and l2 is given.
      comparison.contenders.push_back(
          {fmt::format("{}{}", name_of(kind), spells ? " + spelling" : ""), settings,
           is_generative(kind)});
    }
  }
  return comparison;
}

Corpus read_words(const std::filesystem::path& path, const ReadOptions& options,
                  const CorpusNeeds& needs) {
  Corpus corpus = read_corpus(path, options, needs);
  if (options.label_column.empty()) require_plausible_labels(corpus, path.string());
  return corpus;
}

std::string ordering(std::span<const Record> rows) {
  std::vector<Record> sorted(rows.begin(), rows.end());
  std::erase_if(sorted, [](const Record& row) { return row["accuracy"].is_missing(); });
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const Record& row) { return row["accuracy"].number(); });
  std::vector<std::string> parts(sorted.size());
  std::ranges::transform(sorted, parts.begin(), [](const Record& row) {
    return fmt::format("{} {:.2f} %", row["model"].text(), 100 * (1 - row["accuracy"].number()));
  });
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

Report pos_experiment(const PosOptions& options, const StudyRun& run) {
  const ComparisonOptions comparison = six_taggers(options);
  const TrainOptions& first = comparison.contenders[0].options;
  Corpus training = read_words(options.training, options.read, first.needs());
  Corpus test;
  if (options.test.empty()) {
    const auto is_test = [count = training.num_sequences()](std::size_t s) {
      return fold_of(s, count, 2) == 1;
    };
    test = part_of(training, is_test);
    training = part_of(training, std::not_fn(is_test));
  } else {
    test = read_words(options.test, options.read, first.dev_needs(training));
  }
  if (const std::size_t count = training.num_sequences(), wanted = options.max_sentences;
      wanted > 0 && wanted < count) {
    training = part_of(training, [&](std::size_t s) { return s * wanted % count < wanted; });
  }

  Report report = compare_models(training, &test, comparison, run);
  report.title = "Parts of speech in " + options.training.filename().string();
  report.parts.insert(
      report.parts.begin(),
      Paragraph{"Each model sees the word alone, or also its spelling: whether it begins "
                "with a capital or a digit, has a hyphen, or has one of nine endings. "
                "The built-in features of `sepset train` do far better than either."});
  const std::span rows(report.rows);
  report.findings.insert(report.findings.begin(),
                         {"Errors with words alone, fewest first: " + ordering(rows.first(3)) + ".",
                          "With spelling: " + ordering(rows.last(3)) + "."});
  report.settings.update(
      {{"training", options.training.string()}, {"tolerance", options.tolerance}});
  if (!options.test.empty()) report.settings.set("test", options.test.string());
  report.settings.update(settings_of(options.read));
  return report;
}

}  // namespace sepset
