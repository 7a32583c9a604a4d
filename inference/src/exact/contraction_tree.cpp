#include "exact/contraction_tree.hpp"

#include <algorithm>

#include "tables/contraction.hpp"

namespace sepset {
namespace {

constexpr std::uint32_t none = ContractionTree::none;

// Joins tables two at a time. Here a scope lists places in the order, rising.
class Buckets {
 public:
  Buckets(const FactorGraph& graph, Scope order, std::size_t first_maximised)
      : graph_(&graph),
        order_(order),
        first_maximised_(first_maximised),
        holders_(order.size()),
        buckets_(order.size() + 1, none) {
    std::vector<Variable> places(order.size());
    for (Variable k = 0; k < order.size(); ++k) places[order[k]] = k;
    for (std::uint32_t f = 0; f < graph.num_factors(); ++f) {
      scope_.clear();
      for (const Variable v : graph.factor(f).scope) scope_.push_back(places[v]);
      std::ranges::sort(scope_);
      for (const Variable place : scope_) ++holders_[place];
      file(add({.factor = f}));
    }
  }

  ContractionTree eliminate(bool is_mixed) && {
    std::vector<std::uint32_t> tables;
    for (std::size_t place = 0; place <= order_.size(); ++place) {
      tables.clear();
      for (auto node = buckets_[place]; node != none; node = next_[node]) tables.push_back(node);
      if (tables.empty() && place < order_.size()) continue;
      for (scope_.clear(); tables.size() < 2;) tables.push_back(add({}));
      std::ranges::sort(tables, {}, [&](auto node) { return std::pair(sizes_[node], node); });
      std::uint32_t product = tables[0];
      for (const std::uint32_t node : std::span(tables).subspan(1)) {
        product = join(product, node, is_mixed && place < first_maximised_);
      }
      file(product);
    }
    for (Variable& v : tree_.scopes.values()) v = order_[v];
    return std::move(tree_);
  }

 private:
  std::uint32_t add(const ContractionTree::Node& node) {
    double size = 1;
    for (const Variable place : scope_)
      size *= static_cast<double>(graph_->num_states(order_[place]));
    sizes_.push_back(size);
    next_.push_back(none);
    tree_.scopes.add_row(scope_);
    tree_.nodes.push_back(node);
    return tree_.root();
  }

  void file(std::uint32_t node) {
    const auto scope = tree_.scopes[node];
    next_[node] = std::exchange(buckets_[scope.empty() ? order_.size() : scope[0]], node);
  }

  std::uint32_t join(std::uint32_t left, std::uint32_t right, bool always_sums) {
    scope_.clear();
    std::ranges::set_union(tree_.scopes[left], tree_.scopes[right], std::back_inserter(scope_));
    for (const std::uint32_t child : {left, right}) {
      for (const Variable place : tree_.scopes[child]) --holders_[place];
    }
    std::erase_if(scope_, [&](Variable place) {
      return holders_[place] == 0 && (!always_sums || place < first_maximised_);
    });
    for (const Variable place : scope_) ++holders_[place];
    return add({.left = left, .right = right, .always_sums = always_sums});
  }

