#include "exact/schedule.hpp"

#include <algorithm>
#include <ranges>

#include "tables/contraction.hpp"

namespace sepset {
namespace {

// Places tables in the smallest gap that takes them.
class Shelf {
 public:
  std::size_t take(std::size_t size) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->size >= size && (best == gaps_.end() || gap->size < best->size)) best = gap;
    }
    if (best == gaps_.end()) {
      peak_ = std::max(peak_, top_ + size);
      return std::exchange(top_, top_ + size);
    }
    const std::size_t offset = std::exchange(best->offset, best->offset + size);
    best->size -= size;
    if (best->size == 0) gaps_.erase(best);
    return offset;
  }

  void give_back(std::size_t offset, std::size_t size) {
    auto next = std::ranges::upper_bound(gaps_, offset, {}, &Gap::offset);
    if (next != gaps_.end() && next->offset == offset + size) {
      size += next->size;
      next = gaps_.erase(next);
    }
    if (next != gaps_.begin() && next[-1].offset + next[-1].size == offset) {
      offset = next[-1].offset;
      size += next[-1].size;
      next = gaps_.erase(next - 1);
    }
    if (offset + size == top_) {
      top_ = offset;
    } else {
      gaps_.insert(next, {offset, size});
    }
  }

  [[nodiscard]] std::size_t peak() const { return peak_; }

 private:
  struct Gap {
    std::size_t offset;
    std::size_t size;
  };
  std::vector<Gap> gaps_;  // By offset.
  std::size_t top_ = 0;
  std::size_t peak_ = 0;
};

// Checkpointing by bisection (Griewank, 1992), on a tree. A part whose tables exceed `segment`
// entries is cut at a node whose table is kept. The upper part is dealt with, then the lower.
class Scheduler {
 public:
  Scheduler(const ContractionTree& tree, const TreeCosts& costs, Pass pass, double segment)
      : tree_(&tree), costs_(&costs), pass_(pass), segment_(segment), states_(tree.size()) {
    large_ = std::ranges::max(costs.entries) / 16;
    for (std::uint32_t k = 0; k < tree.size(); ++k) {
      states_[k].first = is_leaf(k) ? k : states_[tree.nodes[k].left].first;
    }
  }

  Schedule run() && {
    schedule_.steps.reserve(2 * std::size_t{tree_->size()});
    if (pass_ == Pass::collect) {
      collect(tree_->root());
    } else {
      descend(tree_->root());
    }
    for (Schedule::Step& step : schedule_.steps) {
      if (is_large(step.node)) step.offset += shelves_[0].peak();
    }
    schedule_.entries =
        static_cast<double>(shelves_[0].peak() + shelves_[1].peak() + table_padding);
    return std::move(schedule_);
  }

 private:
  struct NodeState {
    std::uint32_t first = 0;     // Of its subtree.
    bool is_checkpoint = false;  // Its table is kept, and its subtree waits for later.
    std::size_t table = 0;       // Offsets on its shelf.
    std::size_t message = 0;
    double volume = 0;
  };

  [[nodiscard]] bool is_leaf(std::uint32_t k) const { return tree_->nodes[k].is_leaf(); }
  // Small tables have a shelf of their own, where they cannot split the gaps that large ones leave.
  [[nodiscard]] bool is_large(std::uint32_t k) const { return costs_->entries[k] > large_; }
  [[nodiscard]] std::size_t room_for(std::uint32_t k) const {
    return (static_cast<std::size_t>(costs_->entries[k]) + 7) / 8 * 8;
  }
  Shelf& shelf(std::uint32_t k) { return shelves_[is_large(k) ? 1 : 0]; }

  std::size_t add_step(Pass kind, std::uint32_t k, std::uint32_t clique) {
    schedule_.nanoseconds += costs_->nanoseconds[clique];
    schedule_.steps.push_back({kind, k, clique, shelf(k).take(room_for(k))});
    return schedule_.steps.back().offset;
  }

  void drop_table(std::uint32_t k) {
    if (!is_leaf(k)) shelf(k).give_back(states_[k].table, room_for(k));
  }

  // The inner nodes below `top` and above all checkpoints, parents first.
  [[nodiscard]] std::vector<std::uint32_t> part_below(std::uint32_t top) const {
    std::vector<std::uint32_t> part;
    for (std::uint32_t k = top; k-- > states_[top].first;) {
      if (states_[k].is_checkpoint) {
        k = states_[k].first;
      } else if (!is_leaf(k)) {
        part.push_back(k);
      }
    }
    return part;
  }

