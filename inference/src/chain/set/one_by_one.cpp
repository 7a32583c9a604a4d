// With many labels, each chain goes to a ChainSolver, which puts the labels across the lanes.
//
// A long chain goes in windows that stay in cache. Each shares its last position with the next,
// which begins from the forward message there: its checkpoint. Marginals and paths then take a
// second pass, from the last window to the first.

#include <cmath>

#include "chain/set/state.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset {
namespace {

constexpr std::size_t window_size = 512;

class OneChain {
 public:
  OneChain(ChainSetState& set, const ChainSetQuery& query, std::size_t part, std::size_t chain)
      : set_(set),
        query_(query),
        part_(part),
        work_(set.parts[part]),
        begin_(set.starts[chain]),
        end_(set.starts[chain + 1]),
        last_window_((std::max<std::size_t>(end_ - begin_, 2) - 2) / window_size) {
    make_room(work_.checkpoints, last_window_ * labels_);
  }

  double solve() {
    try {
      if (query_.labels != nullptr) return best_score();
      const double log_z = sweep_forward();
      if (query_.visit != nullptr) hand_over_beliefs();
      return log_z;
    } catch (const Impossible&) {
      if (query_.visit == nullptr) return forbidden;
      work_.chain_rows.assign(window_size * stride_, 0);
      for (std::size_t first = begin_; first < end_; first += window_size)
        hand_over(first, std::min(first + window_size, end_));
      return forbidden;
    }
  }

 private:
  [[nodiscard]] std::size_t first_of(std::size_t window) const {
    return begin_ + window * window_size;
  }
  std::span<double> checkpoint(std::size_t window) {
    return {&work_.checkpoints[(window - 1) * labels_], labels_};
  }

  // Gives the solver a window, with `closing` added to its last row. Returns its length.
  std::size_t load(std::size_t window, std::span<const double> closing = {},
                   std::size_t lookahead = 0) {
    const std::size_t first = first_of(window);
    const std::size_t length = std::min(window_size + 1 + lookahead, end_ - first);
    make_room(work_.chain_rows, length * stride_);
    for_each_tile(first, first + length, [&](const Tile& tile) {
      load_tile(set_, query_.scores, part_, tile);
      kernels_.tile_to_window(tile, labels_, work_.bundle.log_states.data(), rows_from(first));
    });
    if (window > 0) std::ranges::copy(checkpoint(window), work_.chain_rows.begin());
    solver_.load({.length = length,
                  .num_labels = labels_,
                  .states = {work_.chain_rows.data(), length * stride_},
                  .transitions = set_.padded_transitions,
                  .start = window == 0 ? query_.scores.start : std::span<const double>(),
                  .end = closing,
                  .stride = stride_});
    return length;
  }

  Window rows_from(std::size_t first) { return {work_.chain_rows.data(), first, stride_}; }

  // Leaves the last window in the solver.
  double sweep_forward() {
    double log_z = 0;
    for (std::size_t window = 0; window < last_window_; ++window) {
      load(window);
      solver_.log_filtered(window_size, checkpoint(window + 1));
      log_z += solver_.log_partition();
    }
    const std::size_t length = load(last_window_);
    if (query_.visit != nullptr) take_marginals(length);
    return log_z + solver_.log_partition();
  }

  void take_marginals(std::size_t length) {
    solver_.state_marginals({work_.chain_rows.data(), length * stride_});
    work_.pairs.resize(labels_ * stride_);
    solver_.summed_pair_marginals(work_.pairs);
    for (std::size_t i = 0; i < labels_; ++i) {
      for (std::size_t j = 0; j < labels_; ++j)
        work_.transition_counts[i * labels_ + j] += work_.pairs[i * stride_ + j];
    }
  }

  // What comes from the right into a shared position is its marginal over its forward message.
  void hand_over_beliefs() {
    hand_over(first_of(last_window_), end_);
    for (std::size_t window = last_window_; window-- > 0;) {
      const std::span<double> closing = checkpoint(window + 1);
      for (std::size_t j = 0; j < labels_; ++j) {
        const double marginal = work_.chain_rows[j];
        closing[j] = marginal > 0 ? std::log(marginal) - closing[j] : forbidden;
      }
      take_marginals(load(window, closing));
      hand_over(first_of(window), first_of(window + 1));
    }
    for (std::size_t j = 0; j < labels_; ++j) work_.start_counts[j] += work_.chain_rows[j];
  }

  void hand_over(std::size_t first, std::size_t end) {
    for_each_tile(first, end, [&](const Tile& tile) {
      make_room(work_.bundle.rows, tile.rows * labels_ * tile.lanes);
      kernels_.window_to_tile(tile, labels_, rows_from(first), work_.bundle.rows.data());
      (*query_.visit)(part_, tile, work_.bundle.rows.data());
    });
  }

  // A window's share of the best path and of its score, and the label that it ends in.
  struct Leg {
    double log_score;
    Label last;
  };

  Leg trace(std::size_t window, std::size_t loaded) {
    work_.path.resize(loaded);
    solver_.viterbi(work_.path);
    Chain own = solver_.chain();
    own.length = std::min(loaded, window_size + 1);
    own.states = own.states.first(own.length * stride_);
    const std::span path(work_.path.data(), own.length);
    std::ranges::copy(path.first(window < last_window_ ? window_size : own.length),
                      &(*query_.labels)[first_of(window)]);
    return {own.log_score(path) - (window > 0 ? checkpoint(window)[path[0]] : 0), path.back()};
  }

  // Looking a little ahead, a window nearly always ends in the label that the next turns out to
  // begin with. Only those that do not are solved again.
  double best_score() {
    constexpr std::size_t lookahead = 32;
    if (last_window_ == 0) return trace(0, load(0)).log_score;
    std::vector<Leg> legs(last_window_ + 1);
    for (std::size_t window = 0; window <= last_window_; ++window) {
      legs[window] = trace(window, load(window, {}, lookahead));
      if (window < last_window_) solver_.best_scores(window_size, checkpoint(window + 1));
    }
    double log_score = legs.back().log_score;
    for (std::size_t window = last_window_; window-- > 0;) {
      const Label last = (*query_.labels)[first_of(window + 1)];
      if (legs[window].last != last) {
        std::vector<double> closing(labels_, forbidden);
        closing[last] = 0;
        legs[window] = trace(window, load(window, closing));
      }
      log_score += legs[window].log_score;
    }
    return log_score;
  }

  const BundleKernels& kernels_ = bundle_kernels();
  ChainSetState& set_;
  const ChainSetQuery& query_;
  std::size_t part_;
  ChainSetPart& work_;
  ChainSolver<double>& solver_ = work_.solver;
  std::size_t labels_ = set_.labels;
  std::size_t stride_ = padded(labels_);
  std::size_t begin_;
  std::size_t end_;
  std::size_t last_window_;
};

}  // namespace

// A chain belongs to the part whose share of the positions it starts in.
void solve_one_by_one(ChainSetState& set, const ChainSetQuery& query) {
  const std::size_t stride = padded(set.labels);
  set.padded_transitions.assign(set.labels * stride, 0);
  for (std::size_t i = 0; i < set.labels; ++i) {
    std::copy_n(&query.scores.transitions[i * set.labels], set.labels,
                &set.padded_transitions[i * stride]);
  }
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
