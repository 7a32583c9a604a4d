#pragma once

#include <limits>
#include <vector>

#include "optimisers/optimisers.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset {

// An l1 penalty that is nearly alone. Most weights then stay at 0 whatever a step does to their
// sums, so steps that count them all are too short to keep up with the moving centre.
inline bool is_lasso(Penalty penalty) { return penalty.l2 < 1e-3 * penalty.l1; }

// Stochastic dual coordinate ascent (Le Priol, Piche and Lacoste-Julien, 2018) on
//
//   loss(w) + l1 |w|_1 + l2 |w|^2 + (kappa / 2) |w - centre|^2.
//
// Each example has marginals of its own, which start at its labels. With v the observed counts less
// those that these marginals expect, w = shrink(v + kappa centre, l1) / (2 l2 + kappa). A step
// moves one example's marginals toward the model's.
class DualState {
 public:
  struct Pass {
    double loss = 0;        // Each example's, when it was visited.
    double divergence = 0;  // Between each example's marginals and the model's, likewise.
  };

  // An empty `centre` is 0. Given one, the marginals start as those of its model.
  DualState(const FitContext& context, double kappa, const Buffer<double>& centre);

  // Visits every example once, in random order.
  Pass run_pass();

  // From now on, measures every step exactly, at twice the cost.
  void take_more_care();

  // centre = w + momentum (w - the w of the previous call)
  void move_centre(double momentum);
  // By raising kappa, which must be above 0.
  void double_stiffness();

  [[nodiscard]] std::size_t doublings() const { return doublings_; }
  [[nodiscard]] double kappa() const { return kappa_; }
  [[nodiscard]] Buffer<double> weights() const;
  // The same, after freeing all else.
  [[nodiscard]] Buffer<double> finish() &&;
  [[nodiscard]] double penalty() const;
  // |kappa (w - centre)|^2: the gradient that the kappa term holds in check.
  [[nodiscard]] double squared_pull() const;
  // No more than the optimum of the objective without the kappa term. Needs l2 > 0.
  [[nodiscard]] double lower_bound() const;

 private:
  // A thread's share of each round, and its own copy of the weights.
  struct alignas(64) Shard {
    ExampleVisitor<float> visitor;
    Buffer<float> sums;
    Buffer<float> change;
    Buffer<float> counts;  // All 0 between steps.
    Pass pass;
  };

  // All that a step needs of one example beside its marginals, in one cache line.
  struct Example {
    std::size_t start = 0;  // In marginals_.
    std::size_t size = 0;
    double importance = 1;
    double entropy = 0;  // No more than that of its marginals.
    float caution = 1.2F;
    float last_push = 0;  // How its last change moved the marginals of its labels.
  };

  [[nodiscard]] std::size_t num_pieces() const;
  void start_from(const Buffer<float>& weights);
  void adapt_caution(std::size_t example, std::span<const float> change);
  void run_steps(Shard& shard, std::span<const std::uint32_t> examples, std::span<float> sums);
  void step(Shard& shard, std::size_t example, std::span<float> sums);
  double squared_counts(Shard& shard, std::size_t example, std::span<const float> change) const;
  void run_rounds();
  void merge(std::size_t begin, std::size_t end);

  FitContext context_;
  double kappa_;
  double stiffness_;  // 2 l2 + kappa
  float threshold_;   // w = shrink(sums, threshold)
  float sigma_ = 1;   // A shard counts its own changes this many times, for those it cannot see.
  double caution_;    // Below 1, steps are bold, and no example adapts its own caution.
  // An estimate that is too low makes an example overshoot, until its divergence stands out. Those
  // above this are measured exactly.
  double outlier_divergence_ = std::numeric_limits<double>::infinity();
  std::size_t doublings_ = 0;
  bool measures_exactly_ = false;
  bool is_first_pass_ = true;

  std::vector<Example> examples_;
  Buffer<float> marginals_;
  Buffer<float> sums_;  // (v + kappa centre) / stiffness
  Buffer<float> centre_;
  Buffer<float> previous_weights_;
  std::vector<std::uint32_t> order_;
  std::vector<Shard> shards_;
  Random random_;
};

}  // namespace sepset