  const FactorGraph* graph_;
  Scope order_;
  std::size_t first_maximised_;
  std::vector<std::uint32_t> holders_;  // By place: how many unjoined tables have that variable.
  std::vector<std::uint32_t> buckets_;  // Lists through next_. The last is for constants.
  std::vector<std::uint32_t> next_;
  std::vector<double> sizes_;
  std::vector<Variable> scope_;
  ContractionTree tree_;
};

// The nodes with each after its children, and the right one's subtree after the left one's.
std::vector<std::uint32_t> list_postorder(const std::vector<ContractionTree::Node>& nodes) {
  std::vector<std::uint32_t> order;
  order.reserve(nodes.size());
  for (std::vector stack = {static_cast<std::uint32_t>(nodes.size() - 1)}; !stack.empty();) {
    const ContractionTree::Node& node = nodes[order.emplace_back(stack.back())];
    stack.pop_back();
    if (!node.is_leaf()) stack.insert(stack.end(), {node.left, node.right});
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

ContractionTree tree_from_order(const FactorGraph& graph, Scope order,
                                const std::vector<Variable>* query) {
  Buckets buckets(graph, order, order.size() - (query != nullptr ? query->size() : 0));
  return in_postorder(graph, std::move(buckets).eliminate(query != nullptr));
}

// Sethi and Ullman (1970).
ContractionTree in_postorder(const FactorGraph& graph, const ContractionTree& tree) {
  std::vector<ContractionTree::Node> nodes = tree.nodes;
  std::vector<double> sizes(nodes.size());
  std::vector<double> peaks(nodes.size());
  for (const std::uint32_t k : list_postorder(nodes)) {
    if (nodes[k].is_leaf()) continue;
    std::uint32_t& left = nodes[k].left;
    std::uint32_t& right = nodes[k].right;
    if (peaks[left] - sizes[left] < peaks[right] - sizes[right]) std::swap(left, right);
    sizes[k] = joint_states(graph, tree.scopes[k]);
    peaks[k] =
        std::max({peaks[left], sizes[left] + peaks[right], sizes[left] + sizes[right] + sizes[k]});
  }
  ContractionTree result;
  result.nodes.reserve(nodes.size());
  result.scopes.reserve(nodes.size(), tree.scopes.values().size());
  std::vector<std::uint32_t> numbers(nodes.size());
  for (const std::uint32_t k : list_postorder(nodes)) {
    numbers[k] = result.size();
    ContractionTree::Node& node = result.nodes.emplace_back(nodes[k]);
    result.scopes.add_row(tree.scopes[k]);
    if (node.is_leaf()) continue;
    node.left = numbers[node.left];
    node.right = numbers[node.right];
  }
  return result;
}

// A table keeps the layout of its larger child until one of the fastest variables there is summed
// out. It is then transposed once, so that those that will last longest are the fastest.
ContractionTree lay_out(const FactorGraph& graph, const ContractionTree& tree, Scope conditioned) {
  std::vector<std::uint32_t> lifetimes(graph.num_variables());
  for (std::uint32_t k = 0; k < tree.size(); ++k) {
    for (const Variable v : tree.scopes[k]) lifetimes[v] = k;
  }
  std::vector<bool> is_conditioned(graph.num_variables());
  for (const Variable v : conditioned) is_conditioned[v] = true;

  ContractionTree result{.nodes = tree.nodes};
  std::vector<Variable> scope;
  for (std::uint32_t k = 0; k < tree.size(); ++k) {
    scope.clear();
    std::ranges::copy_if(tree.scopes[k], std::back_inserter(scope),
                         [&](Variable v) { return !is_conditioned[v]; });
    std::ranges::sort(scope, {}, [&](Variable v) { return std::pair(lifetimes[v], v); });
    if (!tree.nodes[k].is_leaf()) {
      const Scope child = std::ranges::max(
          {Scope(result.scopes[tree.nodes[k].left]), Scope(result.scopes[tree.nodes[k].right])}, {},
          [&](Scope s) { return joint_states(graph, s); });
      std::size_t tile = 1;
      for (auto v = child.rbegin(); v != child.rend() && lifetimes[*v] >= k; ++v) {
        tile *= graph.num_states(*v);
        if (tile >= shortest_tile) break;
      }
      for (const Variable v : tile >= shortest_tile ? child : Scope()) {
        const auto place = std::ranges::find(scope, v);
        if (place != scope.end()) std::rotate(place, place + 1, scope.end());
      }
    }
    result.scopes.add_row(scope);
  }
  return result;
}

TreeCosts::TreeCosts(const FactorGraph& graph, const ContractionTree& tree)
    : entries(tree.size()), products(tree.size()), nanoseconds(tree.size()) {
  constexpr double overhead = 300;
  std::vector<std::uint32_t> seen_at(graph.num_variables(), none);
  for (std::uint32_t k = 0; k < tree.size(); ++k) {
    entries[k] = joint_states(graph, tree.scopes[k]);
    const ContractionTree::Node& node = tree.nodes[k];
    if (node.is_leaf()) continue;
    std::size_t members = tree.scopes[node.left].size();
    products[k] = entries[node.left];
    for (const Variable v : tree.scopes[node.left]) seen_at[v] = k;
    for (const Variable v : tree.scopes[node.right]) {
      if (seen_at[v] == k) continue;
      products[k] *= static_cast<double>(graph.num_states(v));
      ++members;
    }
    width = std::max(width + 1, members) - 1;
    nanoseconds[k] = overhead + contraction_time(products[k], entries[k] + entries[node.left] +
                                                                  entries[node.right]);
    total_nanoseconds += nanoseconds[k];
  }
}

}  // namespace sepset
