#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/feature_map.cpp"
#include <hwy/foreach_target.h>

#include "sepset/graph/support/simd-inl.hpp"
#include "sepset/learning/feature_map.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

// One example's share of the map. Its pointers are local, so no store can be taken to change them.
template <bool with_values>
struct Terms {
  std::span<const std::uint32_t> row_sizes;
  std::span<const FeatureMap::Entry> entries;
  const std::uint32_t* dense;
  const float* dense_values = nullptr;
  const float* entry_values = nullptr;

  HWY_INLINE Terms(const FeatureMap& map, std::size_t example) {
    const FeatureMap::Start start = map.starts[example];
    const FeatureMap::Start end = map.starts[example + 1];
    row_sizes = {map.row_sizes.data() + start.row, end.row - start.row};
    entries = {map.entries.data() + start.entry, end.entry - start.entry};
    dense = map.dense.data() + start.dense;
    if (with_values) dense_values = map.dense_values.data() + start.dense;
    if (with_values) entry_values = map.entry_values.data() + start.entry;
  }

  [[nodiscard]] HWY_INLINE float dense_value(std::size_t k) const {
    return with_values ? dense_values[k] : 1;
  }
  [[nodiscard]] HWY_INLINE float entry_value(std::size_t k) const {
    return with_values ? entry_values[k] : 1;
  }
};

HWY_INLINE auto with_terms(const FeatureMap& map, std::size_t example, auto kernel) {
  return map.has_values() ? kernel(Terms<true>(map, example)) : kernel(Terms<false>(map, example));
}

// `values`, with 0 in the lanes that are gaps when counted from weight `first`.
template <class V>
HWY_INLINE V without_gaps(V values, const std::uint16_t* is_weight, std::size_t first) {
  const hn::DFromV<V> tag;
  std::uint64_t bits = is_weight[first / 16];
  if (hn::MaxLanes(tag) < 16) bits >>= first % 16;
  return hn::IfThenElseZero(hn::LoadMaskBits(tag, reinterpret_cast<std::uint8_t*>(&bits)), values);
}

template <bool shrinks, class T>
HWY_INLINE void apply_terms(const FeatureMap& map, const auto terms, const T* weights, T threshold,
                            T* potentials) {
  const auto read = [=](auto tag, std::size_t at) HWY_ATTR {
    const auto weight = hn::LoadU(tag, weights + at);
    return shrinks ? shrink(weight, threshold) : weight;
  };
  T* row = potentials;
  with_stride<T>(map.stride, [&](auto stride) HWY_ATTR {
    std::size_t first = 0;
    for (const std::size_t size : terms.row_sizes) {
      for_each_block<T>(stride, [&](std::size_t offset, auto vectors) HWY_ATTR {
        Vec<T> sums[vectors];
        for (auto& sum : sums) sum = splat<T>(0);
        for (std::size_t k = first; k < first + size; ++k) {
          const Vec<T> value = splat<T>(terms.dense_value(k));
          const std::size_t at = terms.dense[k] + offset;
          for (std::size_t v = 0; v < vectors; ++v) {
            sums[v] = hn::MulAdd(value, read(Tag<T>(), at + v * lanes<T>), sums[v]);
          }
        }
        for (std::size_t v = 0; v < vectors; ++v) store(sums[v], row + offset + v * lanes<T>);
      });
      first += size;
      row += stride;
    }
  });
  for (std::size_t j = 0, end = map.shared_weights; j < end; j += lanes<T>) {
    store(read(Tag<T>(), j), row + j);
  }
  for (std::size_t k = 0; k < terms.entries.size(); ++k) {
    const auto [potential, weight] = terms.entries[k];
    potentials[potential] +=
        terms.entry_value(k) * hn::GetLane(read(hn::CappedTag<T, 1>(), weight));
  }
}

}  // namespace

template <class T>
void apply(const FeatureMap& map, std::size_t example, const T* weights, T threshold,
           T* potentials) {
  with_terms(map, example, [&](auto terms) HWY_ATTR {
    threshold > 0 ? apply_terms<true>(map, terms, weights, threshold, potentials)
                  : apply_terms<false>(map, terms, weights, threshold, potentials);
  });
}

