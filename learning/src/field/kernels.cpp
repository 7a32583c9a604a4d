#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/kernels.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "field/kernels.hpp"
#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

HWY_INLINE Vec<std::uint32_t> count_in_bytes(Vec<std::uint32_t> words) {
#if HWY_TARGET == HWY_SCALAR  // Its one lane cannot be cut into bytes.
  const auto pairs = hn::Sub(words, hn::And(hn::ShiftRight<1>(words), splat(0x55555555U)));
  const auto fours = hn::Add(hn::And(pairs, splat(0x33333333U)),
                             hn::And(hn::ShiftRight<2>(pairs), splat(0x33333333U)));
  return hn::And(hn::Add(fours, hn::ShiftRight<4>(fours)), splat(0x0F0F0F0FU));
#else
  return hn::BitCast(Tag<std::uint32_t>(),
                     hn::PopulationCount(hn::BitCast(Tag<std::uint8_t>(), words)));
#endif
}

std::uint64_t count_common(const std::uint32_t* a, const std::uint32_t* b, std::size_t bits) {
  auto total = splat<std::uint32_t>(0);
  // Bytes count the bits of up to 31 vectors before they are widened.
  for (std::size_t word = 0; word < bits / 32;) {
    const std::size_t end = std::min(word + 31 * lanes<std::uint32_t>, bits / 32);
    auto bytes = splat<std::uint32_t>(0);
    for (; word < end; word += lanes<std::uint32_t>)
      bytes = hn::Add(bytes, count_in_bytes(hn::And(load(a + word), load(b + word))));
    for (int shift = 0; shift < 32; shift += 8)
      total = hn::Add(total, hn::And(hn::ShiftRightSame(bytes, shift), splat(255U)));
  }
  return lane_sum(total);
}

void append_digits(std::span<const std::uint16_t> cells, Digit digit, std::uint32_t* keys) {
  const auto step = [=](auto tag, std::size_t row) HWY_ATTR {
    const hn::Rebind<std::uint16_t, decltype(tag)> narrow;
    const auto cell =
        hn::Min(hn::PromoteTo(tag, hn::LoadU(narrow, &cells[row])), hn::Set(tag, digit.top));
    const auto value = hn::And(hn::ShiftRightSame(cell, digit.shift), hn::Set(tag, 15));
    const auto before = hn::Mul(hn::LoadU(tag, keys + row), hn::Set(tag, digit.radix));
    hn::StoreU(hn::Add(before, value), tag, keys + row);
  };
  std::size_t row = 0;
  for (; row + lanes<std::uint32_t> <= cells.size(); row += lanes<std::uint32_t>)
    step(Tag<std::uint32_t>(), row);
  for (; row < cells.size(); ++row) step(hn::CappedTag<std::uint32_t, 1>(), row);
}

