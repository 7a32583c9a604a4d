// From the outcomes of a comparison to its rows, tables, charts and findings.

#include <fmt/format.h>

#include <cmath>

#include "comparison/contest.hpp"

namespace sepset {
namespace {

constexpr double significance = 0.05;
constexpr auto percent = NumberStyle::percent;

// In the order of Measure.
const ResultTable::Column& column_of(Measure measure) {
  static const std::array<ResultTable::Column, num_measures> columns = {
      {{"accuracy", "Tokens right, %", percent, 1},
       {"sentence_accuracy", "Sentences right, %", percent, 1},
       {"unknown_accuracy", "Unknown words right, %", percent, 1},
       {"precision", "Span precision, %", percent, 1},
       {"recall", "Span recall, %", percent, 1},
       {"f1", "Span F1, %", percent, 1},
       {"log_loss", "Log-loss", NumberStyle::fixed, -1}}};
  return columns[static_cast<std::size_t>(measure)];
}

// The mean gap between the confidence and the accuracy in a token's bin.
Value calibration_error(const Calibration& bins) {
  double gaps = 0;
  double tokens = 0;
  for (const ConfidenceBin& bin : bins) {
    gaps += std::abs(bin.correct - bin.confidence);
    tokens += bin.tokens;
  }
  return tokens > 0 ? Value(gaps / tokens) : Value();
}

// With Wilson's interval.
Point reliability_of(const ConfidenceBin& bin) {
  constexpr double z2 = 1.96 * 1.96;
  const double centre = (bin.correct + z2 / 2) / (bin.tokens + z2);
  const double margin =
      std::sqrt(z2 * (bin.correct * (1 - bin.correct / bin.tokens) + z2 / 4)) / (bin.tokens + z2);
  return {bin.confidence / bin.tokens, bin.correct / bin.tokens, centre - margin, centre + margin};
}

class Description {
 public:
  Description(std::span<const Outcome> outcomes, const ComparisonOptions& options,
              const StudyRun& run)
      : outcomes_(outcomes), options_(options) {
    std::vector<std::span<const Share>> scores;
    for (std::size_t c = 0; c < outcomes.size(); ++c) {
      if (!outcomes[c].error.empty()) continue;
      finishers_.push_back(c);
      for (const Trial& trial : outcomes[c].sizes)
        scores.insert(scores.end(), trial.answers.shares.begin(), trial.answers.shares.end());
    }
    if (!std::isnan(score_of(answers(finishers_[0])[Measure::recall]))) decider_ = Measure::f1;
    best_ = std::ranges::max(finishers_, {},
                             [&](std::size_t c) { return score_of(answers(c)[decider_]); });
    make_rows(Bootstrap(std::move(scores), options.resamples, run.seed, ThreadPool(run.threads)),
              run.seed);
  }

  Report report() && {
    add_findings();
    add_tables();
    report_.parts.emplace_back(interval_chart(decider_));
    if (has(Measure::unknown_accuracy))
      report_.parts.emplace_back(interval_chart(Measure::unknown_accuracy));
    if (has(Measure::log_loss)) report_.parts.emplace_back(reliability_chart());
    report_.parts.emplace_back(curve_chart(
        {.title = "What accuracy costs", .x = {"Seconds of training on one thread", true}}, scored_,
        "training_seconds", Marks::points));
    if (options_.curve_points > 0) {
      report_.parts.emplace_back(
          ResultTable{"With less training data",
                      "With 95 % intervals.",
                      {{"training_tokens", "Tokens"}, {"model", "Model"}, column_of(decider_)},
                      curves_});
      report_.parts.emplace_back(
          curve_chart({.title = "Learning curves",
                       .caption = "Each keeps the regularisation chosen for all the data.",
                       .x = {"Training tokens", true}},
                      curves_, "training_tokens", Marks::line));
    }
    return std::move(report_);
  }

