#include "sepset/graph/structure/colouring.hpp"

#include <algorithm>

#include "structure/adjacency.hpp"

namespace sepset {
namespace {

Colouring colour_in(const Network& network, std::span<const Variable> order) {
  Colouring result{greedy_colours(network.adjacency(), order)};
  result.classes = group_by(result.colours);
  return result;
}

}  // namespace

Colouring colour_variables(const Network& network) {
  // Breadth first finds two colours if two will do, so three cannot be beaten.
  Colouring layered = colour_in(network, breadth_first_order(network.adjacency()));
  if (layered.classes.size() <= 3) return layered;

  // The smallest last (Matula and Beck, 1983) needs at most the degeneracy and one more.
  std::vector<Variable> order = degeneracy(network).order;
  std::ranges::reverse(order);
  Colouring smallest_last = colour_in(network, order);
  return smallest_last.classes.size() < layered.classes.size() ? std::move(smallest_last)
                                                               : std::move(layered);
}

Colouring colour_variables(const FactorGraph& graph) { return colour_variables(Network(graph)); }

}  // namespace sepset
