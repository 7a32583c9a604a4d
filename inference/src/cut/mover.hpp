#pragma once

#include <cmath>
#include <vector>

#include "cut/edge_terms.hpp"
#include "cut/network.hpp"
#include "sepset/graph/factor_graph.hpp"

namespace sepset::cut {

// Makes moves. In a move, each node has a choice of two labels, and a cut picks one for all at
// once.
template <class Topology, class Energy>
class Mover {
 public:
  // The start must have a finite energy.
  Mover(const Topology& topology, const Energy& energy, const Assignment& start)
      : topology_(topology),
        energy_(energy),
        network_(topology),
        choices_(start.size(), topology.node_margin(), {}),
        labels_(start.size(), topology.node_margin(), 0) {
    for_nodes(all(), [&](Node node) { settle(node, start[node]); });
  }

  [[nodiscard]] State label(Node node) const { return labels_[node]; }
  [[nodiscard]] const Region& all() const { return network_.all(); }

  // Returns whether the energy fell. If there are `flows`, one for each edge, the search starts
  // from them and leaves its own there: they need little mending when this label next has its turn
  // (Alahari, Kohli and Torr, 2008).
  bool expand(State alpha, std::span<double> flows, const ThreadPool& pool,
              const Deadline& deadline) {
    for_nodes(all(), [&](Node node) { offer(node, labels_[node], alpha); });
    if (energy_.forbids_pairs()) withdraw_clashes(all());
    for_nodes(all(), [&](Node node) {
      topology_.for_onward_arcs(node, [&](Node other, Arc arc) {
        const double flow = load_edge(node, other, arc, flows.empty() ? 0 : flows[edge_of(arc)]);
        if (!flows.empty()) flows[edge_of(arc)] = flow - network_.residual[arc];
      });
    });
    network_.solve(Start::sinks, pool, deadline);
    for (Arc edge = 0; edge < std::ssize(flows); ++edge) flows[edge] += network_.residual[2 * edge];
    return accept_if_better(all());
  }

  // Swaps need a closed network, and then take time in proportion to their region: the nodes that
  // have one of the two labels.
  void prepare_swaps() {
    for_nodes(all(), [&](Node node) {
      topology_.for_onward_arcs(
          node, [&](Node, Arc arc) { network_.residual[arc] = network_.residual[arc + 1] = 0; });
    });
    network_.excess.fill(0);
    network_.close(all());
  }
  bool swap(State alpha, State beta, const Region& region, const Deadline& deadline) {
    for_nodes(region, [&](Node node) { offer(node, alpha, beta); });
    if (energy_.forbids_pairs()) withdraw_clashes(region);
    for_nodes(region, [&](Node node) {
      if (!is_torn(node)) return;
      topology_.for_slots(node, [&](auto slot) {
        const Node other = topology_.head(node, slot);
        const Arc arc = topology_.arc(node, slot);
        if (arc % 2 == 0) {
          load_edge(node, other, arc, 0);
        } else if (!is_torn(other)) {
          load_edge(other, node, arc ^ 1, 0);
        }
      });
    });
    network_.solve_only(region, deadline);
    const bool is_better = accept_if_better(region);
    for_nodes(region, [&](Node node) { settle(node, labels_[node]); });
    network_.close(region);
    return is_better;
  }

 private:
  struct Choice {
    State zero = 0;
    State one = 0;
  };

  [[nodiscard]] bool is_torn(Node node) const { return choices_[node].zero != choices_[node].one; }
  void settle(Node node, State label) {
    labels_[node] = label;
    choices_[node] = {label, label};
    network_.excess[node] = 0;
  }
  void offer(Node node, State zero, State one) {
    const double gap = energy_.unary(node, one) - energy_.unary(node, zero);
    choices_[node] = {zero, one};
    network_.excess[node] = gap;
    if (std::isinf(gap)) settle(node, labels_[node]);
  }

