// The Neighbours of a block of a grid. This file is compiled once per target.

#if defined(SEPSET_GRID_NEIGHBOURS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_GRID_NEIGHBOURS_INL
#undef SEPSET_GRID_NEIGHBOURS_INL
#else
#define SEPSET_GRID_NEIGHBOURS_INL
#endif

#include "grid/pair_messages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

template <class T>
class GridNeighbours {
 public:
  using Scalar = T;
  static constexpr bool wide = true;
  static constexpr std::size_t most_slots = 26;

  GridNeighbours(const local::GridView<T>& of_grid, const local::GridPart& own_part,
                 local::GridWorkspace<T>& room)
      : view(of_grid), block(of_grid.layout->block), workspace(room), part(own_part) {
    constexpr std::size_t bytes_ahead = 2048;
    ahead_ = 2 + static_cast<std::ptrdiff_t>(bytes_ahead / (sizeof(T) * block.row_length));
    if (view.order == local::GridOrder::backward) ahead_ = -ahead_;
  }

  // Asks for the `count` rows that a block a little further on has in the same place, in an array
  // with `all` rows for a block. The processor cannot foresee them, least of all going backward.
  HWY_INLINE void prefetch(const T* rows, std::size_t count, std::size_t all) const {
    constexpr std::size_t row_bytes = lanes<T> * sizeof(T);
    const std::uintptr_t first =
        reinterpret_cast<std::uintptr_t>(rows) + static_cast<std::size_t>(ahead_) * all * row_bytes;
    for (std::uintptr_t at = first; at < first + count * row_bytes; at += 64) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array.
      __builtin_prefetch(reinterpret_cast<const void*>(at));
    }
  }

  HWY_INLINE void move_to(std::size_t block_index) {
    index = block_index;
    const local::GridLayout& layout = *view.layout;
    const std::size_t column = index % layout.strip;
    const std::size_t directions = block.num_slots / 2;
    prefetch(view.weights + index * directions * lanes<T>, directions, directions);
    prefetch(view.unary + row(), block.states, block.states);
    for (std::size_t k = 0; k < block.num_slots; ++k) {
      const int dx = layout.slots[k].dx;
      const int shift = column + static_cast<std::size_t>(dx) < layout.strip ? 0 : dx;
      places_[k] = {index + static_cast<std::size_t>(layout.slots[k].blocks), shift};
      const Vec<T> weight = load(view.weights + edge_rows(k, 1));
      weights_[k] = k % 2 == 1 && shift < 0 ? hn::IfThenZeroElse(hn::FirstN(Tag<T>(), 1), weight)
                    : k % 2 == 1 && shift > 0
                        ? hn::IfThenElseZero(hn::FirstN(Tag<T>(), lanes<T> - 1), weight)
                        : weight;
    }
  }

  [[nodiscard]] HWY_INLINE std::size_t row() const { return index * block.row_length; }
  [[nodiscard]] HWY_INLINE static std::size_t arity(std::size_t /*slot*/) { return 2; }
  [[nodiscard]] HWY_INLINE T* states() const { return view.states + index * lanes<T>; }

  HWY_INLINE Vec<T> edge_weight(std::size_t k) const { return weights_[k]; }
  HWY_INLINE auto has_edge(std::size_t k) const { return hn::Ne(weights_[k], splat<T>(0)); }
  HWY_INLINE Vec<T> weight(std::size_t k) const {
    return hn::IfThenElseZero(has_edge(k), splat<T>(1));
  }
  HWY_INLINE PairEdges<T> edges(std::size_t k) const {
    return {*view.pairs, k, weights_[k], workspace};
  }

  // Where the neighbours' numbers start, in an array with that many rows for a block.
  [[nodiscard]] HWY_INLINE std::size_t other_rows(std::size_t k, std::size_t rows) const {
    return places_[k].block * rows * lanes<T> + static_cast<std::size_t>(places_[k].shift);
  }
  // Where the edges' do, in an array with that many rows for a direction.
  [[nodiscard]] HWY_INLINE std::size_t edge_rows(std::size_t k, std::size_t rows) const {
    const std::size_t all = block.num_slots / 2 * rows;
    return (k % 2 == 0 ? index * all * lanes<T> : other_rows(k, all)) + k / 2 * rows * lanes<T>;
  }
  [[nodiscard]] HWY_INLINE bool edge_is_shifted(std::size_t k) const {
    return k % 2 == 1 && places_[k].shift != 0;
  }

  // Whether the sweep has yet to reach the slot's neighbours.
  [[nodiscard]] HWY_INLINE bool is_ahead(std::size_t k) const {
    const std::size_t other = places_[k].block;
    const bool is_later = other >= part.begin && other < part.end ? other > index : !part.is_seam;
    return is_later == (view.order == local::GridOrder::forward);
  }

  // scores(a) += share * Sum_k log-potential(a, the neighbour's state), for first <= k < last.
  HWY_INLINE void add_given(std::size_t first, std::size_t last, T share, T* scores) const {
    const local::PairCosts<T>& pairs = *view.pairs;
    const std::size_t labels = block.states;
    for (std::size_t k = first; k < last; ++k) {
      const Vec<T> state = load(view.states + other_rows(k, 1));
      const Vec<T> scale = hn::Mul(weights_[k], splat(-share));
      if (pairs.kind == CompatibilityKind::matrix) {
        const auto columns = hn::ConvertTo(hn::RebindToSigned<Tag<T>>(), state);
        for (std::size_t a = 0; a < labels; ++a) {
          const Vec<T> cost =
              hn::GatherIndex(Tag<T>(), &pairs.matrices[k % 2][a * labels], columns);
          put(hn::Add(get(scores, a), pair_score(scale, cost)), scores, a);
        }
        continue;
      }
      const bool is_quadratic = pairs.kind == CompatibilityKind::truncated_quadratic;
      const Vec<T> highest = splat(pairs.highest);
      Vec<T> gap = state;
      for (std::size_t a = 0; a < labels; ++a, gap = hn::Sub(gap, splat<T>(1))) {
        const Vec<T> cost = hn::Min(is_quadratic ? hn::Mul(gap, gap) : hn::Abs(gap), highest);
        put(hn::MulAdd(scale, cost, get(scores, a)), scores, a);
      }
    }
  }

  HWY_INLINE static Vec<T> pair_score(Vec<T> minus_weight, Vec<T> cost) {
    return hn::Max(hn::Mul(minus_weight, cost), splat(local::forbidden_pair<T>));
  }

  // For decoding: the log-potentials, if the neighbours already have their states.
  HWY_INLINE bool receive_given(std::size_t k, T* m) const {
    if (is_ahead(k)) return false;
    for (std::size_t a = 0; a < block.states; ++a) put(splat<T>(0), m, a);
    add_given(k, k + 1, 1, m);
    return true;
  }

  const local::GridView<T>& view;
  const local::Block& block;
  local::GridWorkspace<T>& workspace;
  const local::GridPart& part;
  std::size_t index = 0;

 private:
  struct Place {
    std::size_t block;
    int shift;  // In lanes.
  };
  std::ptrdiff_t ahead_;  // In blocks.
  Place places_[most_slots];
  Vec<T> weights_[most_slots];
};

