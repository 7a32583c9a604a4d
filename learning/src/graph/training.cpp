// Chooses the optimiser for a loss, and where it starts.

#include "sepset/learning/graph/training.hpp"

#include <fmt/core.h>

#include "graph/graph_problem.hpp"
#include "optimisers/optimisers.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset {
namespace {

// The options that the loss runs with. Throws if the algorithm does not suit it.
FitOptions suited(GraphLoss loss, FitOptions options, double rough_tolerance) {
  using enum Algorithm;
  const auto require = [&](bool suits, std::string_view others) {
    if (suits || options.algorithm == automatic) return;
    throw Error(fmt::format("the algorithm {} does not suit the loss {}. Use {}.",
                            name_of(options.algorithm), name_of(loss), others));
  };
  const bool is_stochastic = options.algorithm == sgd || options.algorithm == adagrad;
  const bool scales = options.algorithm == gis || options.algorithm == iis;
  if (loss == GraphLoss::perceptron) {
    require(!maximises_likelihood(options.algorithm), "auto, perceptron, pa or arow");
    if (options.algorithm == automatic) options.algorithm = perceptron;
  } else if (loss == GraphLoss::max_margin) {
    require(options.algorithm == dual || is_stochastic, "auto, dual, sgd or adagrad");
    if (options.algorithm == automatic) options.algorithm = dual;
    if (options.l2 == 0) throw Error("the loss max-margin needs an l2 penalty above 0.");
  } else if (loss == GraphLoss::contrastive_divergence) {
    require(options.algorithm == adagrad, "auto or adagrad");
    options.algorithm = adagrad;
  } else {
    require(maximises_likelihood(options.algorithm), "auto, or the loss perceptron");
    require(!scales || (loss != GraphLoss::bethe && loss != GraphLoss::mean_field),
            "auto or lbfgs");
    // Its optima come and go, which a line search cannot follow.
    if (loss == GraphLoss::mean_field && options.algorithm == automatic)
      options.algorithm = adagrad;
  }
  if (loss == GraphLoss::mean_field || loss == GraphLoss::contrastive_divergence ||
      loss == GraphLoss::max_margin) {
    options.tolerance = rough_tolerance;
  }
  options.check();
  return options;
}

// Whether most weights serve every example, as those of dense features do. Each step of dual ascent
// then undoes the last.
bool is_dense(const Problem& problem) {
  std::size_t busy = 0;
  for (const Problem::Band& band : problem.bands()) {
    if (band.uses >= static_cast<double>(problem.num_examples())) busy = band.end;
  }
  return 2 * busy > problem.num_weights();
}

// An algorithm that learns from mistakes names its loss.
GraphTrainingOptions resolved(GraphTrainingOptions options) {
  if (options.loss == GraphLoss::automatic && !maximises_likelihood(options.fit.algorithm)) {
    options.loss = GraphLoss::perceptron;
  }
  if (!(options.min_count >= 0)) {
    throw Error(fmt::format("the least count is {}, but must be 0 or more.", options.min_count));
  }
  suited(options.loss, options.fit, options.rough_tolerance);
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

  // Calls visit(group, place in the vector, size of its feature) for each weight.
  void for_each_weight(auto visit) const {
    for (GroupId g = 0; g < schema.groups.size(); ++g) {
      const crf::GroupLayout& group = graphs.layout.groups[g];
      const std::size_t end = group.first_row + (schema.groups[g].num_features + 1) * group.rows;
      for (std::size_t row = group.first_row; row < end; ++row) {
        graphs.selection.placement.for_each_weight(
            row, [&](std::size_t /*column*/, std::size_t at) {
              visit(g, at, graphs.selection.feature_sizes[row]);
            });
      }
    }
  }

  // At 0 the states of a variable that is never labelled are all alike, and would stay so. Noise
  // that moves its potentials by about a half tells them apart. Empty if there is no such variable.
  [[nodiscard]] Buffer<double> default_start(std::uint64_t seed) const {
    const std::vector<double>& lengths = graphs.selection.latent_lengths;
    if (std::ranges::count(lengths, 0) == std::ssize(lengths)) return {};
    Buffer<double> start(problem->num_weights(), 0);
    Random random(seed);
    for_each_weight([&](GroupId group, std::size_t at, float /*size*/) {
      if (lengths[group] > 0) start[at] = random.uniform(-1, 1) / lengths[group];
    });
    return start;
  }

  [[nodiscard]] GradientNoise gradient_noise() const {
    GradientNoise noise{.feature_sizes = Buffer<float>(problem->num_weights(), 0)};
    for_each_weight(
        [&](GroupId /*group*/, std::size_t at, float size) { noise.feature_sizes[at] = size; });
    for (const crf::Piece& piece : graphs.pieces) noise.samples.push_back(crf::num_chains(piece));
    return noise;
  }

  [[nodiscard]] FitResult run(const Problem& adapted, const FitOptions& settings,
                              std::span<const double> start) const {
    const bool uses_planes =
        options.loss == GraphLoss::max_margin && settings.algorithm == Algorithm::dual;
    if (!uses_planes && options.loss != GraphLoss::contrastive_divergence) {
      return fit(adapted, settings, start);
    }
    const ThreadPool pool(settings.threads);
    FitResult result{{}, {start.begin(), start.end()}};
    if (uses_planes) {
      cutting_planes({adapted, settings, pool}, result);
    } else {
      stochastic_approximation({adapted, settings, pool}, gradient_noise(), result);
    }
    return result;
  }

  // Fits with the hidden variables at their best states, and finds those again, until they stay
  // (Yu and Joachims, 2009).
  [[nodiscard]] FitResult run_in_rounds(const Problem& adapted, FitOptions settings,
                                        std::span<const double> start) const {
    constexpr int most_rounds = 20;
    const ThreadPool pool(settings.threads);
    FitResult result{{}, {start.begin(), start.end()}};
    result.weights.resize(problem->num_weights(), 0);
    problem->complete_labels(result.weights, pool);
    const std::optional<std::size_t> limit = settings.max_iterations;
    std::size_t iterations = 0;
    for (int round = 1;; ++round) {
      result = run(adapted, settings, result.weights);
      result.iterations = iterations += result.iterations;
      if (result.stop_reason == StopReason::stopped_early) return result;
      if (!problem->complete_labels(result.weights, pool)) return result;
      if (limit) settings.max_iterations = *limit - iterations;
      if (round == most_rounds || settings.max_iterations == 0U) break;
    }
    result.stop_reason = StopReason::iteration_limit;
    return result;
  }

  // The Bethe loss has corners where its messages have several optima. Once the optimiser is stuck
  // at one, the convex surrogate takes over.
  [[nodiscard]] FitResult run_surrogates(const Problem& adapted, FitOptions settings,
                                         std::span<const double> start) {
    const auto is_exact_on_cycles = [](const crf::Piece& piece) {
      return piece.method == GraphMethod::exact && !piece.wiring->structure().is_forest();
    };
    const bool approximates = problem->use_surrogate(GraphMethod::bethe);
    const bool is_mixed = std::ranges::any_of(graphs.pieces, is_exact_on_cycles);
    final_loss = approximates && !is_mixed ? GraphLoss::bethe : GraphLoss::automatic;
    FitResult first = fit(adapted, settings, start);
    if (!approximates || first.stop_reason != StopReason::no_progress) return first;

    final_loss = GraphLoss::trw;
    problem->use_surrogate(GraphMethod::tree_reweighted);
    problem->prepare(settings);
    settings.max_iterations = settings.iteration_limit() - first.iterations;
    const auto counting_on = [&](auto callback) -> decltype(callback) {
      if (!callback) return {};
      return [&, callback](FitProgress progress) {
        progress.iteration += first.iterations;
        return callback(progress);
      };
    };
    settings.on_progress = counting_on(settings.on_progress);
    settings.stop_early = counting_on(settings.stop_early);
    FitResult result = fit(adapted, settings, first.weights);
    result.iterations += first.iterations;
    return result;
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
  const GraphLoss loss = parts_->options.loss;
  FitOptions settings = suited(loss, options, parts_->options.rough_tolerance);
  if (settings.algorithm == Algorithm::automatic && is_dense(adapted))
    settings.algorithm = Algorithm::lbfgs;
  const Buffer<double> noise =
      start.empty() ? parts_->default_start(options.seed) : Buffer<double>();
  if (start.empty()) start = noise;
  if (!start.empty() && start.size() != adapted.num_weights()) {
    throw Error(fmt::format("there are {} starting weights, but the problem has {}.", start.size(),
                            adapted.num_weights()));
  }
  parts_->problem->prepare(settings);
  if (loss == GraphLoss::automatic) return parts_->run_surrogates(adapted, settings, start);
  const bool decodes = crf::decodes(loss);
  const bool has_rounds = decodes && parts_->problem->is_partial();
  FitResult result = has_rounds ? parts_->run_in_rounds(adapted, settings, start)
                                : parts_->run(adapted, settings, start);
  // The proof needs the true maximum.
  const auto is_exact = [](const crf::Piece& piece) { return piece.method == GraphMethod::exact; };
  if (has_rounds || (decodes && !std::ranges::all_of(parts_->graphs.pieces, is_exact))) {
    result.gap.reset();
  }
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