 private:
  [[nodiscard]] const Answers& answers(std::size_t c) const {
    return outcomes_[c].sizes[0].answers;
  }
  [[nodiscard]] const std::string& name(std::size_t c) const { return options_.contenders[c].name; }
  [[nodiscard]] bool has(Measure measure) const {
    return std::ranges::any_of(
        scored_, [&](const Record& row) { return !row[column_of(measure).key].is_missing(); });
  }
  // A score's place in the bootstrap.
  [[nodiscard]] std::size_t place(std::size_t c, std::size_t size, Measure measure) const {
    const auto rank =
        static_cast<std::size_t>(std::ranges::find(finishers_, c) - finishers_.begin());
    return (rank * (options_.curve_points + 1) + size) * num_measures +
           static_cast<std::size_t>(measure);
  }

  [[nodiscard]] Record row_of(std::size_t c, std::size_t size, const Bootstrap& bootstrap) const {
    const Outcome& outcome = outcomes_[c];
    const Trial& trial = outcome.sizes[size];
    Record row = {{"model", name(c)}};
    if (options_.curve_points > 0)
      row.set("training_share", std::ldexp(1, -static_cast<int>(size)));
    for (std::size_t m = 0; m < num_measures; ++m) {
      const Estimate estimate = bootstrap.estimate(place(c, size, static_cast<Measure>(m)));
      if (!std::isnan(estimate.value))
        set_estimate(row, column_of(static_cast<Measure>(m)).key, estimate);
    }
    if (!outcome.regulariser.empty()) row.set(outcome.regulariser, outcome.regularisation);
    if (outcome.regulariser == "l2") row.set("l1", options_.contenders[c].options.fit.l1);
    return row.update(
        {{"calibration_error", calibration_error(trial.answers.calibration)},
         {"tuned", options_.contenders[c].tuned},
         {"training_tokens", trial.training_tokens},
         {"converged", trial.converged},
         {"tuning_seconds", options_.contenders[c].tuned ? outcome.tuning_seconds : Value()},
         {"training_seconds", trial.training_seconds},
         {"tagging_seconds", trial.tagging_seconds},
         {"active_weights", trial.weights},
         {"model_bytes", trial.bytes}});
  }

  void make_rows(const Bootstrap& bootstrap, std::uint64_t seed) {
    // Any model might have come out best, so the correction is for every pair.
    const double pairs = static_cast<double>(finishers_.size() * (finishers_.size() - 1)) / 2;
    for (std::size_t c = 0; c < outcomes_.size(); ++c) {
      if (!outcomes_[c].error.empty()) {
        report_.rows.push_back({{"model", name(c)}, {"error", outcomes_[c].error}});
        continue;
      }
      Record row = row_of(c, 0, bootstrap).set("best", c == best_);
      if (c != best_) {
        set_estimate(row, "difference",
                     bootstrap.difference(place(c, 0, decider_), place(best_, 0, decider_)));
        const double p = paired_p_value(answers(c)[decider_], answers(best_)[decider_], seed);
        row.set("p_value", std::min(p * pairs, 1.0));
      }
      for (auto* rows : {&report_.rows, &scored_, &curves_}) rows->push_back(row);
    }
    for (std::size_t size = 1; size <= options_.curve_points; ++size) {
      for (const std::size_t c : finishers_)
        report_.rows.push_back(curves_.emplace_back(row_of(c, size, bootstrap)));
    }
  }

  void add_findings() {
    const ResultTable::Column& column = column_of(decider_);
    const Record best = rows_with(scored_, {{"best", true}})[0];
    report_.findings.push_back(fmt::format("{} has the best {}, {} % {}.", name(best_),
                                           decider_ == Measure::f1 ? "span F1" : "accuracy",
                                           column.value(best), column.interval(best)));
    std::vector<std::string> worse;
    std::vector<std::string> level;
    for (const Record& row : rows_with(scored_, {{"best", false}}))
      (row["p_value"].number() < significance ? worse : level).push_back(row["model"].text());
    if (!level.empty())
      report_.findings.push_back(
          fmt::format("These data cannot tell it from: {}.", fmt::join(level, ", ")));
    if (!worse.empty())
      report_.findings.push_back(fmt::format("Significantly worse: {}.", fmt::join(worse, ", ")));
    for (std::size_t c = 0; c < outcomes_.size(); ++c) {
      if (!outcomes_[c].error.empty())
        report_.findings.push_back(fmt::format("{} failed: {}", name(c), outcomes_[c].error));
    }
  }

