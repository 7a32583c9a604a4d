#include "join_graph/cluster_messages.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "log_sum.hpp"

namespace sepset {
namespace {

// Shifts stay finite, so that they never add a zero. This bounds their logs.
constexpr double lowest_log = -100;

std::size_t padded_size(const FactorGraph& graph, Scope scope) {
  return (static_cast<std::size_t>(joint_states(graph, scope)) + 7) / 8 * 8;
}

double log_or_lowest(double probability) { return std::max(std::log(probability), lowest_log); }

void put_peak_at_zero(std::span<double> logs) {
  const double peak = std::ranges::max(logs);
  for (double& value : logs) value = std::max(value - peak, lowest_log);
}

}  // namespace

ClusterMessages::ClusterMessages(const FactorGraph& graph, const MiniBuckets& buckets,
                                 Agreement agreement, const ThreadPool& pool)
    : graph_(&graph),
      buckets_(&buckets),
      agreement_(agreement),
      pool_(&pool),
      contractor_(graph, pool),
      products_(static_cast<std::size_t>(buckets.largest_bucket) + table_padding),
      scratch_(static_cast<std::size_t>(buckets.largest_cluster) + table_padding),
      entropies_(buckets.num_clusters()) {
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    starts_.push_back(starts_.back() + graph.factor(f).log_potentials.size());
  }
  for (std::size_t bucket = 0; bucket < buckets.num_buckets(); ++bucket) {
    const std::size_t end = buckets.first_clusters[bucket + 1];
    const auto members = static_cast<double>(end - weights_.size());
    while (weights_.size() < end) {
      const Scope scope = buckets.scope(weights_.size());
      starts_.push_back(starts_.back() + padded_size(graph, scope.subspan(1)));
      shifts_.add_row(graph.num_states(scope[0]));
      weights_.push_back(agreement == Agreement::bound ? 1 / members : 1);
    }
  }
  moves_ = marginals_ = shifts_;
  shifts_.add_row(table_padding);
  logs_.assign(starts_.back() + table_padding, 0);
  above_.assign(logs_.size() - message_start(0), 1);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    std::ranges::copy(graph.factor(f).log_potentials, &logs_[starts_[f]]);
  }
}

double ClusterMessages::bytes_for(const FactorGraph& graph, const MiniBuckets& buckets) {
  double entries = 2 * buckets.message_entries + buckets.largest_bucket + buckets.largest_cluster +
                   16 * static_cast<double>(buckets.num_clusters());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    entries += 2 * static_cast<double>(graph.factor(f).log_potentials.size());
  }
  return sizeof(double) * entries;
}

double ClusterMessages::seconds_per_iteration(const MiniBuckets& buckets) {
  return 1e-8 * buckets.cluster_entries +
         1e-6 * static_cast<double>(buckets.inputs.values().size());
}

std::size_t ClusterMessages::message_start(std::size_t cluster) const {
  return starts_[graph_->num_factors() + cluster];
}

Table ClusterMessages::table(std::uint32_t number) {
  const std::size_t factors = graph_->num_factors();
  return {number < factors ? graph_->factor(number).scope
                           : buckets_->scope(number - factors).subspan(1),
          &logs_[starts_[number]]};
}

// The products so far alternate between `room` and the scratch, and end in `room`.
ClusterTable ClusterMessages::multiply(std::size_t cluster, double* room,
                                       const Deadline& deadline) {
  const auto inputs = buckets_->inputs[cluster];
  Table product{buckets_->scope(cluster).first(1), shifts_[cluster].data()};
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    Table next{buckets_->partial_scopes[buckets_->inputs.start(cluster) + k],
               (inputs.size() - k) % 2 == 1 ? room : scratch_.data()};
    contractor_.contract(Semiring::log_max, next, product, table(inputs[k]), deadline);
    product = next;
  }
  return {room, shifts_[cluster].size(),
          static_cast<std::size_t>(joint_states(*graph_, product.scope.subspan(1))),
          weights_[cluster]};
}

BeliefSums ClusterMessages::believe(std::size_t cluster, const ClusterTable& product) {
  return find_beliefs(product, &logs_[message_start(cluster)],
                      &above_[message_start(cluster) - message_start(0)], scratch_.data(),
                      marginals_[cluster], *pool_);
}

