#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/graph/support/thread_pool.hpp"

// The neighbourhoods that the local engines sweep: belief propagation, mean field, Gibbs, TRW-S.
//
// Each of them updates a variable from its factors' tables and from what its neighbours hold, and
// writes only what the variable owns. So the variables of a class, which share no factor, can be
// updated side by side, on vector lanes and on threads.
//
//   class   blocks that are independent of one another
//   block   variables, one per lane, with equally many states and factors of the same shapes
//   slot    one factor of each lane, with its table turned towards the lane's variable
//   link    one of the other variables of each lane's factor
//
// A wide block fills a vector with variables. Its spare lanes repeat its last variable. A variable
// with many states, or with too few of its like, is a block of width 1, and its states go across
// the vector. Either way the number of (state, lane) is at `state * width + lane`.
//
// A layout holds only structure, so it serves any potentials on the same scopes (potentials.hpp).
// Factors of fewer than two variables have no slot. Kernels never see the FactorGraph, and
// their rules serve a Grid too (neighbours-inl.hpp). An engine starts like this, and builds its
// kernels from lanes-inl.hpp:
//
//   const OpenGraph open(graph, evidence);
//   const Layout layout(open.graph(), colour_variables(open.graph()).classes,
//                       layout_options<float>(budget));
//   const auto potentials = load_potentials<float>(open.graph(), layout, pool);
//   for (k : classes) layout.in_parallel(pool, layout.blocks(k), kernel);
namespace sepset::local {

struct LayoutOptions {
  std::size_t lanes;  // The numbers in a vector of the kernels.
  std::size_t number_bytes;
  std::size_t memory;             // Unless it is 0, larger tables and messages are refused.
  std::size_t widest_states = 7;  // Variables with more states are never in wide blocks.
  bool whole_messages = false;    // Whether the messages of binary variables are rows too.
  // Of the factors, if their tables are to be divided by weights. Only equal ones share a copy.
  std::span<const double> weights;
};

// The bytes in a vector of the instruction set in use; 0 if it has no vectors.
[[nodiscard]] std::size_t vector_bytes();

// For kernels on numbers of type T.
template <class T>
LayoutOptions layout_options(const Budget& budget) {
  return {std::max<std::size_t>(vector_bytes() / sizeof(T), 1), sizeof(T), budget.memory};
}

struct Block {
  std::uint32_t states;
  std::uint32_t width;       // 1, or the lanes of a vector.
  std::uint32_t size;        // The lanes that are not spare.
  std::uint32_t first_site;  // Sites number the lanes of all blocks, spare ones too.
  std::uint32_t first_slot;
  std::uint32_t num_slots;
  std::uint32_t row;         // Where it starts in an array with a number for each state and lane.
  std::uint32_t row_length;  // states * width, rounded up to whole vectors.

  // A message of a binary variable is one number, such as the log odds of state 1.
  [[nodiscard]] std::uint32_t message_length() const { return states == 2 ? width : row_length; }
};

struct Slot {
  // The entry for (row, state, lane) is at table + (row * states + state) * width + lane. A row is
  // a joint state of the links, of which the last runs fastest.
  std::size_t table;
  std::uint32_t rows;
  std::uint32_t message;     // Where it starts in an array with a message for each slot.
  std::uint32_t first_lane;  // In Layout::factors().
  std::uint32_t first_link;
  std::uint16_t num_links;
  bool owns_table;  // If not, an earlier slot has the same one.
};

struct Link {
  std::uint32_t states;
  std::uint32_t first_lane;  // In link_sites(), link_steps() and the arrays of addresses.
};

class Layout {
 public:
  // The variables of a class must share no factor, and each variable must be in one class.
  Layout(const FactorGraph& graph, const Ragged<Variable>& classes, const LayoutOptions& options);

