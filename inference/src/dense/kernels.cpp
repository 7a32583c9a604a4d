#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense/kernels.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <numbers>

#include "dense/embed-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

using dense::Simplices;
using dense::tile_size;

// Covers a row with blocks of one or two vectors: block(tag, first column, vectors, stride). For
// the usual short rows all four are constants.
template <class Block>
HWY_INLINE void for_columns(std::size_t stride, Block block) {
  constexpr std::size_t width = lanes<float>;
  if (stride == 1) return block(hn::CappedTag<float, 1>(), Count<0>(), Count<1>(), Count<1>());
  if constexpr (width > 4) {
    if (stride == 4) return block(hn::CappedTag<float, 4>(), Count<0>(), Count<1>(), Count<4>());
  }
  if constexpr (width > 8) {
    if (stride == 8) return block(hn::CappedTag<float, 8>(), Count<0>(), Count<1>(), Count<8>());
  }
  std::size_t column = 0;
  for (; column + 2 * width <= stride; column += 2 * width)
    block(Tag<float>(), column, Count<2>(), stride);
  if (column < stride) block(Tag<float>(), column, Count<1>(), stride);
}

// Position alone has three corners, and position with colour six.
template <class Kernel>
HWY_INLINE void with_corners(std::size_t corners, Kernel kernel) {
  if (corners == 3) return kernel(Count<3>());
  if (corners == 6) return kernel(Count<6>());
  kernel(corners);
}

// The processor does not foresee the reads of a tile's simplices, which go across their rows.
HWY_INLINE void prefetch_next(Simplices tile, std::size_t corners, std::size_t pixel) {
  __builtin_prefetch(tile.vertices + (tile_size + pixel) * corners);
  __builtin_prefetch(tile.weights + (tile_size + pixel) * corners);
}

void normalise(Simplices tile, const float* masses, float* weights) {
  const std::size_t size = tile.corners * tile_size;
  for (std::size_t p = 0; p < tile_size; p += lanes<float>) {
    Vec<float> total = splat(1e-20F);  // The last tile is filled up with pixels of no weight.
    for (std::size_t at = p; at < size; at += tile_size) {
      const auto vertices = hn::BitCast(Tag<std::int32_t>(), load(tile.vertices + at));
      total = hn::MulAdd(load(tile.weights + at), hn::GatherIndex(Tag<float>(), masses, vertices),
                         total);
    }
    const Vec<float> scale = hn::Div(splat(1.0F), hn::Sqrt(total));
    for (std::size_t at = p; at < size; at += tile_size)
      store(hn::Mul(scale, load(tile.weights + at)), weights + at);
  }
}

void splat_tile(Simplices tile, const float* HWY_RESTRICT pixels, float* HWY_RESTRICT vertices,
                std::size_t row_size) {
  with_corners(tile.corners, [=](auto corners) HWY_ATTR {
    for_columns(row_size, [=](auto tag, auto column, auto vectors, auto stride) HWY_ATTR {
      constexpr std::size_t width = hn::MaxLanes(decltype(tag)());
      for (std::size_t turn = 0; turn < tile_size; ++turn) {
        // Neighbours share vertices, so each would wait for the sums of the last.
        const std::size_t p = turn % 4 * (tile_size / 4) + turn / 4;
        prefetch_next(tile, corners, turn);
        hn::Vec<decltype(tag)> pixel[vectors];
        for (std::size_t k = 0; k < vectors; ++k)
          pixel[k] = hn::LoadU(tag, pixels + p * stride + column + k * width);
        for (std::size_t c = 0; c < corners; ++c) {
          const auto weight = hn::Set(tag, tile.weights[c * tile_size + p]);
          float* const vertex = vertices + tile.vertices[c * tile_size + p] * stride + column;
          for (std::size_t k = 0; k < vectors; ++k) {
            hn::StoreU(hn::MulAdd(weight, pixel[k], hn::LoadU(tag, vertex + k * width)), tag,
                       vertex + k * width);
          }
        }
      }
    });
  });
}

void slice_tile(Simplices tile, const float* HWY_RESTRICT vertices, const float* HWY_RESTRICT gains,
                float* HWY_RESTRICT pixels, std::size_t row_size) {
  with_corners(tile.corners, [=](auto corners) HWY_ATTR {
    for_columns(row_size, [=](auto tag, auto column, auto vectors, auto stride) HWY_ATTR {
      constexpr std::size_t width = hn::MaxLanes(decltype(tag)());
      for (std::size_t p = 0; p < tile_size; ++p) {
        prefetch_next(tile, corners, p);
        hn::Vec<decltype(tag)> sum[vectors];
        for (std::size_t k = 0; k < vectors; ++k) sum[k] = hn::Zero(tag);
        for (std::size_t c = 0; c < corners; ++c) {
          const auto weight = hn::Set(tag, tile.weights[c * tile_size + p]);
          const float* const vertex = vertices + tile.vertices[c * tile_size + p] * stride + column;
          for (std::size_t k = 0; k < vectors; ++k)
            sum[k] = hn::MulAdd(weight, hn::LoadU(tag, vertex + k * width), sum[k]);
        }
        for (std::size_t k = 0; k < vectors; ++k) {
          float* const pixel = pixels + p * stride + column + k * width;
          hn::StoreU(
              hn::MulAdd(hn::LoadU(tag, gains + column + k * width), sum[k], hn::LoadU(tag, pixel)),
              tag, pixel);
        }
      }
    });
  });
}