// The sum over one tile, in steps of four words.
HWY_INLINE float sum_tile(const std::uint32_t* words, const float* values, std::size_t size) {
  constexpr std::size_t step = lanes<float>;
  const auto lane_bits = hn::Shl(splat<std::uint32_t>(1), hn::Iota(Tag<std::uint32_t>(), 0));
  Vec<float> sums[4] = {splat(0.0F), splat(0.0F), splat(0.0F), splat(0.0F)};
  for (const float* const end = values + size; values < end; values += 128, words += 4) {
#pragma GCC unroll 8
    for (std::size_t bit = 0; bit < 32; bit += step) {
      const auto wanted = hn::ShiftLeftSame(lane_bits, static_cast<int>(bit));
      for (std::size_t k = 0; k < 4; ++k) {
        const auto is_set = hn::RebindMask(Tag<float>(), hn::TestBit(splat(words[k]), wanted));
        sums[k] = hn::Add(sums[k], hn::IfThenElseZero(is_set, load(values + 32 * k + bit)));
      }
    }
  }
  return lane_sum(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

// A tile of the values stays in the first cache for all rows, and is short enough to sum in float.
void sum_selected(std::span<const std::uint32_t* const> rows, std::span<const float> values,
                  double* sums) {
  constexpr std::size_t tile = 8 * bit_block;
  std::fill_n(sums, rows.size(), 0.0);
  for (std::size_t at = 0; at < values.size(); at += tile) {
    const std::size_t size = std::min(tile, values.size() - at);
    for (std::size_t r = 0; r < rows.size(); ++r) {
      const std::uint32_t* const coming = rows[std::min(r + 3, rows.size() - 1)] + at / 32;
      for (std::size_t word = 0; word < size / 32; word += 16) __builtin_prefetch(coming + word);
      sums[r] += sum_tile(rows[r] + at / 32, &values[at], size);
    }
  }
}

void combine_rows(const double* factors, const double* rows, std::size_t count, std::size_t size,
                  double* out) {
  constexpr std::size_t step = lanes<double>;
  for_each_block<double>(size, [=](std::size_t at, auto vectors) HWY_ATTR {
    Vec<double> sums[4] = {splat(0.0), splat(0.0), splat(0.0), splat(0.0)};
    for (std::size_t r = 0; r < count; ++r) {
      for (std::size_t k = 0; k < vectors; ++k)
        sums[k] = hn::MulAdd(splat(factors[r]), load(rows + r * size + at + k * step), sums[k]);
    }
    for (std::size_t k = 0; k < vectors; ++k) store(sums[k], out + at + k * step);
  });
}

void add_products(const double* x, const double* rows, std::size_t count, std::size_t size,
                  double* sums) {
  constexpr std::size_t step = lanes<double>;
  for (std::size_t r = 0; r < count; ++r, rows += size) {
    auto even = splat(0.0);
    auto odd = splat(0.0);
    std::size_t at = 0;
    for (; at + 2 * step <= size; at += 2 * step) {
      even = hn::MulAdd(load(x + at), load(rows + at), even);
      odd = hn::MulAdd(load(x + at + step), load(rows + at + step), odd);
    }
    if (at < size) even = hn::MulAdd(load(x + at), load(rows + at), even);
    sums[r] += lane_sum(hn::Add(even, odd));
  }
}

double softmax_loss(double* scores, std::size_t classes, std::size_t size, const double* labels,
                    const double* weights) {
  auto loss = splat(0.0);
  for (std::size_t row = 0; row < size; row += lanes<double>) {
    double* const first = scores + row;
    auto top = load(first);
    for (std::size_t c = 1; c < classes; ++c) top = hn::Max(top, load(first + c * size));
    auto total = splat(0.0);
    auto chosen = splat(0.0);
    for (std::size_t c = 0; c < classes; ++c) {
      const auto score = hn::Sub(load(first + c * size), top);
      const auto is_label = hn::Eq(load(labels + row), splat(static_cast<double>(c)));
      chosen = hn::IfThenElse(is_label, score, chosen);
      const auto power = exp_or_zero(score);
      total = hn::Add(total, power);
      store(power, first + c * size);
    }
    const auto scale = hn::Div(splat(1.0), total);
    for (std::size_t c = 0; c < classes; ++c)
      store(hn::Mul(load(first + c * size), scale), first + c * size);
    loss = hn::MulAdd(load(weights + row), hn::Sub(hn::Log(Tag<double>(), total), chosen), loss);
  }
  return lane_sum(loss);
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

std::uint64_t count_common(const std::uint32_t* a, const std::uint32_t* b, std::size_t bits) {
  static const auto kernel = SEPSET_DISPATCH(count_common);
  return kernel(a, b, bits);
}

void append_digits(std::span<const std::uint16_t> cells, Digit digit, std::uint32_t* keys) {
  static const auto kernel = SEPSET_DISPATCH(append_digits);
  kernel(cells, digit, keys);
}

void sum_selected(std::span<const std::uint32_t* const> rows, std::span<const float> values,
                  double* sums) {
  static const auto kernel = SEPSET_DISPATCH(sum_selected);
  kernel(rows, values, sums);
}

void combine_rows(const double* factors, const double* rows, std::size_t count, std::size_t size,
                  double* out) {
  static const auto kernel = SEPSET_DISPATCH(combine_rows);
  kernel(factors, rows, count, size, out);
}

void add_products(const double* x, const double* rows, std::size_t count, std::size_t size,
                  double* sums) {
  static const auto kernel = SEPSET_DISPATCH(add_products);
  kernel(x, rows, count, size, sums);
}

double softmax_loss(double* scores, std::size_t classes, std::size_t size, const double* labels,
                    const double* weights) {
  static const auto kernel = SEPSET_DISPATCH(softmax_loss);
  return kernel(scores, classes, size, labels, weights);
}

}  // namespace sepset
#endif
