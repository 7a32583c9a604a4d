// Turns the messages of a pairwise graph into marginals or states. Compiled once per target.

#if defined(SEPSET_PAIRWISE_ANSWERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_PAIRWISE_ANSWERS_INL
#undef SEPSET_PAIRWISE_ANSWERS_INL
#else
#define SEPSET_PAIRWISE_ANSWERS_INL
#endif

#include "chain/beliefs-inl.hpp"
#include "chain/recursion-inl.hpp"
#include "pairwise/scores-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Divides the later cavity of each edge by Sum_ij cavity(i) table(i, j) cavity(j).
template <class T>
bool normalise_pairs(pairwise::Workspace<T>& work) {
  const pairwise::Plan& plan = *work.plan;
  const std::size_t stride = plan.stride;
  const T floor = accuracy_floor<T>(stride);
  bool accurate = true;
  for (const pairwise::Node& node : std::span(plan.nodes).first(plan.num_nodes())) {
    for (std::size_t s = node.first_slot; s < node.first_later; ++s) {
      T* const cavity = &work.cavities[plan.slots[s].cavity * stride];
      const T* const message = &work.incoming[s * stride];
      const T total = work.peaks[s] * Scaled<T>::total(stride, [&](std::size_t j) HWY_ATTR {
                        return hn::Mul(load(cavity + j), load(message + j));
                      });
      accurate &= total >= floor;
      const Vec<T> scale = splat(1 / total);
      for (std::size_t j = 0; j < stride; j += lanes<T>) {
        store(hn::Mul(load(cavity + j), scale), cavity + j);
      }
    }
  }
  return accurate;
}

// The outer products of a table's cavities sum to a matrix product, which then multiplies it once.
template <class T>
bool add_pair_marginals(pairwise::Workspace<T>& work, T* out) {
  if (!normalise_pairs(work)) return false;
  const pairwise::Plan& plan = *work.plan;
  const std::size_t stride = plan.stride;
  constexpr std::size_t run = 128;  // Edges at a time, which stay in cache.
  for (std::size_t t = 0; t < plan.tables.size(); ++t) {
    const pairwise::Table& table = plan.tables[t];
    for (std::size_t done = 0; done < table.num_edges; done += run) {
      const T* const left = &work.cavities[(table.first_edge + done) * stride];
      const T* const right = left + plan.num_edges() * stride;
      const std::size_t used = (table.columns + lanes<T> - 1) / lanes<T> * lanes<T>;
      for_each_block<T>(used, [&](std::size_t j, auto vectors) HWY_ATTR {
        for (std::size_t i = 0; i < table.rows; i += tile_rows) {
          add_pair_tile<vectors>(left + i, right + j, std::min(run, table.num_edges - done), stride,
                                 table.rows - i, work.matrices[2 * t] + i * stride + j,
                                 out + table.offset + i * stride + j);
        }
      });
    }
  }
  return true;
}

template <class T>
void add_softmax(const pairwise::Softmax<T>& factor, Buffer<T>& scratch, T* out) {
  const std::size_t columns = factor.right.size();
  const std::size_t used = (columns + lanes<T> - 1) / lanes<T> * lanes<T>;
  const std::size_t size = factor.left.size() * used;
  make_room(scratch, size);
  T* const weights = scratch.data();
  for (std::size_t j = 0; j < used; j += lanes<T>) {
    const Vec<T> right = load_padded(factor.right.data(), columns, j, -infinity<T>);
    for (std::size_t i = 0; i < factor.left.size(); ++i) {
      const Vec<T> table = load_padded(factor.table + i * factor.stride, columns, j, T{0});
      store(hn::MulAdd(table, splat(factor.scale), hn::Add(splat(factor.left[i]), right)),
            weights + i * used + j);
    }
  }
  exponentiate(weights, size, weights);
  const T total = Scaled<T>::total(size, [&](std::size_t j) HWY_ATTR { return load(weights + j); });
  const Vec<T> scale = splat<T>(total > 0 ? 1 / total : 0);
  for (std::size_t i = 0; i < factor.left.size(); ++i, out += factor.stride) {
    for (std::size_t j = 0; j < used; j += lanes<T>) {
      store(hn::MulAdd(load(weights + i * used + j), scale, load(out + j)), out + j);
    }
  }
}

// Once a variable has its state, its message to a later one is the table's row for that state.
template <class T>
void decode_pairs(pairwise::Workspace<T>& work, State* assignment) {
  const pairwise::Plan& plan = *work.plan;
  const std::size_t stride = plan.stride;
  T* const scores = work.scratch.data();
  for (std::size_t k = 0; k < plan.num_nodes(); ++k) {
    const pairwise::Node& node = plan.nodes[k];
    const std::size_t end = plan.nodes[k + 1].first_slot;
    const Vec<T> peak = splat(MaxPlus<T>::total(stride, [&](std::size_t j) HWY_ATTR {
      Vec<T> sum = load(&work.log_scores[node.variable * stride + j]);
      for (std::size_t s = node.first_slot; s < end; ++s) {
        sum = hn::Add(sum, load(&work.incoming[s * stride + j]));
      }
      store(sum, scores + j);
      return sum;
    }));
    std::size_t best = 0;
    for (std::size_t j = stride; j > 0;) {
      j -= lanes<T>;
      const std::intptr_t lane = hn::FindFirstTrue(Tag<T>(), hn::Eq(load(scores + j), peak));
      best = lane < 0 ? best : j + static_cast<std::size_t>(lane);
    }
    assignment[node.variable] = static_cast<State>(best);
    for (std::size_t s = node.first_later; s < end; ++s) {
      const T* const row = work.matrices[plan.slots[s].matrix] + best * stride;
      for (std::size_t j = 0; j < stride; j += lanes<T>) {
        store(load(row + j), &work.incoming[plan.slots[s].partner * stride + j]);
      }
    }
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
