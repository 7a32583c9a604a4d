#include <fmt/format.h>

#include <algorithm>

#include "jobs.hpp"
#include "sepset/models/study/sequence_experiments.hpp"
#include "sepset/models/study/summary.hpp"
#include "sequence_experiments/symbol_models.hpp"

namespace sepset {
namespace {

std::vector<Record> run_once(const MixedOrderOptions& options, double alpha, std::size_t number,
                             const StudyRun& run) {
  const MixedOrderSource source(options.labels, options.symbols, seed_of(run.seed, 3 * number));
  const auto sample = [&](std::size_t part) {
    return source.sample(alpha, options.sequences, options.length,
                         seed_of(run.seed, 3 * number + part));
  };
  const Corpus training = sample(1);
  const Corpus test = sample(2);
  std::vector<Record> rows;
  for (const ModelKind kind : {ModelKind::hmm, ModelKind::memm, ModelKind::crf}) {
    TrainOptions settings = on_symbols(kind, run);
    settings.fit.tolerance = 1e-4;
    rows.push_back(score_row(train_model(training, settings).model, test)
                       .update({{"alpha", alpha}, {"source", number}}));
  }
  for (Record& row : rows)
    row.set("excess_error", row["error"].number() - rows.back()["error"].number());
  return rows;
}

// A point for each source and alpha, as in the paper.
Chart against_crf(const std::vector<Record>& rows, const std::string& model,
                  const std::string& name) {
  Chart chart{name + " against CRF",
              "A point for each source and α. Above the diagonal, the CRF is better.",
              {"CRF's labels wrong, %"},
              {name + "'s labels wrong, %"},
              {{"α < ½", {}, Marks::points, 4}, {"α ≥ ½", {}, Marks::points, 3}}};
  double highest = 0;
  for (const Record& row : rows_with(rows, {{"model", model}})) {
    const double error = 100 * row["error"].number();
    chart.series[row["alpha"].number() < 0.5 ? 0 : 1].points.push_back(
        {error - 100 * row["excess_error"].number(), error});
    highest = std::max(highest, error);
  }
  chart.series.push_back({"", {{0, 0}, {highest, highest}}, Marks::reference});
  return chart;
}

}  // namespace

Report mixed_order_experiment(const MixedOrderOptions& options, const StudyRun& run) {
  std::vector<double> alphas = options.alphas;
  require_range("the number of alphas", alphas.size(), 1, 1000);
  for (const double alpha : alphas) require_range("an alpha", alpha, 0, 1);
  require_range("the labels", options.labels, 2, 100);
  require_range("the symbols", options.symbols, 2, 300);
  require_range("the tokens of all sequences", 1.0 * options.sequences * options.length, 1, 1e8);
  require_range("the sources", options.sources, 1, 1e4);
  std::ranges::sort(alphas);

  Report report{.title = "First-order models of a source of mixed order"};
  report.settings = {{"labels", options.labels},       {"symbols", options.symbols},
                     {"sequences", options.sequences}, {"length", options.length},
                     {"sources", options.sources},     {"seed", run.seed}};
  report.rows = collect_rows(alphas.size() * options.sources, run, [&](std::size_t job) {
    return run_once(options, alphas[job / options.sources], job % options.sources, run);
  });
  std::vector<Record> means = summarise(report.rows, {"alpha", "model"}, {"error", "excess_error"});
  limit_intervals(means, "error", 1);
  const std::string caption = "Means over the sources, with 95 % intervals.";
  const Axis order{"α, the weight of the second order"};
  report.parts = {
      Paragraph{
          "At α = 0 the data come from an HMM. As α rises, a label also depends on the one two "
          "before, and a symbol on the symbol before, which none of the models can express."},
      Chart{"Errors",
            caption,
            order,
            {"Labels wrong, %"},
            series_of(means, "model", "alpha", "error", 100)},
      Chart{"Errors beyond the CRF's",
            caption + " Each difference is on the same data.",
            order,
            {"Percentage points"},
            series_of(means, "model", "alpha", "excess_error", 100)},
      against_crf(report.rows, "memm", "MEMM"),
      against_crf(report.rows, "hmm", "HMM"),
      ResultTable{"Errors",
                  caption,
                  {{"alpha", "α"},
                   {"model", "Model"},
                   {"error", "Labels wrong, %", NumberStyle::percent},
                   {"excess_error", "Beyond the CRF's", NumberStyle::percent}},
                  means}};
  for (const double alpha : {alphas.front(), alphas.back()}) {
    const auto error_of = [&](const char* model) {
      return 100 * rows_with(means, {{"alpha", alpha}, {"model", model}})[0]["error"].number();
    };
    report.findings.push_back(
        fmt::format("At α = {:g}, the HMM gets {:.1f} % of the labels wrong, the MEMM {:.1f} % and "
                    "the CRF {:.1f} %.",
                    alpha, error_of("hmm"), error_of("memm"), error_of("crf")));
    if (alphas.size() == 1) break;
  }
  return report;
}

}  // namespace sepset
