#pragma once

#include <span>
#include <vector>

#include "sepset/inference/gibbs.hpp"

namespace sepset::sampling {

// What the diagnostics need of a round, in memory that depends on neither sweeps nor chains. Each
// chain is cut into halves, and each half into batches. For each state there is the sum s of its
// probabilities, and the sums of s^2 / length over the batches and over the halves: a one-way
// analysis of variance, which holds even if the time limit makes the lengths unequal.
class Tally {
 public:
  explicit Tally(std::size_t num_entries);

  // For a Walker to drain into.
  [[nodiscard]] std::span<double> batch() { return batch_; }
  void end_batch(std::size_t length);
  void end_half();

  void add(const Tally& other);

  [[nodiscard]] std::size_t draws() const { return draws_; }
  [[nodiscard]] std::size_t halves() const { return halves_; }
  // Sets the marginals, their standard errors, r_hat and effective_samples. It needs some draws.
  void summarise(const FactorGraph& graph, GibbsResult& result) const;

 private:
  struct Entry {
    double half = 0;  // The sum over the half in progress.
    double sum = 0;
    double batch_squares = 0;
    double half_squares = 0;
  };
  Buffer<double> batch_;
  Buffer<Entry> entries_;
  std::size_t half_length_ = 0;
  std::size_t draws_ = 0;
  std::size_t batches_ = 0;
  std::size_t halves_ = 0;
};

}  // namespace sepset::sampling
