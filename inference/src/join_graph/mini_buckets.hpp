#pragma once

#include <cstdint>

#include "sepset/graph/support/ragged.hpp"
#include "tables/axes.hpp"

namespace sepset {

// The clusters of mini-bucket elimination (Dechter and Rish, 2003). Each sums out one variable and
// sends the result to a cluster of a later bucket. Tables are numbered with the graph's factors
// first, and then each cluster's message.
struct MiniBuckets {
  // A cluster has at most `max_table` entries, unless a single factor has more.
  MiniBuckets(const FactorGraph& graph, Scope order, double max_table);

  [[nodiscard]] std::size_t num_buckets() const { return first_clusters.size() - 1; }
  [[nodiscard]] std::size_t num_clusters() const { return inputs.size(); }
  [[nodiscard]] bool is_exact() const { return num_clusters() == num_buckets(); }
  // In the order of elimination, so the variable that it sums out is first.
  [[nodiscard]] Scope scope(std::size_t cluster) const {
    return partial_scopes[inputs.start(cluster + 1) - 1];
  }

  std::vector<std::size_t> first_clusters = {0};  // Of each bucket, and then their number.
  Ragged<std::uint32_t> inputs;                   // By cluster: its tables, the smallest first.
  Ragged<Variable> partial_scopes;                // For each input, of the product up to it.

  double cluster_entries = 0;  // Of all clusters together.
  double message_entries = 0;
  double largest_cluster = 0;
  double largest_bucket = 0;
};

}  // namespace sepset