template <class T>
void add_adjoint(const FeatureMap& map, std::size_t example, const T* values, T scale, T* weights) {
  const std::uint16_t* const is_weight = map.is_weight.data();
  const auto add = [=](Vec<T> change, T value, std::size_t at) HWY_ATTR {
    const Vec<T> kept = without_gaps(change, is_weight, at);
    store(hn::MulAdd(splat(value), kept, load(weights + at)), weights + at);
  };
  with_terms(map, example, [=, &map](const auto terms) HWY_ATTR {
    const T* row = values;
    with_stride<T>(map.stride, [&](auto stride) HWY_ATTR {
      std::size_t first = 0;
      for (const std::size_t size : terms.row_sizes) {
        for_each_block<T>(stride, [&](std::size_t offset, auto vectors) HWY_ATTR {
          Vec<T> changes[vectors];
          for (std::size_t v = 0; v < vectors; ++v) {
            changes[v] = hn::Mul(splat(scale), load(row + offset + v * lanes<T>));
          }
          for (std::size_t k = first; k < first + size; ++k) {
            const T value = terms.dense_value(k);
            const std::size_t at = terms.dense[k] + offset;
            for (std::size_t v = 0; v < vectors; ++v) add(changes[v], value, at + v * lanes<T>);
          }
        });
        first += size;
        row += stride;
      }
    });
    for (std::size_t j = 0, end = map.shared_weights; j < end; j += lanes<T>) {
      add(load(row + j), scale, j);
    }
    for (std::size_t k = 0; k < terms.entries.size(); ++k) {
      const auto [potential, weight] = terms.entries[k];
      weights[weight] += scale * terms.entry_value(k) * values[potential];
    }
  });
}

template <class T>
void add_tracked_adjoint(const FeatureMap& map, std::size_t example, const T* values, T* weights,
                         std::vector<WeightRun>& changed) {
  const std::uint16_t* const is_weight = map.is_weight.data();
  const auto stride = static_cast<std::uint32_t>(map.stride);
  const auto is_zero = [=](const T* row) HWY_ATTR {
    auto zeros = hn::Eq(load(row), splat<T>(0));
    for (std::size_t j = lanes<T>; j < stride; j += lanes<T>) {
      zeros = hn::And(zeros, hn::Eq(load(row + j), splat<T>(0)));
    }
    return hn::AllTrue(Tag<T>(), zeros);
  };
  const auto add_row = [=, &changed](const T* row, T value, std::uint32_t first) HWY_ATTR {
    for (std::size_t j = 0; j < stride; j += lanes<T>) {
      const Vec<T> kept = without_gaps(load(row + j), is_weight, first + j);
      store(hn::MulAdd(splat(value), kept, load(weights + first + j)), weights + first + j);
    }
    changed.push_back({first, stride});
  };
  with_terms(map, example, [=, &map, &changed](const auto terms) HWY_ATTR {
    const T* row = values;
    std::size_t first = 0;
    for (const std::size_t size : terms.row_sizes) {
      if (!is_zero(row)) {
        for (std::size_t k = first; k < first + size; ++k) {
          add_row(row, terms.dense_value(k), terms.dense[k]);
        }
      }
      first += size;
      row += stride;
    }
    for (std::uint32_t at = 0; at < map.shared_weights; at += stride) {
      if (!is_zero(row + at)) add_row(row + at, 1, at);
    }
    for (std::size_t k = 0; k < terms.entries.size(); ++k) {
      const auto [potential, weight] = terms.entries[k];
      if (values[potential] == 0) continue;
      weights[weight] += terms.entry_value(k) * values[potential];
      changed.push_back({weight, 1});
    }
  });
}

