#include "sepset/inference/gaussian_filter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "dense/lattice.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

using dense::tile_size;

void filter(const dense::Lattice& lattice, std::span<const float> values, std::span<float> out,
            const ThreadPool& pool, bool transposed) {
  const dense::Tiling& tiling = lattice.tiling();
  const std::size_t channels = values.size() / tiling.pixels();
  if (channels == 0 || values.size() != channels * tiling.pixels() || out.size() != values.size()) {
    throw Error(
        fmt::format("a filter for {} pixels got {} values and room for {}; both must be the "
                    "same multiple of the pixels.",
                    tiling.pixels(), values.size(), out.size()));
  }
  const dense::Kernels& kernels = dense::kernels();
  const std::size_t stride = dense::stride_for(channels);
  Buffer<float> rows = lattice.allocate_rows(stride);
  Buffer<float> spare = lattice.allocate_rows(stride);

  tiling.for_parts(pool, [&](std::size_t part, std::size_t begin, std::size_t end) {
    const std::span<float> own = lattice.rows_of(part, rows, stride);
    std::ranges::fill(own, 0.0F);
    Buffer<float> pixels(tile_size * stride);
    for (std::size_t tile = begin; tile < end; ++tile) {
      kernels.pad(tiling.packed(values.data(), channels, tile), 0, pixels.data(), stride);
      kernels.splat(lattice.simplices(tile), pixels.data(), own.data(), stride);
    }
  });
  lattice.blur(rows, spare, stride, pool, transposed);

  const Buffer<float> ones(stride, 1);
  tiling.for_parts(pool, [&](std::size_t part, std::size_t begin, std::size_t end) {
    const std::span<float> own = lattice.rows_of(part, rows, stride);
    Buffer<float> pixels(tile_size * stride);
    for (std::size_t tile = begin; tile < end; ++tile) {
      std::ranges::fill(pixels, 0.0F);
      kernels.slice(lattice.simplices(tile), own.data(), ones.data(), pixels.data(), stride);
      kernels.pack(pixels.data(), tiling.pixels_in(tile), channels,
                   &out[tiling.first_pixel(tile) * channels], stride);
    }
  });
}

}  // namespace

GaussianFilter::GaussianFilter(const GaussianKernel& kernel, const GridShape& shape,
                               const ThreadPool& pool) {
  kernel.check(shape);
  lattice_ = std::make_shared<const dense::Lattice>(kernel, shape, pool);
}

std::size_t GaussianFilter::num_pixels() const { return lattice_->tiling().pixels(); }
std::size_t GaussianFilter::num_vertices() const { return lattice_->vertices(); }

void GaussianFilter::apply(std::span<const float> values, std::span<float> out,
                           const ThreadPool& pool) const {
  filter(*lattice_, values, out, pool, false);
}

void GaussianFilter::apply_transposed(std::span<const float> values, std::span<float> out,
                                      const ThreadPool& pool) const {
  filter(*lattice_, values, out, pool, true);
}

}  // namespace sepset
