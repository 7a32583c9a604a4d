#include "graphs/encoding.hpp"

namespace sepset {
namespace {

void require_labels(const GraphCorpus& corpus, std::string_view what) {
  for (std::size_t g = 0; g < corpus.size(); ++g) {
    for (std::size_t n = corpus.first_node(g); n < corpus.graphs[g].node_end; ++n) {
      if (corpus.is_labelled(n) && corpus.graphs[g].weight > 0) return;
    }
  }
  const std::string_view cause =
      corpus.graphs.empty() ? "there are no graphs." : R"(no node has a "label" that counts.)";
  throw InputError(corpus.file.empty() ? what : corpus.file, 0, cause);
}

}  // namespace

GraphModelResult train_graph_model(const GraphCorpus& corpus, const GraphModelOptions& options) {
  if (options.patience > 0 && options.dev == nullptr) throw Error("patience needs dev data.");
  require_labels(corpus, "the corpus");
  if (options.dev != nullptr) require_labels(*options.dev, "the dev data");
  NumberedCorpus data = number_corpus(corpus);
  const GraphExamples dev =
      options.dev != nullptr ? encode(*options.dev, data.names, data.schema) : GraphExamples();
  GraphLearner learner(data.schema, data.examples, options);

  GraphModelResult result{{.names = std::move(data.names), .loss = options.loss}};
  GraphModel& model = result.model;
  const auto score = [&] {
    return evaluate_encoded(model, *options.dev, dev, options.fit.threads, options.fit.stop);
  };
  struct Best {
    double accuracy = -1;
    double objective = 0;
    GraphWeights weights;
  } best;
  FitOptions fit = options.fit;
  if (options.dev != nullptr && (options.on_dev || options.patience > 0)) {
    fit.stop_early = [&](const FitProgress& progress) {
      model.weights = learner.unpack(progress.weights());
      const Evaluation scores = score();
      if (options.on_dev) options.on_dev(progress, scores);
      if (options.patience > 0 && scores.accuracy() > best.accuracy) {
        best = {scores.accuracy(), progress.objective, model.weights};
        result.best_iteration = progress.iteration;
      }
      return (options.patience > 0 &&
              progress.iteration >= result.best_iteration + options.patience) ||
             (options.fit.stop_early && options.fit.stop_early(progress));
    };
  }

  GraphTrainingResult trained = learner.train(fit);
  model.loss = trained.loss;
  result.summary = static_cast<const FitSummary&>(trained);
  result.exact_graphs = trained.exact_graphs + (corpus.size() - data.examples.num_graphs());
  result.unsettled_graphs = trained.unsettled_graphs;
  model.weights = std::move(result.best_iteration > 0 ? best.weights : trained.weights);
  if (result.best_iteration > 0) {
    result.summary.objective = best.objective;
    result.summary.gap.reset();
  }
  model.training = {corpus.size(), corpus.num_nodes(),      trained.num_weights, fit.l1,
                    fit.l2,        result.summary.objective};
  if (options.dev != nullptr) result.dev_scores = score();
  return result;
}

}  // namespace sepset
