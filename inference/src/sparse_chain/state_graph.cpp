#include "sepset/inference/state_graph.hpp"

#include <algorithm>

#include "sepset/graph/support/error.hpp"

namespace sepset {

void StateGraph::check() const {
  const std::size_t states = num_states();
  const auto fits_states = [&](const Table& table) {
    return table.entries.size() == states &&
           std::ranges::all_of(table.entries, [&](auto entry) { return entry < table.size; });
  };
  if (states == 0 || tables.empty() || may_start.size() != states || may_end.size() != states ||
      !std::ranges::all_of(tables, fits_states)) {
    throw Error(
        "a state graph needs states and tables, and an entry of each table for each state.");
  }
  const auto is_junction = [&](auto j) { return j < num_junctions || j == no_junction; };
  const auto has_ends = [&](Link link) {
    return link.from < states + num_junctions && link.to < states;
  };
  if (!std::ranges::all_of(junctions, is_junction) || !std::ranges::all_of(links, has_ends)) {
    throw Error("the state graph names a state or a junction that it does not have.");
  }
}

}  // namespace sepset
