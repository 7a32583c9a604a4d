#pragma once

#include <Eigen/Core>
#include <functional>
#include <span>
#include <vector>

#include "sepset/graph/chain.hpp"
#include "sepset/learning/fit.hpp"

namespace sepset {

// The values that are not 0 of all feature functions on one input.
struct FeatureValues {
  struct Term {
    std::size_t feature;
    std::size_t position;
    std::optional<Label> previous;  // None for a state function.
    Label label;
    double value;
  };

  std::size_t length = 0;
  std::size_t num_labels = 0;
  std::size_t num_features = 0;
  std::vector<Term> terms;

  [[nodiscard]] ChainScores scores(const Eigen::VectorXd& weights) const;
  [[nodiscard]] Eigen::VectorXd totals(std::span<const Label> path) const;
  [[nodiscard]] Eigen::VectorXd expected_totals(const Eigen::VectorXd& weights) const;
};

[[nodiscard]] FitResult fit(std::span<const FeatureValues> inputs, std::span<const Path> paths,
                            const FitOptions& options);

// The matrix form of a chain: Z is the product of these, and a path's weight that of one entry from
// each. The first is a row, the last a column of ones. They are not logs, so they can overflow.
[[nodiscard]] std::vector<Eigen::MatrixXd> transfer_matrices(const Chain& chain);

// A linear-chain CRF in its parametric form, over feature functions that the caller writes:
//
//   log p(y | x) = Sum_t Sum_k w_k f_k(y_t-1, y_t, x, t) - log Z(x)
//
// `Input` is any type with a size(). The functions may look at all of it.
template <class Input>
class FunctionCrf {
 public:
  using StateFunction = std::function<double(Label label, const Input& x, std::size_t t)>;
  // Called from t = 1 on.
  using TransitionFunction =
      std::function<double(Label previous, Label label, const Input& x, std::size_t t)>;

  explicit FunctionCrf(std::size_t num_labels) : num_labels_(num_labels) {}

  void add_state(StateFunction function, double weight = 0) {
    add({std::move(function), nullptr}, weight);
  }
  void add_transition(TransitionFunction function, double weight = 0) {
    add({nullptr, std::move(function)}, weight);
  }

  // In the order in which the functions were added.
  [[nodiscard]] const Eigen::VectorXd& weights() const { return weights_; }

  // The chain for chain_bp(), viterbi() and the other queries.
  [[nodiscard]] ChainScores scores(const Input& x) const { return values(x).scores(weights_); }

  // The vector form: log p(y | x) = weights() . features(x, y) - log Z(x).
  [[nodiscard]] Eigen::VectorXd features(const Input& x, const Path& y) const {
    return values(x).totals(y);
  }
  [[nodiscard]] Eigen::VectorXd expected_features(const Input& x) const {
    return values(x).expected_totals(weights_);
  }

  [[nodiscard]] std::vector<Eigen::MatrixXd> matrices(const Input& x) const {
    return transfer_matrices(scores(x).view());
  }

  // Replaces the weights.
  FitSummary train(const std::vector<Input>& inputs, const std::vector<Path>& paths,
                   const FitOptions& options = {}) {
    std::vector<FeatureValues> examples;
    examples.reserve(inputs.size());
    for (const Input& x : inputs) examples.push_back(values(x));
    const FitResult result = fit(examples, paths, options);
    std::copy_n(result.weights.begin(), weights_.size(), weights_.begin());
    return static_cast<const FitSummary&>(result);
  }

 private:
  struct Function {
    StateFunction state;
    TransitionFunction transition;
  };

  void add(Function function, double weight) {
    functions_.push_back(std::move(function));
    weights_.conservativeResize(weights_.size() + 1);
    weights_[weights_.size() - 1] = weight;
  }

  [[nodiscard]] FeatureValues values(const Input& x) const {
    FeatureValues found{x.size(), num_labels_, functions_.size()};
    const auto keep = [&](const FeatureValues::Term& term) {
      if (term.value != 0) found.terms.push_back(term);
    };
    for (std::size_t k = 0; k < functions_.size(); ++k) {
      const auto& [state, transition] = functions_[k];
      for (std::size_t t = 0; t < found.length; ++t) {
        for (Label j = 0; j < num_labels_; ++j) {
          if (state) keep({k, t, std::nullopt, j, state(j, x, t)});
          if (!transition || t == 0) continue;
          for (Label i = 0; i < num_labels_; ++i) keep({k, t, i, j, transition(i, j, x, t)});
        }
      }
    }
    return found;
  }

  std::size_t num_labels_;
  std::vector<Function> functions_;
  Eigen::VectorXd weights_;
};

}  // namespace sepset
