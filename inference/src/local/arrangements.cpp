#include "local/arrangements.hpp"

#include "local/forests.hpp"
#include "sepset/graph/structure/colouring.hpp"

namespace sepset::local {

std::optional<std::size_t> Arrangements::cycle(const FactorGraph& graph) const {
  return cycle_.get([&] { return find_cycle(graph); });
}

std::span<const double> Arrangements::forest_shares(const FactorGraph& graph,
                                                    const Deadline& deadline) const {
  return shares_.get([&] { return local::forest_shares(graph, deadline); });
}

const Layout& Arrangements::in_tree_order(const FactorGraph& graph, const Budget& budget) const {
  return in_tree_order_.get([&] {
    Ragged<Variable> order;
    for (const Variable v : breadth_first_order(graph)) order.add_row(1, v);
    return Layout(graph, order, layout_options<double>(budget));
  });
}

const Layout& Arrangements::by_colour(const FactorGraph& graph,
                                      const LayoutOptions& options) const {
  const auto& of_precision = by_colour_[options.number_bytes == sizeof(float) ? 0 : 1];
  return of_precision[options.weights.empty() ? 0 : 1].get(
      [&] { return Layout(graph, colour_variables(graph).classes, options); });
}

}  // namespace sepset::local
