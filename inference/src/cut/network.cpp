#include "cut/network.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cut/bulk_flow.hpp"
#include "cut/search.hpp"

namespace sepset::cut {

template <class Topology>
Network<Topology>::Network(const Topology& topology)
    : excess(topology.num_nodes(), topology.node_margin(), 0),
      residual(2 * topology.num_edges(), topology.arc_margin(), 0),
      topology_(topology),
      all_{{0, static_cast<Node>(topology.num_nodes())}},
      tiling_(topology.tiling()),
      tree_(topology.num_nodes(), topology.node_margin(), Tree::closed),
      parent_(topology.num_nodes(), topology.node_margin(), {}),
      is_queued_(topology.num_nodes()),
      marks_(topology.num_nodes()) {
  tree_.fill(Tree::free);
  parent_.fill({});
}

template <class Topology>
void Network<Topology>::check_size(const Topology& topology, double more_bytes,
                                   const Budget& budget) {
  const double needed = bytes(topology) + more_bytes;
  if (needed <= budget.bytes()) return;
  throw OverBudget(fmt::format("graph cuts on {} variables need {}, and the budget is {}.",
                               topology.num_nodes(), format_bytes(needed),
                               format_bytes(budget.bytes())));
}

// The blocks are solved apart, each within a core's cache, and then joined by opening the seams
// (after Liu and Sun, 2010). They do not depend on the threads, so neither does the result.
template <class Topology>
void Network<Topology>::solve(Start start, const ThreadPool& pool, const Deadline& deadline) {
  close(tiling_.seams);
  std::vector<std::uint32_t> clocks(tiling_.blocks.size());
  pool.for_each(clocks.size(), [&](std::size_t block) {
    Search search(*this, tiling_.blocks[block], deadline, 0);
    search.solve(start);
    clocks[block] = search.clock();
  });
  Search search(*this, all_, deadline, std::ranges::max(clocks));
  for_nodes(tiling_.seams, [&](Node node) { search.replant(node); });
  search.finish();
  clock_ = search.clock();
}

template <class Topology>
void Network<Topology>::resume(std::span<const StoredNode> changed, const Deadline& deadline) {
  Search search(*this, all_, deadline, clock_);
  for (const Node node : changed) search.replant(node);
  search.finish();
  clock_ = search.clock();
}

template <class Topology>
void Network<Topology>::solve_only(const Region& region, const Deadline& deadline) {
  for_nodes(region, [&](Node node) { tree_[node] = Tree::free; });
  Search(*this, region, deadline, 0).solve(Start::both_sides);
}

template <class Topology>
void Network<Topology>::close(const Region& region) {
  for_nodes(region, [&](Node node) { tree_[node] = Tree::closed; });
}

template class Network<Lattice<2>>;
template class Network<Lattice<3>>;
template class Network<Lattice<4>>;
template class Network<Lattice<13>>;
template class Network<Adjacency>;

}  // namespace sepset::cut
