#include "sepset/graph/structure/colouring.hpp"

#include <algorithm>
#include <numeric>

#include "sepset/graph/incidence.hpp"

namespace sepset {

Colouring colour_variables(const FactorGraph& graph) {
  const Ragged<Variable> neighbours = neighbours_of_variables(graph);
  constexpr auto none = std::numeric_limits<std::uint32_t>::max();
  constexpr auto queued = none - 1;
  Colouring result{std::vector(neighbours.size(), none)};
  auto& colours = result.colours;
  std::vector<Variable> queue;
  std::vector<Variable> denied_to;  // For each colour, the last variable that found it taken.
  for (Variable root = 0; root < neighbours.size(); ++root) {
    if (colours[root] != none) continue;
    queue = {root};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const Variable v = queue[next];
      for (const Variable u : neighbours[v]) {
        if (colours[u] < queued) denied_to[colours[u]] = v;
        if (colours[u] != none) continue;
        colours[u] = queued;
        queue.push_back(u);
      }
      colours[v] =
          std::ranges::find_if(denied_to, [v](Variable u) { return u != v; }) - denied_to.begin();
      if (colours[v] == denied_to.size()) denied_to.push_back(v);
    }
  }
  std::vector<std::size_t> counts(denied_to.size());
  for (const std::uint32_t colour : colours) ++counts[colour];
  for (const std::size_t count : counts) result.classes.add_row(count);
  for (auto v = static_cast<Variable>(colours.size()); v-- > 0;) {
    result.classes[colours[v]][--counts[colours[v]]] = v;
  }
  return result;
}

}  // namespace sepset
