#include "sepset/learning/graph/training.hpp"

#include <fmt/core.h>

#include <cmath>

#include "graph/fitting.hpp"

namespace sepset {
namespace {

// An algorithm that learns from mistakes names its loss.
GraphTrainingOptions resolved(GraphTrainingOptions options) {
  if (options.loss == GraphLoss::automatic && !maximises_likelihood(options.fit.algorithm)) {
    options.loss = GraphLoss::perceptron;
  }
  if (options.min_count < 0 || !std::isfinite(options.min_count)) {
    throw Error(fmt::format("the least count is {}, but must be 0 or more.", options.min_count));
  }
  options.fit.algorithm = crf::suited(options, options.fit).algorithm;
  return options;
}

}  // namespace

struct GraphLearner::Parts {
  Parts(GraphSchema given_schema, const GraphExamples& examples, const GraphTrainingOptions& given)
      : schema(std::move(given_schema)),
        options(resolved(given)),
        graphs(schema, examples, options),
        owned_problem(std::make_unique<crf::GraphProblem>(graphs, examples)),
        problem(owned_problem.get()) {
    problem->prepare(options.fit);
  }

  GraphSchema schema;
  GraphTrainingOptions options;
  GraphLoss final_loss = options.loss;
  crf::CompiledGraphs graphs;
  std::unique_ptr<crf::GraphProblem> owned_problem;
  crf::GraphProblem* problem;
};

GraphLearner::GraphLearner(const GraphSchema& schema, const GraphExamples& examples,
                           const GraphTrainingOptions& options)
    : parts_(std::make_unique<Parts>(schema, examples, options)) {}
GraphLearner::GraphLearner(GraphLearner&&) noexcept = default;
GraphLearner& GraphLearner::operator=(GraphLearner&&) noexcept = default;
GraphLearner::~GraphLearner() = default;

FitResult GraphLearner::minimise(const Problem& adapted, const FitOptions& options,
                                 std::span<const double> start) {
  crf::Fitting fitting{parts_->graphs, *parts_->problem, adapted, parts_->options.loss};
  FitResult result = fitting.run(crf::suited(parts_->options, options), start);
  parts_->final_loss = fitting.loss;
  return result;
}

GraphTrainingResult GraphLearner::train() { return train(parts_->options.fit); }

GraphTrainingResult GraphLearner::train(const FitOptions& options, std::span<const double> start) {
  const FitResult result = minimise(problem(), options, start);
  GraphWeights weights = unpack(result.weights);
  return {{result},       std::move(weights), num_weights(),
          exact_graphs(), unsettled_graphs(), final_loss()};
}

const Problem& GraphLearner::problem() const { return *parts_->problem; }
std::unique_ptr<Problem> GraphLearner::take_problem() { return std::move(parts_->owned_problem); }
std::size_t GraphLearner::num_weights() const { return parts_->graphs.selection.placement.size(); }
GraphLoss GraphLearner::final_loss() const { return parts_->final_loss; }
std::size_t GraphLearner::exact_graphs() const { return parts_->graphs.exact_graphs; }
std::size_t GraphLearner::unsettled_graphs() const { return parts_->problem->unsettled_graphs(); }

GraphWeights GraphLearner::unpack(std::span<const double> weights) const {
  const std::vector<crf::GroupLayout>& groups = parts_->graphs.layout.groups;
  auto rows = parts_->graphs.selection.placement.unpack(weights, [&](std::size_t row) {
    return std::prev(std::ranges::upper_bound(groups, row, {}, &crf::GroupLayout::first_row))
        ->columns;
  });
  return {parts_->schema, std::move(rows.starts), std::move(rows.columns), std::move(rows.values)};
}

Buffer<double> GraphLearner::pack(const GraphWeights& weights) const {
  crf::require_same_rows(weights.schema(), parts_->schema);
  return parts_->graphs.selection.placement.pack(
      {weights.starts(), weights.columns(), weights.values()});
}

GraphTrainingResult train_graph_crf(const GraphSchema& schema, const GraphExamples& examples,
                                    const GraphTrainingOptions& options) {
  return GraphLearner(schema, examples, options).train();
}

}  // namespace sepset