double squared_adjoint(const FeatureMap& map, std::size_t example, const float* change) {
  return with_terms(map, example, [&](const auto terms) HWY_ATTR {
    Vec<float> sums = splat(0.0F);
    const auto add_squares = [&](const float* row, std::size_t size, float factor) HWY_ATTR {
      Vec<float> squares = splat(0.0F);
      for (std::size_t j = 0; j < size; j += lanes<float>) {
        squares = hn::MulAdd(load(row + j), load(row + j), squares);
      }
      sums = hn::MulAdd(squares, splat(factor), sums);
    };
    const float* row = change;
    std::size_t first = 0;
    for (const std::size_t size : terms.row_sizes) {
      float norm = terms.dense_values == nullptr ? static_cast<float>(size) : 0;
      for (std::size_t k = first; k < first + size && terms.dense_values != nullptr; ++k) {
        norm += terms.dense_value(k) * terms.dense_value(k);
      }
      add_squares(row, map.stride, norm);
      first += size;
      row += map.stride;
    }
    add_squares(row, map.shared_weights, 1);
    const auto square = [&](std::size_t k) HWY_ATTR {
      const float count = terms.entry_value(k) * change[terms.entries[k].potential];
      return count * count;
    };
    float sum = lane_sum(sums);
    std::size_t k = 0;
    for (; k + 4 <= terms.entries.size(); k += 4) {  // Fewer additions wait on one another.
      sum += (square(k) + square(k + 1)) + (square(k + 2) + square(k + 3));
    }
    for (; k < terms.entries.size(); ++k) sum += square(k);
    return static_cast<double>(sum);
  });
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

template <class T>
void FeatureMap::apply(std::size_t example, const T* weights, T threshold, T* potentials) const {
  static const auto kernel = SEPSET_DISPATCH(apply<T>);
  kernel(*this, example, weights, threshold, potentials);
}

template <class T>
void FeatureMap::add_adjoint(std::size_t example, const T* values, T scale, T* weights) const {
  static const auto kernel = SEPSET_DISPATCH(add_adjoint<T>);
  kernel(*this, example, values, scale, weights);
}

template <class T>
void FeatureMap::add_tracked_adjoint(std::size_t example, const T* values, T* weights,
                                     std::vector<WeightRun>& changed) const {
  static const auto kernel = SEPSET_DISPATCH(add_tracked_adjoint<T>);
  kernel(*this, example, values, weights, changed);
}

bool FeatureMap::is_nonnegative() const {
  const auto is_negative = [](float value) { return value < 0; };
  return std::ranges::none_of(dense_values, is_negative) &&
         std::ranges::none_of(entry_values, is_negative);
}

double FeatureMap::squared_adjoint(std::size_t example, const float* change) const {
  static const auto kernel = SEPSET_DISPATCH(squared_adjoint);
  return kernel(*this, example, change);
}

void FeatureMap::join_examples(std::span<const std::size_t> firsts) {
  std::vector<Start> joined = {{}};
  for (std::size_t i = 0; i + 1 < firsts.size(); ++i) {
    for (std::size_t e = firsts[i] + 1; e < firsts[i + 1]; ++e) {
      const auto shift = static_cast<std::uint32_t>((starts[e].row - joined.back().row) * stride);
      for (std::size_t k = starts[e].entry; k < starts[e + 1].entry; ++k)
        entries[k].potential += shift;
    }
    joined.push_back(starts[firsts[i + 1]]);
  }
  starts = std::move(joined);
}

void FeatureMap::split_examples(std::size_t most_rows) {
  std::vector<Start> parts = {{}};
  for (std::size_t e = 0; e + 1 < starts.size(); ++e) {
    const std::size_t rows = starts[e + 1].row - starts[e].row;
    const std::size_t count = (rows + most_rows - 1) / most_rows;
    for (std::size_t k = 1; k <= count; ++k) {
      Start next = parts.back();
      const auto shift = static_cast<std::uint32_t>((next.row - starts[e].row) * stride);
      const std::size_t end = rows * k / count;
      while (next.row < starts[e].row + end) next.dense += row_sizes[next.row++];
      while (next.entry < starts[e + 1].entry && entries[next.entry].potential < end * stride)
        entries[next.entry++].potential -= shift;
      parts.push_back(next);
    }
  }
  starts = std::move(parts);
}

void FeatureMap::prefetch(std::size_t example) const {
  const Start start = starts[example];
  const Start end = starts[example + 1];
  prefetch_range(row_sizes.data() + start.row, row_sizes.data() + end.row);
  prefetch_range(dense.data() + start.dense, dense.data() + end.dense);
  prefetch_range(entries.data() + start.entry, entries.data() + end.entry);
}

template void FeatureMap::apply(std::size_t, const float*, float, float*) const;
template void FeatureMap::apply(std::size_t, const double*, double, double*) const;
template void FeatureMap::add_adjoint(std::size_t, const float*, float, float*) const;
template void FeatureMap::add_adjoint(std::size_t, const double*, double, double*) const;
template void FeatureMap::add_tracked_adjoint(std::size_t, const float*, float*,
                                              std::vector<WeightRun>&) const;
template void FeatureMap::add_tracked_adjoint(std::size_t, const double*, double*,
                                              std::vector<WeightRun>&) const;

}  // namespace sepset
#endif