// Calls visit(neighbours) at each block of the part, in the view's order.
template <class N, class T>
HWY_INLINE void for_each_block(const local::GridView<T>& shared, const local::GridPart& part,
                               local::GridWorkspace<T>& workspace, auto visit) {
  const local::GridView<T> view = shared;  // No store can reach a copy, so it stays in registers.
  N around(view, part, workspace);
  const bool backward = view.order == local::GridOrder::backward;
  for (std::size_t k = 0; k < part.end - part.begin; ++k) {
    const std::size_t index = backward ? part.end - 1 - k : part.begin + k;
    around.move_to(index);
    visit(around);
  }
}

// The largest, and the sum, of the vectors that update(neighbours) gives.
template <class N, class T>
HWY_INLINE double largest_over(const local::GridView<T>& view, const local::GridPart& part,
                               local::GridWorkspace<T>& workspace, auto update) {
  Vec<T> largest = splat<T>(0);
  for_each_block<N>(view, part, workspace,
                    [&](N& around) HWY_ATTR { largest = hn::Max(largest, update(around)); });
  return lane_max(largest);
}
template <class N, class T>
HWY_INLINE double total_over(const local::GridView<T>& view, const local::GridPart& part,
                             local::GridWorkspace<T>& workspace, auto update) {
  double total = 0;
  for_each_block<N>(view, part, workspace,
                    [&](N& around) HWY_ATTR { total += lane_sum(update(around)); });
  return total;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
