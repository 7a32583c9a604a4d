// Brings potentials into the forms that the sweeps read. Compiled once per target.

#if defined(SEPSET_PAIRWISE_SCORES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_PAIRWISE_SCORES_INL
#undef SEPSET_PAIRWISE_SCORES_INL
#else
#define SEPSET_PAIRWISE_SCORES_INL
#endif

#include <algorithm>

#include "chain/scores-inl.hpp"
#include "pairwise/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// The vector at offset j of a row of `size` entries, which is followed by `padding`.
template <class T>
HWY_INLINE Vec<T> load_padded(const T* row, std::size_t size, std::size_t j, T padding) {
  const auto is_entry = hn::FirstN(Tag<T>(), std::min(size - std::min(j, size), lanes<T>));
  return hn::IfThenElse(is_entry, load(row + j), splat(padding));
}

template <class T>
bool load_scores(pairwise::Workspace<T>& work) {
  const pairwise::Plan& plan = *work.plan;
  const std::size_t stride = plan.stride;
  make_room(work.log_scores, plan.num_nodes() * stride);
  const T* const from = work.potentials.data();
  T* const to = work.log_scores.data();
  auto valid = hn::FirstN(Tag<T>(), lanes<T>);
  const auto checked = [&](const T* row, State states, std::size_t j) HWY_ATTR {
    const Vec<T> scores = load_padded(row, states, j, -infinity<T>);
    valid = hn::And(valid, hn::Lt(scores, splat(infinity<T>)));
    return scores;
  };
  for (const pairwise::Node& node : std::span(plan.nodes).first(plan.num_nodes())) {
    const std::size_t at = node.variable * stride;
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      store(checked(from + at, node.states, j), to + at + j);
    }
  }
  for (const auto& [variable, states, offset] : plan.unary_factors) {
    T* const row = to + variable * stride;
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      store(hn::Add(load(row + j), checked(from + offset, states, j)), row + j);
    }
  }
  return hn::AllTrue(Tag<T>(), valid);
}

// If the table is the one that was loaded before, its other forms stand.
template <class T>
bool load_table(const pairwise::Table& table, const T* from, std::size_t stride,
                pairwise::LoadedTable<T>& loaded) {
  const std::size_t size = table.rows * stride;
  if (loaded.rows != table.rows || loaded.columns != table.columns || loaded.stride != stride) {
    loaded.rows = table.rows;
    loaded.columns = table.columns;
    loaded.stride = stride;
    loaded.logs.forward.assign(size, std::numeric_limits<T>::quiet_NaN());
  }
  T* const to = loaded.logs.forward.data();
  auto valid = hn::FirstN(Tag<T>(), lanes<T>);
  auto same = valid;
  for (std::size_t j = 0; j < stride; j += lanes<T>) {
    for (std::size_t row = 0; row < size; row += stride) {
      const Vec<T> scores = load_padded(from + row, table.columns, j, from[row]);
      valid = hn::And(valid, hn::Lt(scores, splat(infinity<T>)));
      same = hn::And(same, hn::Eq(scores, load(to + row + j)));
      store(scores, to + row + j);
    }
  }
  if (!hn::AllTrue(Tag<T>(), same)) {
    loaded.logs.has_backward = loaded.scaled.has_forward = loaded.scaled.has_backward = false;
  }
  return hn::AllTrue(Tag<T>(), valid);
}

template <class T>
bool load_potentials(pairwise::Workspace<T>& work) {
  const pairwise::Plan& plan = *work.plan;
  bool valid = load_scores(work);
  for (std::size_t t = 0; t < plan.tables.size(); ++t) {
    valid &= load_table(plan.tables[t], &work.potentials[plan.tables[t].offset], plan.stride,
                        work.known_tables[work.tables[t]]);
  }
  return valid;
}

template <class T>
void transpose_table(const pairwise::LoadedTable<T>& table,
                     typename Trellis<T>::Matrices& matrices) {
  if (matrices.has_backward) return;
  const std::size_t stride = table.stride;
  make_room(matrices.backward, table.columns * stride);
  const T* const from = matrices.forward.data();
  T* const to = matrices.backward.data();
  for (std::size_t j = 0; j < table.columns; ++j) {
    for (std::size_t i = table.rows - table.rows % lanes<T>; i < stride; i += lanes<T>) {
      store(splat(from[j]), to + j * stride + i);
    }
  }
  transpose(from, table.rows, table.columns, stride, to);
  matrices.has_backward = true;
}

template <class T>
void enter_arithmetic(pairwise::Workspace<T>& work, pairwise::Arithmetic arithmetic) {
  const pairwise::Plan& plan = *work.plan;
  const bool is_scaled = arithmetic == pairwise::Arithmetic::scaled;
  double shift = 0;
  for (std::size_t t = 0; t < plan.tables.size(); ++t) {
    pairwise::LoadedTable<T>& table = work.known_tables[work.tables[t]];
    auto& matrices = is_scaled ? table.scaled : table.logs;
    if (is_scaled && !matrices.has_forward) {
      const std::size_t size = table.rows * plan.stride;
      make_room(matrices.forward, size);
      table.peak = exponentiate(table.logs.forward.data(), size, matrices.forward.data());
      matrices.has_forward = true;
    }
    if (is_scaled) shift += static_cast<double>(table.peak) * plan.tables[t].num_edges;
    transpose_table(table, matrices);
    work.matrices[2 * t] = matrices.forward.data();
    work.matrices[2 * t + 1] = matrices.backward.data();
  }
  if (is_scaled) {
    const std::size_t size = plan.num_nodes() * plan.stride;
    make_room(work.scaled_scores, size);
    with_stride<T>(plan.stride, [&](auto stride) HWY_ATTR {
      const T* const from = work.log_scores.data();
      T* const to = work.scaled_scores.data();
      for (std::size_t at = 0; at < size; at += stride) {
        shift += exponentiate(from + at, stride, to + at);
      }
    });
  }
  work.shift = shift;
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
