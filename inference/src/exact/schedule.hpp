#pragma once

#include "exact/contraction_tree.hpp"

namespace sepset {

// What follows the pass from the leaves to the root.
enum class Pass {
  collect,     // Nothing: the root is the answer.
  decode,      // Each node, from the root down, chooses states for the variables that it summed.
  distribute,  // Each node gets the message from above, which is the derivative of Z by its table.
};

// Every step of a pass, with a place in one arena for each table that it makes.
struct Schedule {
  struct Step {
    Pass kind;  // `collect` computes the node's table from its children's.
    std::uint32_t node;
    std::uint32_t parent = 0;  // For `distribute`.
    std::size_t offset = 0;
  };

  // The system clears each page when it is first touched, which threads do not speed up.
  [[nodiscard]] double allocation_nanoseconds() const { return 8 * entries; }

  std::vector<Step> steps;
  double entries = 0;  // Of the arena.
  double nanoseconds = 0;
};

// The quickest schedule whose arena has at most `room` entries, or failing that the smallest. Going
// down needs the tables from the way up; those that it does not pay to keep are computed again.
[[nodiscard]] Schedule make_schedule(const ContractionTree& tree, const TreeCosts& costs, Pass pass,
                                     double room);

}  // namespace sepset
