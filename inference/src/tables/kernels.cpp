// The innermost loops of a contraction, compiled for every target.

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tables/kernels.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "sepset/graph/support/simd-inl.hpp"
#include "tables/loop_nest.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE::tables {

using Whole = Tag<double>;
using Single = hn::CappedTag<double, 1>;
constexpr std::size_t width = lanes<double>;

struct Scaled {
  static constexpr double zero = 0;
  static HWY_INLINE auto add(auto x, auto y) { return hn::Add(x, y); }
  static HWY_INLINE auto add_product(auto sum, auto x, auto y) { return hn::MulAdd(x, y, sum); }
};

struct LogMax {
  static constexpr double zero = forbidden;
  static HWY_INLINE auto add(auto x, auto y) { return hn::Max(x, y); }
  static HWY_INLINE auto add_product(auto sum, auto x, auto y) { return add(sum, hn::Add(x, y)); }
};

struct LogSum {
  static constexpr double zero = forbidden;
  template <class V>
  static HWY_NOINLINE V add(V x, V y) {
    const hn::DFromV<V> d;
    const V larger = hn::Max(x, y);
    const V gap = hn::Sub(hn::Min(x, y), larger);  // NaN if both are -inf.
    const auto matters = hn::Gt(gap, hn::Set(d, -40));
    const V rise = hn::Log1p(d, hn::Exp(d, hn::IfThenElseZero(matters, gap)));
    return hn::Add(larger, hn::IfThenElseZero(matters, rise));
  }
  static HWY_INLINE auto add_product(auto sum, auto x, auto y) { return add(sum, hn::Add(x, y)); }
};

// Applies a Finish to vectors, and reports to it when it goes out of scope.
template <class S, class D>
class Finisher {
 public:
  using V = hn::Vec<D>;

  explicit HWY_INLINE Finisher(Finish& finish)
      : scale_(hn::Set(D(), finish.scale)),
        rounded_weight_(hn::Set(D(), finish.rounded_weight)),
        finish_(&finish) {}
  Finisher(const Finisher&) = delete;
  Finisher& operator=(const Finisher&) = delete;
  HWY_INLINE ~Finisher() {
    finish_->peak = std::max(finish_->peak, lane_max(peak_));
    finish_->has_rounded = finish_->has_rounded || lane_max(lost_) > 0;
  }

  HWY_INLINE V operator()(V x) {
    if constexpr (std::is_same_v<S, Scaled>) {
      x = hn::Mul(x, scale_);
      const auto is_small = hn::Lt(x, hn::Set(D(), smallest_weight));
      lost_ = hn::Or(lost_, hn::IfThenElseZero(is_small, x));
      x = hn::IfThenElse(hn::And(is_small, hn::Gt(x, hn::Zero(D()))), rounded_weight_, x);
    }
    peak_ = hn::Max(peak_, x);
    return x;
  }

 private:
  V scale_;
  V rounded_weight_;
  V peak_ = hn::Set(D(), forbidden);
  V lost_ = hn::Zero(D());
  Finish* finish_;
};

template <class S>
void plain(const LoopNest& nest, const double* a, const double* b, double* out, Finish& finish) {
  const Single d;
  const auto& [of_out, of_a, of_b] = nest.access;
  Finisher<S, Single> finished(finish);
  for (std::size_t row = 0; row < of_a.rows.size(); ++row) {
    auto sum = hn::Set(d, S::zero);
    for (std::size_t term = 0; term < of_a.terms.size(); ++term) {
      sum = S::add_product(sum, hn::LoadU(d, a + of_a.rows[row] + of_a.terms[term]),
                           hn::LoadU(d, b + of_b.rows[row] + of_b.terms[term]));
    }
    out[row] = hn::GetLane(finished(sum));
  }
}

struct Input {
  const LoopNest::Access& access;
  const double* data;
};

// Sums `rows` rows by `count` vectors of a block in registers.
template <class S, bool b_is_constant, std::size_t rows, std::size_t count>
HWY_INLINE void multiply_patch(Input a, Input b, std::size_t row, std::size_t lane, double* sums,
                               std::size_t tile, bool is_first) {
  const double* x[rows];
  const double* y[rows];
  Vec<double> sum[rows * count];
  const auto place = [&](std::size_t k) {
    return sums + (row + k / count) * tile + lane + k % count * width;
  };
  for (std::size_t r = 0; r < rows; ++r) {
    x[r] = a.data + a.access.rows[row + r] + lane;
    y[r] = b.data + b.access.rows[row + r] + (b_is_constant ? 0 : lane);
  }
#pragma GCC unroll 8
  for (std::size_t k = 0; k < rows * count; ++k)
    sum[k] = is_first ? splat(S::zero) : load(place(k));
  for (std::size_t term = 0; term < a.access.terms.size(); ++term) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < rows * count; ++k) {
      const double* const from_a = x[k / count] + a.access.terms[term];
      const double* const from_b = y[k / count] + b.access.terms[term];
      sum[k] = S::add_product(sum[k], load(from_a + k % count * width),
                              b_is_constant ? splat(*from_b) : load(from_b + k % count * width));
    }
  }
