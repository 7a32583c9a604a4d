#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/learning/problem.hpp"

namespace sepset {

// l1 Sum |w| + l2 Sum w^2
struct Penalty {
  double l1 = 0;
  double l2 = 0;
};

// An evaluator with the arrays for one example, which is what a thread needs to visit examples.
template <class Scalar>
class ExampleVisitor {
 public:
  explicit ExampleVisitor(const Problem& problem)
      : problem_(&problem), evaluator_(problem.evaluator<Scalar>()) {}

  // Computes the example's potentials, and its marginals if asked. Returns -log p(labels).
  double visit(std::size_t example, std::span<const Scalar> weights, Scalar threshold,
               bool with_marginals);

  // After a visit with marginals, turns them into the gradient of its result by the potentials.
  std::span<Scalar> residual(std::size_t example);

  // After a visit with marginals, turns them into their derivative as the weights move along
  // `direction`.
  std::span<Scalar> derivative(std::size_t example, std::span<const Scalar> direction);

  [[nodiscard]] double log_partition() const { return log_partition_; }
  [[nodiscard]] std::span<Scalar> potentials() { return {potentials_.data(), size_}; }
  [[nodiscard]] std::span<Scalar> marginals() { return {marginals_.data(), size_}; }
  [[nodiscard]] Evaluator<Scalar>& evaluator() { return *evaluator_; }

 private:
  const Problem* problem_;
  std::unique_ptr<Evaluator<Scalar>> evaluator_;
  Buffer<Scalar> potentials_;
  Buffer<Scalar> marginals_;
  Buffer<Scalar> direction_;
  Buffer<Scalar> shifted_;
  std::size_t size_ = 0;
  double log_partition_ = 0;
};

// The loss plus the penalty. Each thread takes a fixed share of the examples, and the shares are
// added in order, so the same number of threads gives the same bits.
template <class Scalar>
class Objective {
 public:
  Objective(const Problem& problem, Penalty penalty, const ThreadPool& pool,
            std::stop_token stop = {});

  // Unless `gradient` is empty, writes the gradient of all but the l1 term.
  double operator()(std::span<const Scalar> weights, std::span<Scalar> gradient = {});

  // The Hessian of all but the l1 term, times `direction`.
  void hessian_times(std::span<const Scalar> weights, std::span<const Scalar> direction,
                     std::span<Scalar> product);

 private:
  struct alignas(64) Share {
    ExampleVisitor<Scalar> visitor;
    std::size_t begin = 0;
    std::size_t end = 0;
    Buffer<Scalar> gradient;  // The first share writes to the caller's instead.
    double value = 0;
  };
  void add_loss(Share& share, std::span<const Scalar> weights, std::span<Scalar> gradient) const;
  // Calls work(share, its own copy of `out`) for the shares side by side.
  void run_shares(std::span<Scalar> out, auto work);

  const Problem* problem_;
  Penalty penalty_;
  const ThreadPool* pool_;
  std::stop_token stop_;
  std::vector<Share> shares_;
};

// How often the labels select each weight's feature, times its value and the importance.
[[nodiscard]] Buffer<double> observed_counts(const Problem& problem);

}  // namespace sepset
