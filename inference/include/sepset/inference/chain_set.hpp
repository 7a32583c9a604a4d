#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "sepset/graph/chain.hpp"

// Exact inference on many chains, or on very long ones, that share their start and transition
// scores. The state scores are asked for a tile at a time, and marginals are handed over likewise.
namespace sepset {

// Runs of consecutive positions side by side, one in each lane of the processor's vectors of
// double. A tile's numbers are laid out as [row][label][lane].
struct Tile {
  static constexpr std::size_t max_lanes = 8;

  std::size_t rows = 0;
  std::size_t lanes = 0;
  std::array<std::size_t, max_lanes> first{};
  std::array<std::size_t, max_lanes> length{};  // At most `rows`, and possibly 0.

  // Rows past the end of a run repeat a position. They need valid scores, and get marginals of 0.
  [[nodiscard]] std::size_t position(std::size_t row, std::size_t lane) const {
    return first[lane] + std::min(row, std::max<std::size_t>(length[lane], 1) - 1);
  }
};

// Covers the positions from `begin` to `end` with tiles that stay in cache.
void for_each_tile(std::size_t begin, std::size_t end,
                   const std::function<void(const Tile&)>& visit);

// Log-potentials: finite or -inf.
struct ChainSetScores {
  std::span<const double> start;        // [label]
  std::span<const double> transitions;  // [from][to]
  // Writes a tile's state scores, perhaps more than once. Calls with the same `part`, which is
  // below the number of threads, never overlap.
  std::function<void(std::size_t part, const Tile&, double* scores)> states;
};

// A chain without an allowed path gets a log Z of -inf, and adds nothing to the counts.
struct ChainSetBeliefs {
  std::vector<double> log_partitions;     // [chain]
  std::vector<double> start_counts;       // p(y_0 = j), summed over the chains.
  std::vector<double> transition_counts;  // The pair marginals, summed likewise, as [i][j].
};

struct ChainSetPaths {
  Path labels;                     // [position]; 0 along a chain without an allowed path.
  std::vector<double> log_scores;  // [chain]; -inf for such a chain.
};

class ChainSet {
 public:
  // Gets every position once. What a part gets, and in which order, depends on nothing but the
  // chains and the number of threads.
  using Visitor = std::function<void(std::size_t part, const Tile&, const double* marginals)>;

  // `starts` has the first position of each chain, and then the total. 0 threads: one per core.
  ChainSet(std::span<const std::size_t> starts, std::size_t num_labels, std::size_t threads = 0,
           std::stop_token stop = {});
  ChainSet(ChainSet&&) noexcept;
  ChainSet& operator=(ChainSet&&) noexcept;
  ~ChainSet();

  [[nodiscard]] std::size_t num_parts() const;

  [[nodiscard]] std::vector<double> log_partitions(const ChainSetScores& scores);
  [[nodiscard]] ChainSetBeliefs beliefs(const ChainSetScores& scores, const Visitor& visit);
  [[nodiscard]] ChainSetPaths viterbi(const ChainSetScores& scores);

 private:
  std::unique_ptr<struct ChainSetState> state_;
};

}  // namespace sepset
