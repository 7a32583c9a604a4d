#include "map/cutset.hpp"

#include <algorithm>
#include <cmath>

namespace sepset::map {
namespace {

constexpr std::size_t num_buckets = 128;

std::size_t bucket_of(float bits) {
  return std::min(static_cast<std::size_t>(2 * bits + 0.25F), num_buckets - 1);
}

}  // namespace

Cutset::Result Cutset::cut(const Ragged<Variable>& neighbours, std::span<const Node> nodes,
                           float most_bits) {
  nodes_ = nodes;
  neighbours_.resize(std::max(neighbours_.size(), nodes.size()));
  clique_bits_.resize(nodes.size());
  is_gone_.assign(nodes.size(), 0);
  marks_.assign(nodes.size(), mark_ = 0);
  buckets_.resize(num_buckets);
  for (std::vector<Variable>& bucket : buckets_) bucket.clear();
  for (Variable v = 0; v < nodes.size(); ++v) {
    neighbours_[v].assign(neighbours[v].begin(), neighbours[v].end());
    clique_bits_[v] = nodes[v].bits;
    for (const Variable u : neighbours[v]) clique_bits_[v] += nodes[u].bits;
    enqueue(v);
  }

  Result result;
  for (std::size_t left = nodes.size(); left > 0; --left) {
    const Variable v = smallest_clique();
    tidy(v);
    if (clique_bits_[v] > most_bits && !neighbours_[v].empty()) {
      enqueue(v);
      remove(std::ranges::max(neighbours_[v], {},
                              [&](Variable u) { return clique_bits_[u] * nodes[u].reluctance; }));
      continue;
    }
    result.order.push_back(v);
    result.entries += std::exp2(clique_bits_[v]);
    join(neighbours_[v]);
    remove(v);
  }
  return result;
}

void Cutset::enqueue(Variable v) {
  const std::size_t bucket = bucket_of(clique_bits_[v]);
  buckets_[bucket].push_back(v);
  lowest_bucket_ = std::min(lowest_bucket_, bucket);
}

Variable Cutset::smallest_clique() {
  for (;;) {
    while (buckets_[lowest_bucket_].empty()) ++lowest_bucket_;
    const Variable v = buckets_[lowest_bucket_].back();
    buckets_[lowest_bucket_].pop_back();
    if (is_gone_[v] == 0 && bucket_of(clique_bits_[v]) == lowest_bucket_) return v;
  }
}

void Cutset::tidy(Variable v) {
  std::erase_if(neighbours_[v], [&](Variable u) { return is_gone_[u] != 0; });
}

void Cutset::remove(Variable v) {
  is_gone_[v] = 1;
  for (const Variable u : neighbours_[v]) {
    if (is_gone_[u] != 0) continue;
    clique_bits_[u] = std::max(clique_bits_[u] - nodes_[v].bits, 0.0F);
    enqueue(u);
  }
}

void Cutset::join(std::span<const Variable> clique) {
  for (std::size_t k = 1; k < clique.size(); ++k) {
    const Variable v = clique[k];
    tidy(v);
    ++mark_;
    for (const Variable u : neighbours_[v]) marks_[u] = mark_;
    for (const Variable u : clique.first(k)) {
      if (marks_[u] == mark_) continue;
      neighbours_[v].push_back(u);
      neighbours_[u].push_back(v);
      clique_bits_[v] += nodes_[u].bits;
      clique_bits_[u] += nodes_[v].bits;
    }
  }
}

}  // namespace sepset::map
