#pragma once

#include "join_graph/cluster_kernels.hpp"
#include "join_graph/mini_buckets.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/inference/results.hpp"
#include "tables/contraction.hpp"

namespace sepset {

// How the clusters of a bucket come to agree. Each has a weight, and a shift of its variable's
// states.
enum class Agreement {
  bound,        // The weights sum to 1 and the shifts to 0, so that Hölder's inequality holds.
  sum_product,  // The weights are 1, and a shift is the message from the other clusters.
};

// Message passing among mini-buckets. Both passes throw OutOfTime if the deadline passes.
class ClusterMessages {
 public:
  ClusterMessages(const FactorGraph& graph, const MiniBuckets& buckets, Agreement agreement,
                  const ThreadPool& pool);

  [[nodiscard]] static double bytes_for(const FactorGraph& graph, const MiniBuckets& buckets);
  [[nodiscard]] static double seconds_per_iteration(const MiniBuckets& buckets);

  // Moves the shifts and weights by `step`, which is at most 1, and eliminates. Returns log Z.
  double forward(double step, const Deadline& deadline);
  // Sets the variables' marginals, and the factors' if there are rows for them.
  void backward(Marginals& variables, Marginals& factors, const Deadline& deadline);

  void remember();                        // The present shifts and weights.
  void recall(const Deadline& deadline);  // Goes back to those, with their messages.

  [[nodiscard]] Agreement agreement() const { return agreement_; }
  // A factor or a message, as logs.
  [[nodiscard]] Table table(std::uint32_t number);

 private:
  [[nodiscard]] std::size_t message_start(std::size_t cluster) const;
  ClusterTable multiply(std::size_t cluster, double* room, const Deadline& deadline);
  BeliefSums believe(std::size_t cluster, const ClusterTable& product);
  void match_marginals(std::size_t begin, std::size_t end, double step);
  void shift_weights(std::size_t begin, std::size_t end, double step);
  double exchange_messages(std::size_t begin, std::size_t end, double step);

  const FactorGraph* graph_;
  const MiniBuckets* buckets_;
  Agreement agreement_;
  const ThreadPool* pool_;
  Contractor contractor_;

  std::vector<std::size_t> starts_ = {0};  // By table.
  Buffer<double> logs_;                    // The factors, then the messages.
  Buffer<double> above_;                   // The marginal of each message's scope, from above.
  Buffer<double> products_;                // The clusters of one bucket.
  Buffer<double> scratch_;

  std::vector<double> weights_;  // By cluster, as are the rest.
  std::vector<double> entropies_;
  Ragged<double> shifts_;
  Ragged<double> moves_;  // The latest change of the shifts.
  Ragged<double> marginals_;
  std::pair<std::vector<double>, Ragged<double>> remembered_;
};

}  // namespace sepset
