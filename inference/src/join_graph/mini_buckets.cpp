#include "join_graph/mini_buckets.hpp"

#include <algorithm>

#include "sepset/graph/support/budget.hpp"

namespace sepset {
namespace {

// Here a scope lists places in the order, rising.
using Places = std::vector<Variable>;

struct Group {
  Places scope;
  double entries = 1;
  std::vector<std::uint32_t> tables;
};

void unite(Places& into, Scope more) {
  const auto middle = into.insert(into.end(), more.begin(), more.end());
  std::inplace_merge(into.begin(), middle, into.end());
  into.erase(std::unique(into.begin(), into.end()), into.end());
}

class Partitioner {
 public:
  Partitioner(const FactorGraph& graph, Scope order, double max_table)
      : graph_(&graph), order_(order), max_table_(max_table), buckets_(order.size()) {}

  void add_table(Scope places) {
    if (!places.empty()) buckets_[places[0]].push_back(static_cast<std::uint32_t>(scopes_.size()));
    scopes_.add_row(places);
    entries_.push_back(entries_beyond({}, places));
  }
  [[nodiscard]] Scope scope(std::uint32_t table) const { return scopes_[table]; }

  // From the largest table down, each joins the group that it enlarges least.
  std::vector<Group> split(std::size_t place) {
    constexpr std::size_t most_tried = 32;  // Keeps a hub's bucket linear in time.
    std::vector<std::uint32_t> tables = std::move(buckets_[place]);
    std::ranges::stable_sort(tables, std::greater(), [&](auto table) { return entries_[table]; });
    std::vector<Group> groups;
    for (const std::uint32_t table : tables) {
      Group* best = nullptr;
      double least_growth = unlimited;
      for (Group& group : std::span(groups).last(std::min(groups.size(), most_tried))) {
        const double growth = entries_beyond(group.scope, scopes_[table]);
        if (growth >= least_growth || (growth > 1 && growth * group.entries > max_table_)) continue;
        best = &group;
        least_growth = growth;
      }
      Group& group = best != nullptr ? *best : groups.emplace_back();
      group.entries *= entries_beyond(group.scope, scopes_[table]);
      unite(group.scope, scopes_[table]);
      group.tables.push_back(table);
    }
    return groups;
  }

 private:
  [[nodiscard]] double entries_beyond(Scope known, Scope places) const {
    double entries = 1;
    for (const Variable place : places) {
      if (std::ranges::binary_search(known, place)) continue;
      entries *= static_cast<double>(graph_->num_states(order_[place]));
    }
    return entries;
  }

  const FactorGraph* graph_;
  Scope order_;
  double max_table_;
  std::vector<std::vector<std::uint32_t>> buckets_;
  Ragged<Variable> scopes_;
  std::vector<double> entries_;
};

}  // namespace

MiniBuckets::MiniBuckets(const FactorGraph& graph, Scope order, double max_table) {
  Places places(order.size());
  for (Variable k = 0; k < order.size(); ++k) places[order[k]] = k;
  Partitioner partitioner(graph, order, max_table);
  Places scope;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    scope.clear();
    for (const Variable v : graph.factor(f).scope) scope.push_back(places[v]);
    std::ranges::sort(scope);
    partitioner.add_table(scope);
  }
  for (std::size_t place = 0; place < order.size(); ++place) {
    double bucket_entries = 0;
    for (Group& group : partitioner.split(place)) {
      std::ranges::reverse(group.tables);
      scope.clear();
      for (const std::uint32_t table : inputs.add_row(group.tables)) {
        unite(scope, partitioner.scope(table));
        for (Variable& member : partial_scopes.add_row(scope)) member = order[member];
      }
      partitioner.add_table(Scope(scope).subspan(1));
      bucket_entries += group.entries;
      message_entries += group.entries / static_cast<double>(graph.num_states(order[place]));
      largest_cluster = std::max(largest_cluster, group.entries);
    }
    first_clusters.push_back(num_clusters());
    cluster_entries += bucket_entries;
    largest_bucket = std::max(largest_bucket, bucket_entries);
  }
}

}  // namespace sepset