double ClusterMessages::forward(double step, const Deadline& deadline) {
  double log_partition = 0;
  std::vector<ClusterTable> products;
  for (std::size_t bucket = 0; bucket < buckets_->num_buckets(); ++bucket) {
    const std::size_t begin = buckets_->first_clusters[bucket];
    const std::size_t end = buckets_->first_clusters[bucket + 1];
    const bool is_split = end - begin > 1;
    if (is_split && agreement_ == Agreement::bound) shift_weights(begin, end, step);
    products.clear();
    double* room = products_.data();
    for (std::size_t c = begin; c < end; ++c) {
      const ClusterTable& product = products.emplace_back(multiply(c, room, deadline));
      room += product.rows * product.columns;
      if (is_split) believe(c, product);
    }
    if (is_split && agreement_ == Agreement::bound) {
      match_marginals(begin, end, step);
    } else if (is_split) {
      log_partition += exchange_messages(begin, end, step);
    }
    for (std::size_t c = begin; c < end; ++c) {
      std::ranges::transform(shifts_[c], moves_[c], shifts_[c].begin(), std::plus());
      power_sum(products[c - begin], moves_[c].data(), &logs_[message_start(c)], *pool_);
      if (buckets_->scope(c).size() == 1) log_partition += logs_[message_start(c)];
    }
  }
  return log_partition;
}

void ClusterMessages::remember() { remembered_ = {weights_, shifts_}; }

void ClusterMessages::recall(const Deadline& deadline) {
  std::tie(weights_, shifts_) = remembered_;
  forward(0, deadline);
}

// Toward the weighted geometric mean of the clusters' marginals.
void ClusterMessages::match_marginals(std::size_t begin, std::size_t end, double step) {
  for (std::size_t x = 0; x < marginals_[begin].size(); ++x) {
    double mean = 0;
    for (std::size_t c = begin; c < end; ++c) mean += weights_[c] * log_or_lowest(marginals_[c][x]);
    for (std::size_t c = begin; c < end; ++c) {
      moves_[c][x] = step * weights_[c] * (mean - log_or_lowest(marginals_[c][x]));
    }
  }
}

// The bound's derivative by a weight is the cluster's conditional entropy.
void ClusterMessages::shift_weights(std::size_t begin, std::size_t end, double step) {
  constexpr double least_weight = 1e-3;
  const auto weights = std::span(weights_).subspan(begin, end - begin);
  const double mean = std::inner_product(weights.begin(), weights.end(), &entropies_[begin], 0.0);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double moved = weights[k] * std::exp(step * (mean - entropies_[begin + k]));
    weights[k] = std::max(moved, least_weight / static_cast<double>(weights.size()));
  }
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
}

// The clusters meet at a node for their variable. Returns that node's part of the Bethe log Z, less
// that of its edges: log Sum_x Prod_c sent_c(x) - Sum_c log Sum_x sent_c(x) received_c(x).
double ClusterMessages::exchange_messages(std::size_t begin, std::size_t end, double step) {
  std::vector<double> all_sent(marginals_[begin].size());
  for (std::size_t c = begin; c < end; ++c) {
    const auto sent = marginals_[c];
    for (std::size_t x = 0; x < sent.size(); ++x) sent[x] = std::log(sent[x]) - shifts_[c][x];
    put_peak_at_zero(sent);
    std::ranges::transform(all_sent, sent, all_sent.begin(), std::plus());
  }
  double correction = std::accumulate(all_sent.begin(), all_sent.end(), forbidden, log_add);
  for (std::size_t c = begin; c < end; ++c) {
    const auto move = moves_[c];
    std::ranges::transform(all_sent, marginals_[c], move.begin(), std::minus());
    put_peak_at_zero(move);
    double edge = forbidden;
    for (std::size_t x = 0; x < move.size(); ++x) {
      move[x] = step * (move[x] - shifts_[c][x]);
      edge = log_add(edge, marginals_[c][x] + shifts_[c][x] + move[x]);
    }
    correction -= edge;
  }
  return correction;
}

void ClusterMessages::backward(Marginals& variables, Marginals& factors, const Deadline& deadline) {
  std::array<double, 1 + table_padding> normaliser{};
  for (std::size_t c = buckets_->num_clusters(); c-- > 0;) {
    const BeliefSums sums = believe(c, multiply(c, products_.data(), deadline));
    entropies_[c] = sums.entropy;
    normaliser[0] = sums.total > 0 ? 1 / sums.total : 0;
    for (const std::uint32_t input : buckets_->inputs[c]) {
      const bool is_factor = input < graph_->num_factors();
      if (is_factor && factors.empty()) continue;
      Table marginal{table(input).scope, is_factor ? factors[input].data()
                                                   : &above_[starts_[input] - message_start(0)]};
      contractor_.contract(Semiring::scaled, marginal, {buckets_->scope(c), scratch_.data()},
                           {{}, normaliser.data()}, deadline);
    }
    // A bucket's first cluster, which is its largest, has the last word.
    std::ranges::copy(marginals_[c], variables[buckets_->scope(c)[0]].begin());
  }
}

}  // namespace sepset
