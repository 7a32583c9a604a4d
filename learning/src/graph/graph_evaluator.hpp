#pragma once

#include <algorithm>

#include "graph/graph_problem.hpp"

namespace sepset::crf {

template <class T>
class GraphProblem::GraphEvaluator final : public Evaluator<T> {
 public:
  explicit GraphEvaluator(const GraphProblem& problem)
      : problem_(&problem),
        features_(&problem.features_),
        global_(*problem.examples_, problem.solver_options_) {}

  void potentials(std::size_t example, std::span<const T> weights, T threshold,
                  std::span<T> out) override {
    features_->apply(piece(example).graph, weights.data(), threshold, out.data());
    if (problem_->frequencies_[example].empty()) return;
    double mean = 0;
    for (const auto [at, share] : problem_->frequencies_[example]) mean += share * out[at];
    const std::span<T> last_row = out.last(features_->stride);
    std::ranges::fill(last_row, 0);
    last_row[0] = static_cast<T>(mean);
  }
  void adjoint(std::size_t example, std::span<const T> values, T scale,
               std::span<T> weights) override {
    features_->add_adjoint(piece(example).graph, spread(example, values), scale, weights.data());
  }
  void tracked_adjoint(std::size_t example, std::span<const T> values, std::span<T> weights,
                       std::vector<WeightRun>& changed) override {
    features_->add_tracked_adjoint(piece(example).graph, spread(example, values), weights.data(),
                                   changed);
  }

  double marginals(std::size_t example, std::span<const T> potentials, std::span<T> out) override {
    const Wiring& wiring = *piece(example).wiring;
    const std::span<const T> scores = scores_of(example, potentials);
    if (out.empty()) return normalise(example, scores, out);
    std::ranges::fill(out.subspan(wiring.num_potentials()), 0);
    if (scores.size() == wiring.num_potentials()) {
      return normalise(example, scores, out.first(scores.size()));
    }
    values_.resize(scores.size());
    const double value = normalise(example, scores, values_);
    wiring.fold<T>(values_, out);
    return value;
  }

  void best(std::size_t example, std::span<const T> potentials,
            std::vector<std::uint32_t>& selected) override {
    const std::span<const State> found =
        global_.best(piece(example), scores_of(example, potentials));
    // Hidden variables have no wrong states.
    const auto is_right = [](State state, State label) {
      return state == label || label == hidden_state;
    };
    const bool is_accepted =
        !problem_->completions_.empty() && std::ranges::equal(found, labels(example), is_right);
    problem_->select(piece(example), is_accepted ? completed_labels(example) : found, selected);
  }

  void prefetch(std::size_t example) override {
    features_->prefetch(piece(example).graph);
    prefetch_range(piece(example).wiring, piece(example).wiring + 1);
    const auto selected = problem_->observed(example);
    prefetch_range(selected.data(), selected.data() + selected.size());
  }
  void prefetch_weights(std::size_t example, std::span<const T> weights) override {
    features_->prefetch_weights(piece(example).graph, weights.data());
    const auto* const compiled =
        reinterpret_cast<const char*>(&piece(example).wiring->structure().compiled());
    prefetch_range(compiled, compiled + 256);
  }

  // The best labelling that agrees with the piece's. Valid until the next call.
  std::span<const State> best_completion(std::size_t example, std::span<const T> weights) {
    values_.resize(problem_->num_potentials(example));
    potentials(example, weights, 0, values_);
    return naming(example, [&] {
      return global_.best(piece(example), scores_of(example, values_), labels(example));
    });
  }

 private:
  [[nodiscard]] const Piece& piece(std::size_t example) const { return problem_->pieces_[example]; }
  [[nodiscard]] std::span<const State> labels(std::size_t example) const {
    return problem_->examples_->labels(piece(example).graph, piece(example).samples[0].labelling);
  }
  [[nodiscard]] std::span<const State> completed_labels(std::size_t example) const {
    return piece(example).is_partial ? problem_->completions_[example].labels : labels(example);
  }

  std::span<const T> scores_of(std::size_t example, std::span<const T> potentials) {
    const Wiring& wiring = *piece(example).wiring;
    return wiring.scores(potentials.first(wiring.num_potentials()), scores_);
  }

  // The values, with that of the mean score handed on to the potentials that it is made of.
  const T* spread(std::size_t example, std::span<const T> values) {
    if (problem_->frequencies_[example].empty()) return values.data();
    values_.assign(values.begin(), values.end());
    const double of_mean = values[values.size() - features_->stride];
    for (const auto [at, share] : problem_->frequencies_[example]) {
      values_[at] += static_cast<T>(of_mean * share);
    }
    return values_.data();
  }

  auto naming(std::size_t example, auto infer) const {
    try {
      return infer();
    } catch (const Impossible&) {
      throw Impossible(problem_->examples_->name(piece(example).graph) +
                       ": every labelling that agrees with the known labels is forbidden.");
    }
  }

  double normalise(std::size_t example, std::span<const T> scores, std::span<T> out) {
    const Piece& own = piece(example);
    switch (own.loss) {
      case GraphLoss::pseudo_likelihood:
        return local_.pseudo_likelihood(own, problem_->links_.at(own.wiring), *problem_->examples_,
                                        scores, out);
      case GraphLoss::piecewise:
        return local_.piecewise(*own.wiring, scores, out);
      case GraphLoss::perceptron:
      case GraphLoss::max_margin:
        return global_.hinge(own, completed_labels(example), scores, out);
      default:
        return naming(example, [&] {
          return global_.likelihood(own, problem_->memories_[example], scores, out);
        });
    }
  }

  const GraphProblem* problem_;
  const FeatureMap* features_;
  GlobalLosses<T> global_;
  LocalLosses<T> local_;
  Buffer<T> scores_;
  Buffer<T> values_;
};

}  // namespace sepset::crf