  [[nodiscard]] PairCosts pair_costs(Node p, Node q, Arc arc) const {
    const auto cost = [&](State a, State b) { return energy_.pair(edge_of(arc), a, b); };
    const Choice a = choices_[p];
    const Choice b = choices_[q];
    return {cost(a.zero, b.zero), cost(a.zero, b.one), cost(a.one, b.zero), cost(a.one, b.one)};
  }

  // No arcs can keep two neighbours from making the same choice, so the one that gains less sits
  // the move out.
  void withdraw_clashes(const Region& region) {
    const auto loss = [&](Node node) {
      return labels_[node] == choices_[node].zero ? network_.excess[node] : -network_.excess[node];
    };
    for_nodes(region, [&](Node p) {
      topology_.for_onward_arcs(p, [&](Node q, Arc arc) {
        if (exact_terms(pair_costs(p, q, arc))) return;
        const PairCosts costs = pair_costs(p, q, arc);
        if (costs.c00 < unlimited && costs.c11 < unlimited) return;
        const Node loser = loss(p) > loss(q) ? p : q;
        settle(loser, labels_[loser]);
      });
    });
  }

  // Writes an edge with about that flow against its direction, and returns the flow that fits.
  double load_edge(Node p, Node q, Arc arc, double flow) {
    const PairCosts costs = pair_costs(p, q, arc);
    const double least = costs.c11 - costs.c01;
    const double most = costs.c10 - costs.c00;
    double lower =
        std::min(std::max(even_share(costs) + flow, std::min(least, most)), std::max(least, most));
    // A mixed pair is then overstated, which must not be the present one (Rother and others, 2005).
    if (least > most) [[unlikely]] {
      const bool p_is_one = labels_[p] != choices_[p].zero;
      if (p_is_one != (labels_[q] != choices_[q].zero)) lower = p_is_one ? most : least;
    }
    EdgeTerms terms = terms_at(costs, lower);
    if (energy_.forbids_pairs()) terms = exact_terms(costs).value_or(terms);
    network_.excess[p] += terms.lower;
    network_.excess[q] += terms.upper;
    network_.residual[arc] = terms.onward;
    network_.residual[arc + 1] = terms.back;
    return lower - even_share(costs);
  }

  [[nodiscard]] State chosen(Node node) const {
    return network_.bit(node) ? choices_[node].one : choices_[node].zero;
  }

  // The change is summed afresh from the terms that differ, so that rounding in the flow cannot
  // pass off a tie or a loss as a gain.
  bool accept_if_better(const Region& region) {
    changed_.clear();
    for_nodes(region, [&](Node node) {
      if (chosen(node) != labels_[node]) changed_.push_back(static_cast<StoredNode>(node));
    });
    double change = 0;
    double size = 0;
    const auto add = [&](double after, double before) {
      change += after - before;
      size += std::abs(after - before);
    };
    for (const Node p : changed_) {
      add(energy_.unary(p, chosen(p)), energy_.unary(p, labels_[p]));
      topology_.for_slots(p, [&](auto slot) {
        const Arc arc = topology_.arc(p, slot);
        const Node q = topology_.head(p, slot);
        if (arc % 2 != 0 && chosen(q) != labels_[q]) return;
        const auto [lower, upper] = arc % 2 == 0 ? std::pair(p, q) : std::pair(q, p);
        add(energy_.pair(edge_of(arc), chosen(lower), chosen(upper)),
            energy_.pair(edge_of(arc), labels_[lower], labels_[upper]));
      });
    }
    if (!(change < -1e-14 * size)) return false;
    for (const Node node : changed_) labels_[node] = chosen(node);
    return true;
  }

  const Topology& topology_;
  const Energy& energy_;
  Network<Topology> network_;
  Padded<Choice> choices_;
  Padded<State> labels_;
  std::vector<StoredNode> changed_;
};

}  // namespace sepset::cut