  void add_tables() {
    const ResultTable::Column model{"model", "Model"};
    ResultTable scores{
        "Scores", "With 95 % intervals from resampling the sentences.", {model}, scored_};
    for (const Measure m :
         {Measure::f1, Measure::accuracy, Measure::sentence_accuracy, Measure::unknown_accuracy}) {
      if (has(m)) scores.columns.push_back(column_of(m));
    }
    report_.parts.emplace_back(std::move(scores));
    report_.parts.emplace_back(ResultTable{
        "Against the best, and probabilities",
        "p is from a paired randomisation test, corrected for all pairs of models. Log-loss is in "
        "nats a "
        "token. The calibration error is the mean gap between confidence and accuracy.",
        {model,
         {"difference", decider_ == Measure::f1 ? "Difference in F1" : "Difference in accuracy",
          percent},
         {"p_value", "p", NumberStyle::p_value},
         column_of(Measure::log_loss),
         {"calibration_error", "Calibration error, %", percent, -1}},
        scored_});
    ResultTable costs{
        "Costs", "Times are on one thread, without reading the files.", {model}, scored_};
    for (const std::string key : {"l2", "smoothing", "aggressiveness"}) {
      if (std::ranges::count(outcomes_, key, &Outcome::regulariser) > 0)
        costs.columns.push_back({key, key});
    }
    costs.columns.insert(costs.columns.end(),
                         {{"tuning_seconds", "Tuning", NumberStyle::seconds},
                          {"training_seconds", "Training", NumberStyle::seconds, -1},
                          {"tagging_seconds", "Tagging", NumberStyle::seconds, -1},
                          {"active_weights", "Weights"},
                          {"model_bytes", "File", NumberStyle::bytes, -1}});
    report_.parts.emplace_back(std::move(costs));
  }

  [[nodiscard]] Chart interval_chart(Measure measure) const {
    const auto& [key, heading, style, better] = column_of(measure);
    Chart chart{heading.substr(0, heading.find(',')), "With 95 % intervals.", {heading}};
    compare_along_x(chart, scored_, "model", key, 100);
    return chart;
  }

  [[nodiscard]] Chart curve_chart(Chart chart, const std::vector<Record>& rows,
                                  const std::string& x, Marks marks) const {
    chart.caption = "With 95 % intervals. " + chart.caption;
    chart.y = {column_of(decider_).heading};
    chart.series = series_of(rows, "model", x, column_of(decider_).key, 100);
    for (Series& series : chart.series) series.marks = marks;
    return chart;
  }

  [[nodiscard]] Chart reliability_chart() const {
    constexpr double fewest_tokens = 20;
    Chart chart{"Calibration",
                "A model below the diagonal is surer than it should be. The 95 % intervals take "
                "tokens to be independent.",
                {"Probability given to the chosen label", false, 0, 1},
                {"Share of them that are right", false, 0, 1}};
    for (std::size_t rank = 0; rank < finishers_.size(); ++rank) {
      Series series{.name = name(finishers_[rank]), .style = rank};
      for (const ConfidenceBin& bin : answers(finishers_[rank]).calibration) {
        if (bin.tokens >= fewest_tokens) series.points.push_back(reliability_of(bin));
      }
      if (!series.points.empty()) chart.series.push_back(std::move(series));
    }
    chart.series.push_back({"", {{0, 0}, {1, 1}}, Marks::reference});
    return chart;
  }

  std::span<const Outcome> outcomes_;
  const ComparisonOptions& options_;
  std::vector<std::size_t> finishers_;  // The contenders that did not fail.
  Measure decider_ = Measure::accuracy;
  std::size_t best_ = 0;
  std::vector<Record> scored_;  // Their rows for all the data.
  std::vector<Record> curves_;  // And for every size.
  Report report_;
};

}  // namespace

Report describe_contest(const Corpus& scored, std::span<const Outcome> outcomes,
                        const ComparisonOptions& options, const StudyRun& run) {
  Report report = Description(outcomes, options, run).report();
  const std::vector<LabelledSentence> sentences = find_disagreements(scored, outcomes, options);
  if (!sentences.empty()) report.parts.emplace_back(Heading{"Where the models disagree"});
  report.parts.insert(report.parts.end(), sentences.begin(), sentences.end());
  return report;
}

}  // namespace sepset
