// With many labels, each chain goes to a ChainSolver, which puts the labels across the lanes.

#include <cmath>

#include "chain/set/state.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset {
namespace {

class OneChain {
 public:
  OneChain(ChainSetState& set, const ChainSetQuery& query, std::size_t part, std::size_t chain)
      : set_(set),
        query_(query),
        part_(part),
        work_(set.parts[part]),
        begin_(set.starts[chain]),
        end_(set.starts[chain + 1]) {}

  double solve() {
    load();
    if (query_.labels != nullptr) return best_score();
    if (query_.visit != nullptr) hand_over_beliefs();
    return work_.solver.log_partition();
  }

 private:
  void load() {
    const std::size_t labels = set_.labels;
    const std::size_t size = (end_ - begin_) * padded(labels);
    constexpr double arrays = 6;  // These rows, and the solver's.
    if (size > work_.chain_rows.size())
      require_memory(arrays * static_cast<double>(size) * sizeof(double), "one sequence");
    make_room(work_.chain_rows, size);
    for_each_tile(begin_, end_, [&](const Tile& tile) {
      load_tile(set_, query_.scores, part_, tile);
      pair_rows(tile, labels, work_.bundle.log_states.data(),
                [](double in_tile, double& in_chain) { in_chain = in_tile; });
    });
    work_.solver.load({.length = end_ - begin_,
                       .num_labels = labels,
                       .states = {work_.chain_rows.data(), (end_ - begin_) * labels},
                       .transitions = query_.scores.transitions,
                       .start = query_.scores.start});
  }

  // Calls visit(number in the tile, number in chain_rows) for each position and label.
  void pair_rows(const Tile& tile, std::size_t stride, double* numbers, auto visit) {
    const std::size_t labels = set_.labels;
    const std::size_t lanes = tile.lanes;
    for (std::size_t row = 0; row < tile.rows; ++row, numbers += labels * lanes) {
      for (std::size_t lane = 0; lane < lanes && row < tile.length[lane]; ++lane) {
        double* const in_chain = &work_.chain_rows[(tile.first[lane] + row - begin_) * stride];
        for (std::size_t j = 0; j < labels; ++j) visit(numbers[j * lanes + lane], in_chain[j]);
      }
    }
  }

  double best_score() {
    const std::span<Label> path(&(*query_.labels)[begin_], end_ - begin_);
    try {
      work_.solver.viterbi(path);
    } catch (const Impossible&) {
      return forbidden;
    }
    return work_.solver.chain().log_score(path);
  }

  void hand_over_beliefs() {
    const std::size_t labels = set_.labels;
    const std::size_t stride = work_.solver.stride();
    const std::span marginals(work_.chain_rows.data(), (end_ - begin_) * stride);
    work_.pairs.resize(labels * stride);
    try {
      work_.solver.state_marginals(marginals);
      work_.solver.summed_pair_marginals(work_.pairs);
    } catch (const Impossible&) {
      std::ranges::fill(marginals, 0);
      std::ranges::fill(work_.pairs, 0);
    }
    for (std::size_t i = 0; i < labels; ++i) {
      work_.start_counts[i] += marginals[i];
      for (std::size_t j = 0; j < labels; ++j)
        work_.transition_counts[i * labels + j] += work_.pairs[i * stride + j];
    }
    for_each_tile(begin_, end_, [&](const Tile& tile) {
      double* const numbers = work_.bundle.rows.data();
      if (tile.length[tile.lanes - 1] < tile.rows)
        std::fill_n(numbers, tile.rows * labels * tile.lanes, 0.0);
      pair_rows(tile, stride, numbers,
                [](double& in_tile, double in_chain) { in_tile = in_chain; });
      (*query_.visit)(part_, tile, numbers);
    });
  }

  ChainSetState& set_;
  const ChainSetQuery& query_;
  std::size_t part_;
  ChainSetPart& work_;
  std::size_t begin_;
  std::size_t end_;
};

}  // namespace

// A chain belongs to the part whose share of the positions it starts in.
void solve_one_by_one(ChainSetState& set, const ChainSetQuery& query) {
  const std::vector<std::size_t>& starts = set.starts;
  set.pool.for_ranges(starts.back(), [&](std::size_t part, std::size_t begin, std::size_t end) {
    auto chain = static_cast<std::size_t>(std::ranges::lower_bound(starts, begin) - starts.begin());
    for (; starts[chain] < end; ++chain) {
      if (starts[chain] < starts[chain + 1])
        query.log_totals[chain] = OneChain(set, query, part, chain).solve();
    }
  });
}

}  // namespace sepset
