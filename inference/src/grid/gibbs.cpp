#include <algorithm>
#include <cmath>
#include <numeric>

#include "grid/run.hpp"
#include "sampling/sampler.hpp"

namespace sepset {
namespace {

using local::GridRun;

// Runs the chains one after another, each on all threads.
template <class T>
class GridChains {
 public:
  GridChains(const Grid& grid, GridRun<T>& run, const GridGibbsOptions& options)
      : run_(run),
        options_(options),
        random_(options.seed),
        states_(run.zeros(1)),
        sums_(run.zeros(grid.num_labels())),
        means_(run.zeros(grid.num_labels())),
        squares_(run.zeros(grid.num_labels())) {
    run.view.states = states_.data();
  }

  // `start` is empty, unless some pairs of labels are forbidden.
  void add_chain(const Assignment& start, const Deadline& deadline) {
    start.empty() ? sweep(kernels_.own_states, nullptr) : run_.set_labels(start, states_);
    const Deadline burning(deadline.rest(0.25));
    const std::size_t burn_in = options_.burn_in.value_or(options_.sweeps / 4);
    const std::size_t cooling = run_.needs_cooling() ? burn_in / 2 : 0;
    for (std::size_t k = 0; k < burn_in && !burning.passed(); ++k) {
      run_.cool(cooling - std::min(k, cooling), cooling);
      advance(nullptr);
    }
    run_.cool(0, cooling);
    std::size_t sweeps = 0;
    do {
      advance(sums_.data());
    } while (++sweeps < options_.sweeps && !deadline.passed());
    result_.sweeps += sweeps;
    result_.samples.push_back(run_.labels(states_));
    tally(sweeps);
  }

  GridSamples finish() {
    const local::GridLayout& layout = run_.layout;
    const auto chains = static_cast<double>(result_.samples.size());
    std::vector<double> totals(layout.array_size(1) / layout.lanes);
    std::vector<double> largest(totals.size());
    run_.for_each_block([&](std::size_t b) {
      layout.for_each_pixel(b, [&](std::size_t lane, std::size_t /*pixel*/) {
        const T* const row = &squares_[b * layout.block.row_length + lane];
        T squares = 0;
        for (std::size_t at = 0; at < layout.block.row_length; at += layout.lanes)
          squares = std::max(squares, row[at]);
        const double error = chains > 1 ? std::sqrt(squares / (chains * (chains - 1))) : unlimited;
        totals[b] += error;
        largest[b] = std::max(largest[b], error);
      });
    });
    result_.standard_error = std::ranges::max(largest);
    result_.mean_standard_error = std::accumulate(totals.begin(), totals.end(), 0.0) /
                                  static_cast<double>(layout.shape.pixels());
    result_.marginals = run_.finish(means_);
    return std::move(result_);
  }

 private:
  void sweep(local::GridKernel<T> kernel, T* sums) {
    run_.view.beliefs = sums;
    run_.view.key = sampling::next_seed(random_);
    run_.total(kernel, local::order_of(sweeps_done_));
  }

  void advance(T* sums) {
    sweep(kernels_.gibbs, sums);
    ++sweeps_done_;
    if (options_.progress) options_.progress(sweeps_done_);
  }

  // Welford's running mean and squared deviations, of the chains' own means.
  void tally(std::size_t sweeps) {
    const T per_sweep = 1 / static_cast<T>(sweeps);
    const T per_chain = 1 / static_cast<T>(result_.samples.size());
    run_.pool.for_ranges(sums_.size(), [&](std::size_t, std::size_t begin, std::size_t end) {
      for (std::size_t k = begin; k < end; ++k) {
        const T mean = std::exchange(sums_[k], 0) * per_sweep;
        const T deviation = mean - means_[k];
        means_[k] += deviation * per_chain;
        squares_[k] += deviation * (mean - means_[k]);
      }
    });
  }

  const local::GridMarginalKernels<T>& kernels_ = local::grid_marginal_kernels<T>();
  GridRun<T>& run_;
  const GridGibbsOptions& options_;
  Random random_;
  Buffer<T> states_;
  Buffer<T> sums_;  // Of the chain in progress.
  Buffer<T> means_;
  Buffer<T> squares_;
  std::size_t sweeps_done_ = 0;
  GridSamples result_;
};

}  // namespace

GridSamples gibbs(const Grid& grid, const GridGibbsOptions& options) {
  grid.check();
  sampling::check_count("the number of chains", options.chains, 1'000'000);
  sampling::check_count("the number of sweeps", options.sweeps, 1'000'000'000'000);
  const Deadline deadline(options.budget);
  constexpr std::size_t most_float_sweeps = 2000;  // Longer sums would lose digits.
  const local::GridNeeds needs{.budget = options.budget,
                               .precision = options.precision,
                               .needs_double = options.sweeps > most_float_sweeps,
                               .rows = 3 * grid.num_labels() + 1,
                               .result_bytes = options.chains * sizeof(State)};
  return local::run_on_grid(grid, needs, [&]<class T>(GridRun<T>& run) {
    const Assignment start = grid.compatibility.forbids()
                                 ? local::allowed_labels(grid, deadline.rest(0.25))
                                 : Assignment();
    GridChains<T> chains(grid, run, options);
    for (std::size_t c = 0; c < options.chains && (c == 0 || !deadline.passed()); ++c) {
      chains.add_chain(start, Deadline(deadline.rest(1 / static_cast<double>(options.chains - c))));
    }
    return chains.finish();
  });
}

}  // namespace sepset