  [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }
  [[nodiscard]] std::size_t num_classes() const { return class_starts_.size() - 1; }
  [[nodiscard]] std::span<const Block> blocks(std::size_t of_class) const {
    return {blocks_.data() + class_starts_[of_class], blocks_.data() + class_starts_[of_class + 1]};
  }
  [[nodiscard]] std::span<const Slot> slots(const Block& block) const {
    return {slots_.data() + block.first_slot, block.num_slots};
  }
  [[nodiscard]] std::span<const Link> links(const Slot& slot) const {
    return {links_.data() + slot.first_link, slot.num_links};
  }

  // Each points at one number for each lane.
  [[nodiscard]] const Variable* variables(const Block& block) const {
    return &variables_[block.first_site];
  }
  [[nodiscard]] const std::uint32_t* factors(const Slot& slot) const {
    return &factors_[slot.first_lane];
  }
  [[nodiscard]] const std::int32_t* link_sites(const Link& link) const {
    return &link_sites_[link.first_lane];
  }
  // The width of the neighbour's block, which is the step from one of its states to the next.
  [[nodiscard]] const std::int32_t* link_steps(const Link& link) const {
    return &link_steps_[link.first_lane];
  }
  // For each lane of each link, where the neighbour's state 0 is: in an array of rows, or in the
  // message of its own slot for the same factor.
  [[nodiscard]] Buffer<std::int32_t> row_addresses() const;
  [[nodiscard]] Buffer<std::int32_t> message_addresses() const;

  [[nodiscard]] std::uint32_t site(Variable v) const { return places_[v].site; }
  [[nodiscard]] const Block& block_of(Variable v) const { return blocks_[places_[v].block]; }
  [[nodiscard]] std::uint32_t lane_of(Variable v) const { return site(v) - block_of(v).first_site; }
  // Where that state is in an array of rows.
  [[nodiscard]] std::size_t address(Variable v, State state) const {
    return block_of(v).row + state * block_of(v).width + lane_of(v);
  }

  // The lengths of the arrays, and the largest demands of one block.
  struct Sizes {
    std::size_t sites = 0;
    std::size_t rows = 0;
    std::size_t messages = 0;
    std::size_t tables = 0;
    std::size_t longest_row = 0;        // row_length
    std::size_t most_table_rows = 1;    // rows * width
    std::size_t most_slot_numbers = 0;  // num_slots * row_length
  };
  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  [[nodiscard]] std::size_t lanes() const { return lanes_; }

  // Cuts a run of this layout's blocks into at most pool.size() parts of equal work, and calls
  // task(part, its blocks) for each. Little work stays on the calling thread, as part 0.
  using Task = std::function<void(std::size_t part, std::span<const Block>)>;
  void in_parallel(const ThreadPool& pool, std::span<const Block> run, const Task& task) const;

 private:
  class Builder;
  struct Place {
    std::uint32_t block;
    std::uint32_t site;
  };

  std::size_t lanes_;
  std::size_t num_factors_;
  Sizes sizes_;
  Buffer<Block> blocks_;
  Buffer<Slot> slots_;
  Buffer<Link> links_;
  std::vector<std::uint32_t> class_starts_ = {0};
  std::vector<std::size_t> work_before_ = {0};  // Each block, in vector operations.
  Buffer<Place> places_;
  Buffer<Variable> variables_;
  Buffer<std::uint32_t> factors_;
  Buffer<std::int32_t> link_sites_;
  Buffer<std::int32_t> link_steps_;
};

// The step from one state of v to the next, in the table of a factor with that scope.
[[nodiscard]] inline std::size_t stride_of(const FactorGraph& graph,
                                           std::span<const Variable> scope, Variable v) {
  std::size_t stride = 1;
  for (std::size_t k = scope.size() - 1; scope[k] != v; --k) stride *= graph.num_states(scope[k]);
  return stride;
}

// Where the variable stands in the scope.
[[nodiscard]] inline std::size_t position_in(std::span<const Variable> scope, Variable v) {
  std::size_t position = 0;
  while (scope[position] != v) ++position;
  return position;
}

}  // namespace sepset::local
