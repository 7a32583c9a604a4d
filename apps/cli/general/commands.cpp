// train, tag and eval on graphs.

#include "general/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fit_report.hpp"
#include "progress.hpp"
#include "sepset/models/general/graph_tagger.hpp"
#include "sequence/commands.hpp"

namespace sepset::cli {
namespace {

GraphCorpus read(const std::string& path, const Common& common) {
  return read_graph_corpus(path, {common.read.encoding, common.read.threads});
}

void require_jsonl(const Common& common) {
  if (common.read.format) throw Error("a model of graphs reads only --format jsonl.");
}

GraphModelOptions options_of(const Train& train, const Common& common) {
  const TrainOptions& given = train.options;
  if (given.search.l1 || given.search.l2)
    throw Error("on graphs, --l1 and --l2 take numbers. Compare values with --dev.");
  if (given.model != ModelKind::crf) throw Error("on graphs, the only --model is crf.");
  GraphModelOptions options{{.loss = given.structure.loss,
                             .fit = given.fit,
                             .unseen_weights = given.unseen_weights,
                             .min_count = given.min_count}};
  options.fit.threads = common.read.threads;
  options.fit.check();
  options.patience = given.patience;
  if (std::ranges::count(common.given, "--tolerance") > 0)
    options.rough_tolerance = given.fit.tolerance;
  return options;
}

std::string as_json(const GraphModelResult& result, const FitReport& report) {
  const GraphModel& model = result.model;
  nlohmann::ordered_json object = {{"model", "crf"}, {"loss", name_of(model.loss)}};
  object.update(report.json());
  object["graphs"] = model.training.graphs;
  object["exact_graphs"] = result.exact_graphs;
  object["unsettled_graphs"] = result.unsettled_graphs;
  object["nodes"] = model.training.nodes;
  if (result.best_iteration > 0) object["best_iteration"] = result.best_iteration;
  if (result.dev_scores) object["dev_accuracy"] = result.dev_scores->accuracy();
  return object.dump() + "\n";
}

std::string as_text(const GraphModelResult& result, const FitReport& report) {
  std::string text = report.text();
  const std::size_t graphs = result.model.training.graphs;
  if (result.exact_graphs < graphs) {
    const GraphLoss loss = result.model.loss;
    text += fmt::format(
        "Inference was exact on {} of {} graphs; the loss is {}.\n", result.exact_graphs, graphs,
        loss == GraphLoss::automatic ? "exact on those and bethe on the others" : name_of(loss));
  }
  if (result.unsettled_graphs > 0)
    text += fmt::format("Inference had not converged on {} graphs.\n", result.unsettled_graphs);
  if (result.best_iteration > 0) text += fmt::format("Kept iteration {}.\n", result.best_iteration);
  if (result.dev_scores)
    text += fmt::format("Dev accuracy {:.2f}%.\n", 100 * result.dev_scores->accuracy());
  return text;
}

}  // namespace

bool is_graph_data(const std::string& path, const Common& common) {
  if (common.is_jsonl || common.read.format) return common.is_jsonl;
  return holds_graphs(path, common.read.encoding);
}

bool is_graph_model(const std::string& path) { return GraphModel::is_saved_in(path); }

void refuse_graphs(const std::string& model, const std::string& path, const Common& common) {
  std::error_code ignored;
  if (!model.empty() && !std::filesystem::exists(model, ignored)) return;  // The graver fault.
  if (is_graph_data(path, common))
    throw InputError(path, 0, "this holds graphs, which need a model that was trained on graphs.");
}

void run_on_graphs(const Train& train, const Common& common) {
  refuse_other_options(
      common, "graphs",
      {"--loss", "--algorithm", "--l1", "--l2", "--unseen-weights", "--tolerance",
       "--max-iterations", "--learning-rate", "--aggressiveness", "--dev", "--patience", "--seed",
       "--min-count", "--model", "--format", "--encoding"});
  Progress progress(common.quiet);
  GraphModelOptions options = options_of(train, common);
  options.fit.on_progress = [&](const FitProgress& state) { progress.update(state, options.fit); };
  protect_inputs(train.output, {train.data, train.dev});
  OutputFile output(train.output);
  const GraphCorpus corpus = read(train.data, common);
  GraphCorpus dev;
  if (!train.dev.empty()) {
    dev = read(train.dev, common);
    options.dev = &dev;
  }
  if (!common.quiet) {
    options.on_dev = [&](const FitProgress& state, const Evaluation& scores) {
      progress.say(fmt::format("iteration {}  objective {:.6g}  dev accuracy {:.2f}%",
                               state.iteration, state.objective, 100 * scores.accuracy()));
    };
  }

  const GraphModelResult result = train_graph_model(corpus, options);
  result.model.save(output);
  const FitReport report{result.summary, result.model.training.weights,
                         result.model.weights.num_active(), progress.seconds()};
  progress.say(fmt::format("Saved {}.", train.output));
  if (is_standard_output(train.output)) return progress.say(as_text(result, report));
  print(common.json ? as_json(result, report) : as_text(result, report));
}

void run_on_graphs(const Tag& tag, const Common& common) {
  refuse_other_options(common, "graphs",
                       {"--marginals", "--keep-labels", "--format", "--encoding"});
  require_jsonl(common);
  protect_inputs(tag.output, {tag.model, tag.data});
  OutputFile output(tag.output);
  tag_graph_file(GraphModel::load(tag.model), tag.data, output,
                 {tag.options.marginals, tag.keep_labels, common.read.threads},
                 common.read.encoding);
}

void run_on_graphs(const Eval& eval, const Common& common) {
  refuse_other_options(common, "graphs", {"--matrix", "--format", "--encoding"});
  require_jsonl(common);
  if (eval.data.empty()) throw Error("eval needs a MODEL and DATA.");
  const GraphModel model = GraphModel::load(eval.model);
  print_scores(evaluate(model, read(eval.data, common), common.read.threads), eval, common,
               {"node", "graph"});
}

}  // namespace sepset::cli
