#pragma once

#include <cstdint>
#include <span>

#include "cut/topology.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset::cut {

// The search tree that holds a node. No flow passes through a closed node.
enum class Tree : std::uint8_t { source, sink, free, closed };

// Where the search starts. The sinks suffice, and are quicker if they are few.
enum class Start { both_sides, sinks };

// A residual network, which stands for an energy over bits:
//
//   Sum_p excess(p) x_p + Sum_(p -> q) residual(p -> q) (1 - x_p) x_q + a constant.
//
// Pushing flow changes these numbers but not the energy. Once no more can be pushed, the bits of
// the nodes in the sink's tree are 1 in every minimum, and setting the rest to 0 gives one.
template <class Topology>
class Network {
 public:
  // The caller then sets every excess and residual. `topology` must outlive this.
  explicit Network(const Topology& topology);
  [[nodiscard]] static double bytes(const Topology& topology) {
    return 28.0 * topology.num_nodes() + 16.0 * topology.num_edges();
  }
  // Throws OverBudget unless the network fits, with that much beside it.
  static void check_size(const Topology& topology, double more_bytes, const Budget& budget);

  Padded<double> excess;
  Padded<double> residual;
  Buffer<double> received;  // Unless empty, it follows each change that flow makes to an excess.

  // Each throws Impossible if the flow is infinite, and OutOfTime or Cancelled by the deadline.
  // The network still stands for the same energy then, but only `solve` may follow.
  void solve(Start start, const ThreadPool& pool, const Deadline& deadline);
  // Goes on from the last solution, after changes to these nodes or to edges between them.
  void resume(std::span<const StoredNode> changed, const Deadline& deadline);
  // Opens and solves a region while all else is closed.
  void solve_only(const Region& region, const Deadline& deadline);
  void close(const Region& region);

  [[nodiscard]] const Region& all() const { return all_; }
  [[nodiscard]] bool bit(Node node) const { return tree_[node] == Tree::sink; }

 private:
  class Search;
  using Slot = typename Topology::Slot;
  using StoredSlot = typename Topology::StoredSlot;
  enum class Flag : bool { no, yes };
  // A node's distance from its root, which is known to hold while the clock shows that time.
  struct Mark {
    std::uint32_t time;
    std::uint32_t depth;
  };

  void receive(Node node, double flow) {
    excess[node] += flow;
    if (!received.empty()) received[node] += flow;
  }
  void carry_deficit(Node node);
  void gather(const Region& region, int sign);

  // A lattice is copied, so that its steps are one load nearer.
  std::conditional_t<std::is_trivially_copyable_v<Topology>, Topology, const Topology&> topology_;
  Region all_;
  Tiling tiling_;
  Padded<Tree> tree_;
  Padded<StoredSlot> parent_;
  Buffer<Flag> is_queued_;
  Buffer<Mark> marks_;
  std::uint32_t clock_ = 0;
};

}  // namespace sepset::cut
