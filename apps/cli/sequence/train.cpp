#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "fit_report.hpp"
#include "sepset/learning/graph/training.hpp"
#include "sepset/models/sequence/label_sets.hpp"
#include "train_aids.hpp"

namespace sepset::cli {
namespace {

std::string dev_scores(const FitProgress& progress, const Evaluation& scores) {
  std::string line = fmt::format("iteration {}  objective {:.6g}  dev accuracy {:.2f}%",
                                 progress.iteration, progress.objective, 100 * scores.accuracy());
  if (scores.spans) line += fmt::format("  F1 {:.2f}", 100 * scores.spans->total.f1());
  return line;
}

FitReport report_of(const TrainResult& result, double seconds) {
  return {result.summary, result.model.training().weights, result.model.num_active(), seconds};
}

std::string as_text(const TrainResult& result, double seconds) {
  const FitSummary& fit = result.summary;
  if (is_generative(result.model.kind())) {
    return fmt::format("Counted in {:.2f} s.\nObjective {:.9g}; {} counts.\n", seconds,
                       fit.objective, result.model.training().weights);
  }
  return report_of(result, seconds).text();
}

// Where inference is not exact, the objective is not the likelihood's.
std::string as_text(const GraphCounts& graphs) {
  if (graphs.all == 0) return {};
  std::string losses(name_of(graphs.loss));
  if (graphs.loss == GraphLoss::automatic) {
    const std::size_t others = graphs.all - graphs.exact;
    losses = others == 0
                 ? "exact"
                 : fmt::format("exact on {} and bethe on {} of the graphs", graphs.exact, others);
  }
  std::string text = fmt::format("The loss was {}. Inference was exact on {} of {} graphs", losses,
                                 graphs.exact, graphs.all);
  if (graphs.unsettled > 0) text += fmt::format(", and had not converged on {}", graphs.unsettled);
  return text + ".\n";
}

std::string as_json(const TrainResult& result, double seconds) {
  const std::optional<Evaluation>& dev = result.dev_scores;
  const TrainingRecord& training = result.model.training();
  nlohmann::ordered_json object = {{"model", name_of(result.model.kind())},
                                   {"structure", name_of(result.model.structure().kind)}};
  object.update(report_of(result, seconds).json());
  object.update({{"sequences", training.sequences},
                 {"tokens", training.tokens},
                 {"labels", result.model.labels().size()}});
  if (is_generative(result.model.kind())) object["algorithm"] = "counts";
  if (!result.trials.empty()) object.update({{"l1", training.l1}, {"l2", training.l2}});
  for (const auto& [penalty, score, error] : result.trials)
    object["trials"].push_back(
        {{"l1", penalty.l1}, {"l2", penalty.l2}, {"score", score}, {"error", error}});
  if (result.best_iteration > 0) object["best_iteration"] = result.best_iteration;
  if (const auto& [all, exact, unsettled, loss] = result.graphs; all > 0)
    object.update({{"loss", name_of(loss)},
                   {"graphs", all},
                   {"exact_graphs", exact},
                   {"unsettled_graphs", unsettled}});
  if (dev) object["dev_accuracy"] = dev->accuracy();
  if (dev && dev->spans) object["dev_f1"] = dev->spans->total.f1();
  return object.dump() + "\n";
}

// One command line may serve for all models, so an option of another model is no error.
void mention_unused(const TrainOptions& options, Progress& progress) {
  const TrainOptions defaults;
  const std::string_view model = name_of(options.model);
  if (!is_generative(options.model)) {
    if (options.smoothing != defaults.smoothing)
      progress.say(fmt::format("--smoothing has no effect on {}; --l1 and --l2 do.", model));
  } else if (options.fit.l1 != defaults.fit.l1 || options.fit.l2 != defaults.fit.l2 ||
             options.fit.algorithm != defaults.fit.algorithm) {
    progress.say(
        fmt::format("--l1, --l2 and --algorithm have no effect on {}; --smoothing does.", model));
  }
}

}  // namespace

void run_on_sequences(const Train& train, const Common& common) {
  Progress progress(common.quiet);
  TrainOptions options = train.options;
  options.fit.threads = common.read.threads;
  const bool seen_topology = train.topology == "seen";
  if (!train.topology.empty())
    options.topology = seen_topology ? Topology() : Topology::load(train.topology);
  std::optional<SequenceModel> base;
  if (!train.base.empty()) {
    options.base = &base.emplace(SequenceModel::load(train.base));
    options.model = base->kind();
    options.structure = base->structure();
  }
  Corpus dev;
  if (!train.dev.empty()) options.dev = &dev;
  options.check();
  mention_unused(options, progress);
  options.fit.on_progress = [&](const FitProgress& state) { progress.update(state, options.fit); };
  protect_inputs(train.output, {train.data, train.template_file, train.topology, train.dev,
                                train.base, train.vectors});
  OutputFile output(train.output);
  prepare_aids(train, common, options, progress);

  options.feature_template = load_template(train.template_file);
  Corpus corpus = with_tokens(read_corpus(train.data, common.read, options.needs()), train.data);
  if (common.read.label_column.empty()) require_plausible_labels(corpus, train.data);
  if (seen_topology) options.topology = Topology::seen_in(corpus);
  describe_aids(corpus, options, progress);

  if (!train.dev.empty()) {
    dev = with_tokens(read_corpus(train.dev, common.read, options.dev_needs(corpus)), train.dev);
    options.on_dev = [&](const FitProgress& state, const Evaluation& scores) {
      progress.say(dev_scores(state, scores));
    };
  }

  const TrainResult result = train_model(std::move(corpus), options);
  result.model.save(output);
  if (!options.checkpoint.path.empty()) std::filesystem::remove(options.checkpoint.path);
  const double seconds = progress.seconds();
  const SpanScheme scheme = result.model.scheme();
  progress.say(
      fmt::format("Saved {}.{}", train.output,
                  scheme == SpanScheme::none
                      ? ""
                      : fmt::format(" It will give well-formed {} spans.", name_of(scheme))));
  const std::string summary =
      choices_as_text(result) + as_text(result, seconds) + as_text(result.graphs);
  if (is_standard_output(train.output)) return progress.say(summary);
  print(common.json ? as_json(result, seconds) : summary);
}

}  // namespace sepset::cli
