#include "general/learn.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "fit_report.hpp"
#include "progress.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset::cli {
namespace {

struct TestScores {
  std::optional<double> likelihood;
  std::optional<double> pseudo_likelihood;
};

// Finds what would go wrong with the output before the work, and not after it.
void check(const Learn& learn, const GraphCommon& common) {
  if (common.read.format && learn.graph.empty())
    throw Error(
        "--format is that of the --graph file, and none is given. For the output's, use --to.");
  if (learn.tunes_neighbourhood &&
      (!learn.graph.empty() || learn.structure == FieldStructure::chow_liu))
    throw Error("--penalty, --gamma and --rule are for --structure neighbourhood.");
  learn.training.fit.check();
  protect_inputs(learn.output, {learn.samples, learn.graph, learn.test});
  const auto format = learn.output_format ? learn.output_format : graph_format_of(learn.output);
  if (format == GraphFormat::bif || (!format && !is_standard_output(learn.output)))
    throw Error("a random field is written as .json, .uai or .fg. Name the file so, or use --to.");
  std::error_code ignored;
  if (!std::filesystem::is_other(learn.output, ignored)) const OutputFile trial(learn.output);
}

FactorGraph learn_edges(const Learn& learn, const Samples& samples, std::size_t threads,
                        Progress& progress) {
  const double start = progress.seconds();
  const auto show = [&](double done) {
    progress.show_status("choosing edges", (progress.seconds() - start) * (1 - done) / done);
  };
  const StructureRun run{.threads = threads, .on_progress = show};
  return pairwise_graph(samples, learn.structure == FieldStructure::chow_liu
                                     ? chow_liu(samples, run)
                                     : select_neighbourhoods(samples, learn.neighbourhood, run));
}

TestScores score(const FactorGraph& graph, const Samples& test, std::size_t threads) {
  const Budget budget{.seconds = 60, .threads = threads};
  return {mean_log_likelihood(graph, test, budget),
          mean_log_pseudo_likelihood(graph, test, budget)};
}

std::string as_text(const TestScores& scores) {
  const auto shown = [](std::optional<double> value, std::string_view otherwise) {
    return value ? fmt::format("{:.6f}", *value) : std::string(otherwise);
  };
  return fmt::format("Per test sample: log-likelihood {}, log pseudo-likelihood {}.\n",
                     shown(scores.likelihood, "too costly to compute"),
                     shown(scores.pseudo_likelihood, "unknown, for too many cells are missing"));
}

nlohmann::ordered_json or_null(std::optional<double> value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

}  // namespace

std::string_view name_of(FieldStructure structure) {
  return structure == FieldStructure::chow_liu ? "chow-liu" : "neighbourhood";
}

void run(const Learn& learn, const GraphCommon& common) {
  Progress progress(common.quiet);
  check(learn, common);
  const std::size_t threads = common.read.threads;
  SampleReadOptions read = learn.read;
  read.encoding = common.read.encoding;
  read.threads = threads;
  const bool is_given = !learn.graph.empty();
  NamedGraph named = is_given ? read_graph(learn.graph, common.read) : NamedGraph();
  const NamedSamples data =
      is_given ? read_samples(learn.samples, named, read) : read_samples(learn.samples, read);
  if (learn.training.loss == GraphLoss::piecewise && !data.first_gap.empty()) {
    throw Error(data.first_gap +
                " has no value, but the loss piecewise needs every cell. Use auto or exact.");
  }
  if (!data.unused_columns.empty()) {
    progress.say(printable(fmt::format("Left out the columns that the graph lacks: {}.",
                                       fmt::join(data.unused_columns, ", "))));
  }
  if (!is_given) named = {pairwise_graph(data.samples, {}), {}, data.state_names};
  if (named.variable_names.empty()) named.variable_names = data.variable_names;
  const NamedSamples test =
      learn.test.empty() ? NamedSamples() : read_samples(learn.test, named, read);

  const double read_seconds = progress.seconds();
  if (!is_given) named.graph = learn_edges(learn, data.samples, threads, progress);
  const double structure_seconds = progress.seconds() - read_seconds;
  FieldOptions options = learn.training;
  options.fit.threads = threads;
  options.fit.on_progress = [&](const FitProgress& state) { progress.update(state, options.fit); };
  FieldFit fit = fit_field(named.graph, data.samples, options);
  named.graph = std::move(fit.graph);
  named.directed = false;
  for (const std::string& change : write_graph(named, learn.output, {learn.output_format, threads}))
    progress.say(change);
  const FitReport report{fit, fit.num_weights, fit.active_weights, progress.seconds()};
  progress.say(fmt::format("Saved {}.", learn.output));

  const std::size_t edges = Network(named.graph).num_edges();
  std::string text =
      fmt::format("{} variables and {} edges, from {:.9g} samples, with the {} loss.\n{}",
                  named.graph.num_variables(), edges, data.samples.total_weight(),
                  name_of(fit.loss), report.text());
  nlohmann::ordered_json object = {{"variables", named.graph.num_variables()},
                                   {"edges", edges},
                                   {"samples", data.samples.total_weight()},
                                   {"loss", name_of(fit.loss)},
                                   {"read_seconds", read_seconds},
                                   {"structure_seconds", structure_seconds}};
  object.update(report.json());
  if (!learn.test.empty()) {
    const TestScores scores = score(named.graph, test.samples, threads);
    text += as_text(scores);
    object["test_log_likelihood"] = or_null(scores.likelihood);
    object["test_log_pseudo_likelihood"] = or_null(scores.pseudo_likelihood);
  }
  if (is_standard_output(learn.output)) return progress.say(text);
  print(common.json ? object.dump() + "\n" : text);
}

}  // namespace sepset::cli
