#pragma once

#include <span>

#include "graph/pieces.hpp"

// The losses that run inference on a whole graph.
namespace sepset::crf {

// What one visit to a piece leaves for the next.
struct PieceMemory {
  WarmStart free;
  std::vector<WarmStart> clamped;  // For each sample of a partial piece.
  bool is_settled = true;          // Whether the messages converged.
  double checked_at = 0;           // log Z when they last started afresh.
  bool is_unstable = false;        // Whether that led to another optimum.
};

// How many Gibbs chains run on a piece's graph without its labels.
[[nodiscard]] std::size_t num_chains(const Piece& piece);

// Each call writes the gradient of its result by the scores, unless `out` is empty.
template <class T>
class GlobalLosses {
 public:
  // The options' method must be `exact`; each piece has its own.
  GlobalLosses(const GraphExamples& examples, GraphSolverOptions options)
      : examples_(&examples), options_(std::move(options)) {}

  // log Z. For a partial piece, less the mean log Z of its samples with their labels held fixed.
  double likelihood(const Piece& piece, PieceMemory& memory, std::span<const T> scores,
                    std::span<T> out);

  // The highest score + number of wrong labels. `completed` has states for the hidden variables
  // too, though any is right for those.
  double hinge(const Piece& piece, std::span<const State> completed, std::span<const T> scores,
               std::span<T> out);

  // The best labelling that agrees with `given`, unless that is empty. Valid until the next call.
  std::span<const State> best(const Piece& piece, std::span<const T> scores,
                              std::span<const State> given = {});

 private:
  // A sample whose labels alone reach this log Z.
  struct Floor {
    std::size_t sample = 0;
    double log_partition = forbidden;
  };

  [[nodiscard]] std::span<const State> labels(const Piece& piece, std::size_t sample) const {
    return examples_->labels(piece.graph, piece.samples[sample].labelling);
  }
  GraphSolverOptions options_for(const Piece& piece) const;
  std::span<const T> clamped(const Piece& piece, std::span<const T> scores,
                             std::span<const State> given);
  void start_chains(const Piece& piece, WarmStart& chains) const;
  GraphSolution escape(const Piece& piece, PieceMemory& memory, GraphSolution best, Floor floor,
                       std::span<const T> scores, std::span<T> out);
  double solve_free(const Piece& piece, PieceMemory& memory, Floor floor, std::span<const T> scores,
                    std::span<T> out);

  const GraphExamples* examples_;
  GraphSolverOptions options_;
  GraphSolver<T> solver_;
  Buffer<T> changed_scores_;
  Buffer<T> other_marginals_;
  Buffer<T> mean_marginals_;
  Assignment assignment_;
};

}  // namespace sepset::crf
