// Belief propagation on a grid. This file is compiled once per target.

#if defined(SEPSET_GRID_MESSAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_GRID_MESSAGES_INL
#undef SEPSET_GRID_MESSAGES_INL
#else
#define SEPSET_GRID_MESSAGES_INL
#endif

#include "grid/neighbours-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Belief propagation keeps each pixel's messages to its edges.
template <class T>
struct GridMessages : GridNeighbours<T> {
  using GridNeighbours<T>::GridNeighbours;

  [[nodiscard]] HWY_INLINE std::size_t message(std::size_t k) const {
    return (this->index * this->block.num_slots + k) * message_rows() * lanes<T>;
  }
  // The neighbours' messages to the same edges.
  [[nodiscard]] HWY_INLINE const T* reply(std::size_t k) const {
    return this->view.messages + this->other_rows(k, this->block.num_slots * message_rows()) +
           (k ^ 1U) * message_rows() * lanes<T>;
  }
  // A message with a row for each label, for which a binary one is written to `room`.
  HWY_INLINE const T* as_rows(const T* n, T* room) const {
    if (this->block.states != 2) return n;
    odds_to_row<true>(load(n), room);
    return room;
  }

  template <class Ring>
  HWY_INLINE void receive(std::size_t k, T* m) const {
    T room[2 * lanes<T>];
    prefetch_slot(k);
    this->edges(k).pass(Ring(), as_rows(reply(k), room), m);
  }

  template <class Ring>
  HWY_INLINE void receive_odds(T* odds) const {
    for (std::size_t k = 0; k < this->block.num_slots; ++k, odds += lanes<T>) {
      prefetch_slot(k);
      if (HWY_LIKELY(this->edges(k).template pass_odds<Ring>(load(reply(k)), odds))) continue;
      T m[2 * lanes<T>];
      receive<Ring>(k, m);
      store(hn::Sub(get(m, 1), get(m, 0)), odds);
    }
  }

  HWY_INLINE void receive_decided(std::size_t k, T* m) const {
    if (!this->receive_given(k, m)) receive<MaxProductRing>(k, m);
  }

 private:
  // Only what lies ahead is new to the cache.
  HWY_INLINE void prefetch_slot(std::size_t k) const {
    if ((k % 2 == 0) == (this->view.order == local::GridOrder::backward)) return;
    const std::size_t all = this->block.num_slots * message_rows();
    this->prefetch(reply(k), message_rows(), all);
    this->prefetch(this->view.messages + message(k), message_rows(), all);
  }

  [[nodiscard]] HWY_INLINE std::size_t message_rows() const {
    return this->block.states == 2 ? 1 : this->block.states;
  }
};

template <class Ring, class T>
double update_grid_messages(const local::GridView<T>& view, const local::GridPart& part,
                            local::GridWorkspace<T>& workspace) {
  return largest_over<GridMessages<T>>(
      view, part, workspace, [](const GridMessages<T>& around) HWY_ATTR {
        around.prefetch(around.view.beliefs + around.row(), around.block.states,
                        around.block.states);
        return BlockMessages<Ring, GridMessages<T>>(around).update();
      });
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
