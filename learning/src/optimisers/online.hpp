#pragma once

#include <vector>

#include "optimisers/optimisers.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/random.hpp"
#include "vector_ops.hpp"

// What the methods that step after each example share.
namespace sepset {

// A^T values for one example, in time that does not depend on the number of weights.
class ExampleCounts {
 public:
  explicit ExampleCounts(std::size_t num_weights) : dense_(num_weights, 0) {}

  // Hands them to consume(runs, dense counts), which must leave them all 0.
  void find(Evaluator<float>& evaluator, std::size_t example, std::span<const float> values,
            auto consume) {
    runs_.clear();
    evaluator.tracked_adjoint(example, values, dense_, runs_);
    consume(std::span<const WeightRun>(runs_), dense_.data());
  }

  // Those that are not 0, each once.
  std::span<const WeightCount> list(Evaluator<float>& evaluator, std::size_t example,
                                    std::span<const float> values) {
    listed_.clear();
    find(evaluator, example, values,
         [&](auto runs, float* dense) { take_counts(runs, dense, listed_); });
    return listed_;
  }

 private:
  Buffer<float> dense_;
  std::vector<WeightRun> runs_;
  std::vector<WeightCount> listed_;
};

// The examples that matter, in a new random order for each pass.
class ExampleOrder {
 public:
  explicit ExampleOrder(const FitContext& context)
      : stop_(context.options.stop), random_(context.options.seed) {
    for (std::size_t e = 0; e < context.problem.num_examples(); ++e) {
      if (context.problem.importance(e) > 0) order_.push_back(static_cast<std::uint32_t>(e));
    }
  }

  [[nodiscard]] std::size_t size() const { return order_.size(); }
  void shuffle() { random_.shuffle(std::span(order_)); }

  // Calls step(example) for the first `count`, while the next ones are fetched into cache.
  void visit(std::size_t count, Evaluator<float>& evaluator, std::span<const float> weights,
             auto step) const {
    for (std::size_t k = 0; k < count; ++k) {
      throw_if_cancelled(stop_);
      if (k + 2 < count) {
        evaluator.prefetch_weights(order_[k + 1], weights);
        evaluator.prefetch(order_[k + 2]);
      }
      step(order_[k]);
    }
  }

 private:
  std::stop_token stop_;
  Random random_;
  std::vector<std::uint32_t> order_;
};

}  // namespace sepset