// Calls kernel(tag, stride) with the widest tag that fits a row.
template <class Kernel>
HWY_INLINE void with_row_tag(std::size_t stride, Kernel kernel) {
  if (stride == 4) return kernel(hn::CappedTag<float, 4>(), Count<4>());
  if (stride == 8) return kernel(hn::CappedTag<float, 8>(), Count<8>());
  kernel(Tag<float>(), stride);
}

void blur(const dense::Neighbours* neighbours, std::size_t begin, std::size_t end, const float* in,
          float* out, std::size_t row_size) {
  const auto run = [=](auto tag, auto stride) HWY_ATTR {
    for (std::size_t v = begin; v < end; ++v) {
      const float* const before = in + neighbours[v].before * stride;
      const float* const after = in + neighbours[v].after * stride;
      for (std::size_t k = 0; k < stride; k += hn::Lanes(tag)) {
        const auto sides = hn::Add(hn::LoadU(tag, before + k), hn::LoadU(tag, after + k));
        hn::StoreU(hn::MulAdd(hn::Set(tag, 0.5F), sides, hn::LoadU(tag, in + v * stride + k)), tag,
                   out + v * stride + k);
      }
    }
  };
  row_size == 1 ? run(hn::CappedTag<float, 1>(), Count<1>()) : with_row_tag(row_size, run);
}

void multiply(const float* matrix, std::size_t labels, std::size_t count, const float* in,
              float* out, std::size_t row_size) {
  with_row_tag(row_size, [=](auto tag, auto stride) HWY_ATTR {
    for (std::size_t at = 0; at < count * stride; at += stride) {
      for (std::size_t k = 0; k < stride; k += hn::Lanes(tag)) {
        auto sum = hn::Zero(tag);
        for (std::size_t b = 0; b < labels; ++b) {
          sum = hn::MulAdd(hn::Set(tag, in[at + b]), hn::LoadU(tag, matrix + b * stride + k), sum);
        }
        hn::StoreU(sum, tag, out + at + k);
      }
    }
  });
}

void pad(const dense::Packed& packed, float padding, float* pixels, std::size_t row_size) {
  const float* const values = packed.values;
  const float* const next = packed.next;
  const std::size_t count = packed.pixels;
  const std::size_t channels = packed.channels;
  const std::size_t whole = count - std::min(count, (row_size - 1) / channels);
  with_row_tag(row_size, [=](auto tag, auto stride) HWY_ATTR {
    for (std::size_t k = 0; k < stride; k += hn::Lanes(tag)) {
      const auto is_channel =
          hn::FirstN(tag, std::min(hn::Lanes(tag), channels - std::min(k, channels)));
      for (std::size_t p = 0; p < whole; ++p) {
        __builtin_prefetch(next + p * channels + k);
        const auto row = hn::LoadU(tag, values + p * channels + k);
        hn::StoreU(hn::IfThenElse(is_channel, row, hn::Set(tag, padding)), tag,
                   pixels + p * stride + k);
      }
    }
  });
  // Whole vectors would reach past the tile.
  std::fill(pixels + whole * row_size, pixels + count * row_size, padding);
  for (std::size_t p = whole; p < count; ++p)
    std::copy_n(values + p * channels, channels, pixels + p * row_size);
  std::fill(pixels + count * row_size, pixels + tile_size * row_size, 0.0F);
}

void pack(const float* pixels, std::size_t count, std::size_t channels, float* packed,
          std::size_t row_size) {
  with_row_tag(row_size, [=](auto tag, auto stride) HWY_ATTR {
    std::size_t p = 0;
    // A row's padding is overwritten by the rows after it, so long as there are enough.
    for (; p < count && (count - p) * channels >= stride; ++p) {
      for (std::size_t k = 0; k < stride; k += hn::Lanes(tag)) {
        hn::StoreU(hn::LoadU(tag, pixels + p * stride + k), tag, packed + p * channels + k);
      }
    }
    for (; p < count; ++p) std::copy_n(pixels + p * stride, channels, packed + p * channels);
  });
}

// Reduces the rows in a group of floats, which is one long row or a vector of short ones.
template <class Stride>
struct Rows {
  Stride stride;

  [[nodiscard]] HWY_INLINE std::size_t group() const {
    return std::max<std::size_t>(stride, lanes<float>);
  }