  void compute(std::uint32_t k, bool keep_children) {
    states_[k].table = add_step(Pass::collect, k, k);
    for (const std::uint32_t child : {tree_->nodes[k].left, tree_->nodes[k].right}) {
      if (!keep_children && !states_[child].is_checkpoint) drop_table(child);
    }
  }

  void collect(std::uint32_t top) {
    const auto part = part_below(top);
    std::for_each(part.rbegin(), part.rend(), [&](std::uint32_t k) { compute(k, false); });
    compute(top, false);
  }

  // A small table with about half of the part's volume below it, or none if the part is small.
  std::uint32_t choose_checkpoint(std::span<const std::uint32_t> part) {
    double total = 0;
    for (const std::uint32_t k : std::views::reverse(part)) {
      const ContractionTree::Node& node = tree_->nodes[k];
      const double kept = node.always_sums ? 0 : kept_volume(node.left) + kept_volume(node.right);
      states_[k].volume = costs_->entries[k] + kept;
      if (!node.always_sums) total += costs_->entries[k];
    }
    if (total <= segment_) return ContractionTree::none;
    return std::ranges::min(part, {}, [&](std::uint32_t k) {
      const double below = states_[k].volume;
      const double larger_side = std::max(below - costs_->entries[k], total - below);
      return tree_->nodes[k].always_sums ? unlimited : larger_side + 2 * costs_->entries[k];
    });
  }
  [[nodiscard]] double kept_volume(std::uint32_t k) const {
    return states_[k].is_checkpoint ? 0 : states_[k].volume;
  }

  void descend(std::uint32_t top) {
    std::vector<std::uint32_t> part = part_below(top);
    const std::uint32_t checkpoint = choose_checkpoint(part);
    if (checkpoint != ContractionTree::none) {
      collect(checkpoint);
      states_[checkpoint].is_checkpoint = true;
      descend(top);
      return descend(checkpoint);
    }
    const auto is_final = [&](std::uint32_t k) { return tree_->nodes[k].always_sums; };
    std::for_each(part.rbegin(), part.rend(), [&](std::uint32_t k) { compute(k, !is_final(k)); });
    if (top == tree_->root()) compute(top, true);
    step_down(top);
    for (const std::uint32_t k : part) {
      if (!is_final(k)) step_down(k);
    }
  }

  void step_down(std::uint32_t k) {
    std::uint32_t small = tree_->nodes[k].left;
    std::uint32_t large = tree_->nodes[k].right;
    if (pass_ == Pass::decode) {
      schedule_.steps.push_back({Pass::decode, k});
      drop_table(small);
      return drop_table(large);
    }
    // In this order, the larger child's message can take the place of its table.
    if (costs_->entries[small] > costs_->entries[large]) std::swap(small, large);
    for (const auto& [child, sibling] : {std::pair(small, large), std::pair(large, small)}) {
      states_[child].message = add_step(Pass::distribute, child, k);
      if (is_leaf(child)) shelf(child).give_back(states_[child].message, room_for(child));
      drop_table(sibling);
    }
    if (k != tree_->root()) shelf(k).give_back(states_[k].message, room_for(k));
  }

  const ContractionTree* tree_;
  const TreeCosts* costs_;
  Pass pass_;
  double segment_;
  double large_;
  std::vector<NodeState> states_;
  std::array<Shelf, 2> shelves_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const ContractionTree& tree, const TreeCosts& costs, Pass pass,
                       double room) {
  constexpr double cached = 1 << 18;  // An arena so small is not worth shrinking.
  const auto merit = [&](const Schedule& schedule) {
    return std::pair(std::max(schedule.entries, room),
                     schedule.nanoseconds + schedule.allocation_nanoseconds());
  };
  Schedule best = Scheduler(tree, costs, pass, unlimited).run();
  const double smallest = std::ranges::max(costs.entries) / 2;
  double segment = std::min(best.entries / 1.5, room);
  while (pass != Pass::collect && segment >= smallest && best.entries > std::min(room, cached)) {
    Schedule next = Scheduler(tree, costs, pass, segment).run();
    if (merit(next) < merit(best)) {
      best = std::move(next);
    } else if (next.nanoseconds > merit(best).second && best.entries <= room) {
      break;
    }
    segment /= 1.5;
  }
  return best;
}

}  // namespace sepset