#pragma GCC unroll 8
  for (std::size_t k = 0; k < rows * count; ++k) store(sum[k], place(k));
}

// A short tile takes several rows at once, or each addition would wait for the one before.
template <class S, bool b_is_constant>
void multiply_block(Input a, Input b, std::size_t tile, double* sums, bool is_first) {
  constexpr std::size_t group = 4;
  const std::size_t rows = a.access.rows.size();
  for (std::size_t first = 0; first < rows; first += group) {
    const std::size_t end = std::min(first + group, rows);
    for_each_block<double>(tile, [&](std::size_t lane, auto count) HWY_ATTR {
      constexpr std::size_t step = count <= 2 ? group : group / 2;
      std::size_t row = first;
      for (; row + step <= end; row += step) {
        multiply_patch<S, b_is_constant, step, count>(a, b, row, lane, sums, tile, is_first);
      }
      for (; row < end; ++row) {
        multiply_patch<S, b_is_constant, 1, count>(a, b, row, lane, sums, tile, is_first);
      }
    });
  }
}

template <class S>
void multiply(const LoopNest& nest, const double* a, const double* b, double* sums, bool is_first) {
  const auto& [of_out, of_a, of_b] = nest.access;
  if (of_a.lie == LoopNest::Lie::constant) {
    multiply_block<S, true>({of_b, b}, {of_a, a}, nest.padded_tile, sums, is_first);
  } else if (of_b.lie == LoopNest::Lie::constant) {
    multiply_block<S, true>({of_a, a}, {of_b, b}, nest.padded_tile, sums, is_first);
  } else {
    multiply_block<S, false>({of_a, a}, {of_b, b}, nest.padded_tile, sums, is_first);
  }
}

template <class S>
void add(const double* more, double* sums, std::size_t size) {
  for (std::size_t k = 0; k < size; k += width) {
    store(S::add(load(sums + k), load(more + k)), sums + k);
  }
}

template <class S>
void store_block(const LoopNest& nest, const double* sums, double* out, Finish& finish) {
  const Single d;
  const LoopNest::Access& output = nest.access[LoopNest::out];
  const std::size_t tile = nest.tile;
  Finisher<S, Whole> finished(finish);
  Finisher<S, Single> finished_one(finish);
  for (const std::size_t row : output.rows) {
    if (output.lie == LoopNest::Lie::contiguous) {
      std::size_t k = 0;
      for (; k + width <= tile; k += width) store(finished(load(sums + k)), out + row + k);
      for (; k < tile; ++k) out[row + k] = hn::GetLane(finished_one(hn::LoadU(d, sums + k)));
    } else {
      for (std::size_t k = 0; k < output.lanes.size(); ++k) {
        auto sum = hn::Set(d, S::zero);
        for (const std::size_t lane : nest.summed_lanes) {
          sum = S::add(sum, hn::LoadU(d, sums + nest.kept_lanes[k] + lane));
        }
        out[row + output.lanes[k]] = hn::GetLane(finished_one(sum));
      }
    }
    sums += nest.padded_tile;
  }
}

void exponentiate(std::span<double> values, Finish& finish) {
  Finisher<Scaled, Whole> finished(finish);
  const auto weights = [&](Vec<double> logs) HWY_ATTR {
    const auto positive = hn::Exp(Whole(), hn::Max(logs, splat(-600.0)));
    return finished(hn::IfThenElseZero(hn::Gt(logs, splat(forbidden)), positive));
  };
  for (; values.size() >= width; values = values.subspan(width)) {
    store(weights(load(values.data())), values.data());
  }
  double last[width] = {};
  std::ranges::copy(values, last);
  store(weights(load(last)), last);
  std::copy_n(last, values.size(), values.begin());
}

template <class S>
constexpr ContractionKernels kernels_of = {plain<S>, multiply<S>, add<S>, store_block<S>,
                                           exponentiate};

}  // namespace sepset::HWY_NAMESPACE::tables

namespace sepset::HWY_NAMESPACE {
constexpr std::array semiring_kernels = {tables::kernels_of<tables::Scaled>,
                                         tables::kernels_of<tables::LogSum>,
                                         tables::kernels_of<tables::LogMax>};
}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

const ContractionKernels& contraction_kernels(Semiring semiring) {
  static const auto* const chosen = SEPSET_DISPATCH(semiring_kernels);
  return (*chosen)[static_cast<std::size_t>(semiring)];
}

}  // namespace sepset
#endif
