#pragma once

#include <unordered_map>
#include <vector>

#include "graph/compiled_graphs.hpp"
#include "graph/global_losses.hpp"
#include "graph/local_losses.hpp"
#include "sepset/learning/mapped_problem.hpp"

namespace sepset::crf {

// Any of the losses, with an example for each piece. Only one optimiser may run on it at a time,
// since the pieces keep their messages and chains.
//
// A piece of several complete labellings has one more row of potentials than its graph. The first
// of those is the mean score of the labellings, which is as linear in the weights as the rest, and
// is the only one that is observed.
class GraphProblem final : public MappedProblem {
 public:
  // Takes the features from `graphs`, which like the examples must outlive it.
  GraphProblem(CompiledGraphs& graphs, const GraphExamples& examples);

  [[nodiscard]] std::size_t num_potentials(std::size_t example) const override {
    return sizes_[example].potentials;
  }
  [[nodiscard]] std::size_t num_variables(std::size_t example) const override {
    return sizes_[example].variables;
  }
  [[nodiscard]] std::span<const std::uint32_t> observed(std::size_t example) const override;
  [[nodiscard]] bool is_fully_observed() const override;
  [[nodiscard]] Change measure(std::size_t example, std::span<const float> marginals,
                               std::span<const float> change) const override;

  // Forgets all messages and chains, and sets inference to suit these options.
  void prepare(const FitOptions& options);

  // Sets the method of the pieces that the automatic loss approximates. False if there are none.
  bool use_surrogate(GraphMethod method);

  [[nodiscard]] bool is_partial() const { return has_hidden_; }
  // For the losses that decode: gives the hidden variables their best states under these weights,
  // which then count as observed. Returns whether any has changed.
  bool complete_labels(std::span<const double> weights, const ThreadPool& pool);

  [[nodiscard]] std::size_t unsettled_graphs() const;

 private:
  template <class T>
  class GraphEvaluator;

  // How often a piece's labellings select a potential, on average.
  struct Frequency {
    std::uint32_t potential;
    double share;
  };
  // What each visit asks, kept close together.
  struct Sizes {
    std::uint32_t potentials;
    std::uint32_t variables;
  };
  struct Completion {
    Assignment labels;
    std::vector<std::uint32_t> observed;
  };

  // Appends the potentials that a site's labels select.
  void select_site(const Piece& piece, Variable variable, std::span<const State> labels,
                   std::vector<std::uint32_t>& selected) const;
  // Lists the potentials that the loss counts for these labels.
  void select(const Piece& piece, std::span<const State> labels,
              std::vector<std::uint32_t>& selected) const;
  [[nodiscard]] std::vector<Frequency> count_frequencies(const Piece& piece) const;

  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override;
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override;

  const GraphExamples* examples_;
  std::span<Piece> pieces_;
  std::vector<Sizes> sizes_;
  bool has_hidden_ = false;

  GraphSolverOptions solver_options_;
  std::unordered_map<const Wiring*, Ragged<Link>> links_;  // For pseudo-likelihood.
  Ragged<Frequency> frequencies_;                          // Of each piece; none for one sample.
  std::vector<Completion> completions_;                    // Of each piece, or of none.
  mutable std::vector<PieceMemory> memories_;
};

}  // namespace sepset::crf
