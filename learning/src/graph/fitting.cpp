#include "graph/fitting.hpp"

#include <fmt/core.h>

#include "optimisers/optimisers.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset::crf {
namespace {

// Whether most weights serve every example, as those of dense features do. Each step of dual ascent
// then undoes the last.
bool is_dense(const Problem& problem) {
  std::size_t busy = 0;
  for (const Problem::Band& band : problem.bands()) {
    if (band.uses >= static_cast<double>(problem.num_examples())) busy = band.end;
  }
  return 2 * busy > problem.num_weights();
}

// Calls visit(group, row, place in the vector) for each weight.
void for_each_weight(const CompiledGraphs& graphs, auto visit) {
  const std::vector<GroupLayout>& groups = graphs.layout.groups;
  for (std::size_t row = 0, g = 0; row < graphs.layout.num_rows; ++row) {
    if (g + 1 < groups.size() && row == groups[g + 1].first_row) ++g;
    graphs.selection.placement.for_each_weight(
        row, [&](std::size_t /*column*/, std::size_t at) { visit(g, row, at); });
  }
}

// At 0 the states of a variable that is never labelled are all alike, and would stay so. Noise that
// moves its potentials by about a half tells them apart. Empty if there is no such variable.
Buffer<double> default_start(const CompiledGraphs& graphs, std::uint64_t seed) {
  const std::vector<double>& lengths = graphs.selection.latent_lengths;
  if (std::ranges::count(lengths, 0) == std::ssize(lengths)) return {};
  Buffer<double> start(graphs.selection.placement.vector_size(), 0);
  Random random(seed);
  for_each_weight(graphs, [&](std::size_t group, std::size_t /*row*/, std::size_t at) {
    if (lengths[group] > 0) start[at] = random.uniform(-1, 1) / lengths[group];
  });
  return start;
}

GradientNoise gradient_noise(const CompiledGraphs& graphs) {
  GradientNoise noise{.feature_sizes = Buffer<float>(graphs.selection.placement.vector_size(), 0)};
  for_each_weight(graphs, [&](std::size_t /*group*/, std::size_t row, std::size_t at) {
    noise.feature_sizes[at] = graphs.selection.feature_sizes[row];
  });
  for (const Piece& piece : graphs.pieces) noise.samples.push_back(num_chains(piece));
  return noise;
}

// The options for a run that follows so many iterations of others.
FitOptions continued(FitOptions options, std::size_t spent) {
  const auto counting_on = [spent]<class Callback>(const Callback& callback) -> Callback {
    if (!callback) return {};
    return [spent, callback](FitProgress progress) {
      progress.iteration += spent;
      return callback(progress);
    };
  };
  if (options.max_iterations) *options.max_iterations -= spent;
  options.on_progress = counting_on(options.on_progress);
  options.stop_early = counting_on(options.stop_early);
  return options;
}

}  // namespace

FitOptions suited(const GraphTrainingOptions& training, FitOptions options) {
  const GraphLoss loss = training.loss;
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
    options.tolerance = training.rough_tolerance;
  }
  options.check();
  return options;
}

FitResult Fitting::run_once(const FitOptions& options, std::span<const double> start) const {
  const bool uses_planes = loss == GraphLoss::max_margin && options.algorithm == Algorithm::dual;
  if (!uses_planes && loss != GraphLoss::contrastive_divergence)
    return fit(adapted, options, start);
  const ThreadPool pool(options.threads);
  FitResult result{{}, {start.begin(), start.end()}};
  if (uses_planes) {
    cutting_planes({adapted, options, pool}, result);
  } else {
    stochastic_approximation({adapted, options, pool}, gradient_noise(graphs), result);
  }
  return result;
}

// Fits with the hidden variables at their best states, and finds those again, until they stay (Yu
// and Joachims, 2009).
FitResult Fitting::run_in_rounds(const FitOptions& options, std::span<const double> start) const {
  constexpr int most_rounds = 20;
  const ThreadPool pool(options.threads);
  FitResult result{{}, {start.begin(), start.end()}};
  result.weights.resize(problem.num_weights(), 0);
  problem.complete_labels(result.weights, pool);
  for (int round = 1;; ++round) {
    const std::size_t spent = result.iterations;
    result = run_once(continued(options, spent), result.weights);
    result.iterations += spent;
    if (result.stop_reason == StopReason::stopped_early) return result;
    if (!problem.complete_labels(result.weights, pool)) return result;
    if (round == most_rounds || result.iterations == options.max_iterations) break;
  }
  result.stop_reason = StopReason::iteration_limit;
  return result;
}

// The Bethe loss has corners where its messages have several optima. Once the optimiser is stuck at
// one, the convex surrogate takes over.
FitResult Fitting::run_surrogates(const FitOptions& options, std::span<const double> start) {
  if (!problem.use_surrogate(GraphMethod::bethe)) return run_once(options, start);
  const auto is_exact_on_cycles = [](const Piece& piece) {
    return piece.method == GraphMethod::exact && !piece.wiring->structure().is_forest();
  };
  if (std::ranges::none_of(graphs.pieces, is_exact_on_cycles)) loss = GraphLoss::bethe;
  FitResult first = run_once(options, start);
  if (first.stop_reason != StopReason::no_progress) return first;

  loss = GraphLoss::trw;
  problem.use_surrogate(GraphMethod::tree_reweighted);
  problem.prepare(options);
  FitResult result = run_once(continued(options, first.iterations), first.weights);
  result.iterations += first.iterations;
  return result;
}

FitResult Fitting::run(FitOptions options, std::span<const double> start) {
  if (options.algorithm == Algorithm::automatic && is_dense(adapted))
    options.algorithm = Algorithm::lbfgs;
  const Buffer<double> noise =
      start.empty() ? default_start(graphs, options.seed) : Buffer<double>();
  if (start.empty()) start = noise;
  require_start(adapted, start);
  problem.prepare(options);
  if (loss == GraphLoss::automatic) return run_surrogates(options, start);
  if (!decodes(loss)) return run_once(options, start);

  FitResult result =
      problem.is_partial() ? run_in_rounds(options, start) : run_once(options, start);
  // The proof needs a convex loss, and the true maximum.
  const auto is_exact = [](const Piece& piece) { return piece.method == GraphMethod::exact; };
  if (problem.is_partial() || !std::ranges::all_of(graphs.pieces, is_exact)) result.gap.reset();
  return result;
}

}  // namespace sepset::crf
