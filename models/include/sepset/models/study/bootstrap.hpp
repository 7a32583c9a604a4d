#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/models/study/summary.hpp"

// How far a score on a test set can be trusted. The units that are taken to be independent are
// sentences, since the errors within one are not.
namespace sepset {

// A sentence's part in a score, which is Sum earned / Sum possible. For F1 they are twice the
// correct spans, and the gold and predicted ones together.
struct Share {
  double earned = 0;
  double possible = 0;
};
using Shares = std::vector<Share>;

// NaN if nothing is possible.
[[nodiscard]] double score_of(std::span<const Share> shares);

// Resamples the sentences, in the same way for all scores. The intervals are bias-corrected and
// accelerated (Efron, 1987). The scores must outlive it.
class Bootstrap {
 public:
  Bootstrap(std::vector<std::span<const Share>> scores, std::size_t resamples, std::uint64_t seed,
            const ThreadPool& pool);

  [[nodiscard]] Estimate estimate(std::size_t score) const;
  [[nodiscard]] Estimate difference(std::size_t score, std::size_t subtracted) const;

 private:
  [[nodiscard]] std::vector<double> influences(std::size_t score) const;

  std::vector<std::span<const Share>> scores_;
  std::vector<std::vector<double>> replicates_;  // [score][resample]
};

// How often a difference at least so large, either way, arises when two models' answers to each
// sentence are swapped at random (Yeh, 2000).
[[nodiscard]] double paired_p_value(std::span<const Share> first, std::span<const Share> second,
                                    std::uint64_t seed);

}  // namespace sepset