  // Gives each lane the combination of term(column) over its row.
  template <class Combine, class Term>
  HWY_INLINE Vec<float> reduce(Combine combine, Term term) const {
    const Tag<std::int32_t> integers;
    Vec<float> all = term(0);
    for (std::size_t k = lanes<float>; k < group(); k += lanes<float>) all = combine(all, term(k));
    constexpr std::size_t width =
        std::is_class_v<Stride> ? std::min<std::size_t>(Stride(), lanes<float>) : lanes<float>;
    for (std::size_t gap = 1; gap < width; gap *= 2) {
      const auto partners =
          hn::Xor(hn::Iota(integers, 0), hn::Set(integers, static_cast<int>(gap)));
      all = combine(all, hn::TableLookupLanes(all, hn::IndicesFromVec(Tag<float>(), partners)));
    }
    return all;
  }
};

constexpr auto least = [](Vec<float> a, Vec<float> b) HWY_ATTR { return hn::Min(a, b); };
constexpr auto plus = [](Vec<float> a, Vec<float> b) HWY_ATTR { return hn::Add(a, b); };

// exp(x) for x <= 0, to a relative 1e-6 near 0, in half the operations of Highway's. It is 0 below
// -50, or products with weights would be subnormal and slow.
HWY_INLINE Vec<float> quick_exp(Vec<float> x) {
  const Tag<std::uint32_t> words;
  const Vec<float> rounder = splat(0x1.8p23F);  // A sum with it has a whole number in its low bits.
  const Vec<float> log2_e = splat(std::numbers::log2e_v<float>);
  const Vec<float> whole = hn::MulAdd(x, log2_e, rounder);
  const Vec<float> rest = hn::MulAdd(x, log2_e, hn::Sub(rounder, whole));
  Vec<float> power = splat(0.0013218698F);  // 2^rest, from -1/2 to 1/2.
  for (const float coefficient : {0.009671744F, 0.055508935F, 0.24022237F, 0.69314686F, 1.0F})
    power = hn::MulAdd(power, rest, splat(coefficient));
  const auto bits =
      hn::Add(hn::BitCast(words, power), hn::ShiftLeft<23>(hn::BitCast(words, whole)));
  return hn::IfThenElseZero(hn::Gt(x, splat(-50.0F)), hn::BitCast(Tag<float>(), bits));
}

// Three short loops, as the processor cannot overlap the turns of one long one.
void softmin(float* pixels, std::size_t row_size) {
  with_row_tag(row_size, [=](auto /*tag*/, auto stride) HWY_ATTR {
    const Rows<decltype(stride)> rows{stride};
    float* const end = pixels + tile_size * stride;
    for (float* group = pixels; group < end; group += rows.group()) {
      const Vec<float> best =
          rows.reduce(least, [=](std::size_t k) HWY_ATTR { return load(group + k); });
      for (std::size_t k = 0; k < rows.group(); k += lanes<float>)
        store(hn::Sub(best, load(group + k)), group + k);
    }
    for (float* at = pixels; at < end; at += lanes<float>) store(quick_exp(load(at)), at);
    for (float* group = pixels; group < end; group += rows.group()) {
      const Vec<float> total =
          rows.reduce(plus, [=](std::size_t k) HWY_ATTR { return load(group + k); });
      const Vec<float> scale = hn::Div(splat(1.0F), total);
      for (std::size_t k = 0; k < rows.group(); k += lanes<float>)
        store(hn::Mul(scale, load(group + k)), group + k);
    }
  });
}

void cheapest(const float* pixels, std::uint32_t* labels, std::size_t row_size) {
  with_row_tag(row_size, [=](auto /*tag*/, auto stride) HWY_ATTR {
    const Rows<decltype(stride)> rows{stride};
    std::uint32_t* label = labels;
    for (const float* group = pixels; label < labels + tile_size; group += rows.group()) {
      const Vec<float> best =
          rows.reduce(least, [=](std::size_t k) HWY_ATTR { return load(group + k); });
      const Vec<float> first = rows.reduce(least, [=](std::size_t k) HWY_ATTR {
        const Vec<float> places =
            hn::Add(hn::Iota(Tag<float>(), 0), splat<float>(static_cast<int>(k)));
        return hn::IfThenElse(hn::Eq(load(group + k), best), places, splat(infinity<float>));
      });
      std::int32_t places[lanes<float>];
      store(hn::ConvertTo(Tag<std::int32_t>(), first), places);
      for (std::size_t k = 0; k < lanes<float>; k += stride) *label++ = places[k] - k;
    }
  });
}

const dense::Kernels& dense_kernels() {
  static constexpr dense::Kernels table = {embed,    normalise, splat_tile, slice_tile, blur,
                                           multiply, pad,       pack,       softmin,    cheapest};
  return table;
}

}  // namespace
}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

std::size_t dense::stride_for(std::size_t channels) {
  if (channels > 8) return padded(channels);
  return channels > 4 ? 8 : 4;
}

const dense::Kernels& dense::kernels() { return SEPSET_DISPATCH(dense_kernels)(); }

}  // namespace sepset
#endif
