#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "local/arrangements.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/inference/gibbs.hpp"

// What Gibbs sampling and annealing ask of a scheme. All of it is in the terms of an OpenGraph.
namespace sepset::sampling {

// Weakens the factors. As it stands, it changes nothing.
struct Softening {
  double scale = 1;  // Above 0.
  double floor = forbidden;
  double unary_scale = 1;  // Summed unaries take this instead, and no floor.

  [[nodiscard]] Softening for_unary() const { return {.scale = unary_scale}; }
  // For a log-potential less the largest in its table.
  double operator()(double entry) const { return std::max(scale * entry, floor); }
};

// An assignment on the move, with the workspace that moves it.
class Walker {
 public:
  virtual ~Walker() = default;

  virtual void set(const Assignment& assignment) = 0;
  virtual void get(Assignment& assignment) const = 0;

  // Draws every variable once. With `record`, it sums the distributions that they were drawn from.
  virtual void sweep(Random& random, const Softening& softening, bool record) = 0;
  // Adds those sums to an array laid out like variable_rows(), and clears them.
  virtual void drain(std::span<double> sums) = 0;
  static constexpr std::size_t sweeps_per_drain = 64;  // More would lose digits in float.

  // How much the log score of the assignment rises from one softening to the other.
  [[nodiscard]] virtual double log_ratio(const Softening& from, const Softening& to) const = 0;
};

// A graph compiled for a scheme. It must outlive its walkers.
class Sampler {
 public:
  virtual ~Sampler() = default;

  [[nodiscard]] virtual GibbsScheme scheme() const = 0;
  // Of a sweep, in rough nanoseconds. It depends on the graph alone.
  [[nodiscard]] virtual double cost() const = 0;
  // With a pool, the walker may share each sweep among its threads.
  [[nodiscard]] virtual std::unique_ptr<Walker> walker(const ThreadPool* pool) const = 0;
};

// Unless `kept` is null, it holds the graph's layout from call to call.
[[nodiscard]] std::unique_ptr<Sampler> colour_sampler(const FactorGraph& graph,
                                                      const Budget& budget, const ThreadPool& pool,
                                                      const local::Arrangements* kept);
// For trees and for single sites.
[[nodiscard]] std::unique_ptr<Sampler> block_sampler(const FactorGraph& graph, GibbsScheme scheme,
                                                     const Budget& budget, std::uint64_t seed);
// `automatic` gives colours. Those give way to single sites if float is too coarse for the tables.
[[nodiscard]] std::unique_ptr<Sampler> make_sampler(const FactorGraph& graph, GibbsScheme scheme,
                                                    const Budget& budget, const ThreadPool& pool,
                                                    std::uint64_t seed,
                                                    const local::Arrangements* kept = nullptr);

// For each variable, the sum of the factors that are on it alone.
[[nodiscard]] Ragged<double> summed_unaries(const FactorGraph& graph);

// Whether a factor forbids anything.
[[nodiscard]] bool has_zeros(const FactorGraph& graph);

// Each of a job's chains or runs has its own stream, whichever thread it is on.
[[nodiscard]] inline std::uint64_t next_seed(Random& random) { return random.below(SIZE_MAX); }

// Throws unless the count is from 1 to `most`.
void check_count(std::string_view what, std::size_t count, std::size_t most);

}  // namespace sepset::sampling
