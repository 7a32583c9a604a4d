#include "dense/lattice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dense/vertex_table.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset::dense {
namespace {

// The origin's key, and then a step for each axis. A step along every axis leads back to the start.
std::vector<Key> random_keys(std::size_t corners) {
  Random random(0);
  const auto word = [&] { return static_cast<std::uint32_t>(random.below(std::size_t{1} << 32U)); };
  std::vector<Key> keys(corners + 1);
  for (std::size_t k = 0; k < corners; ++k) {
    keys[k] = {word(), word()};
    if (k > 0) keys.back() = keys.back() + Key{-keys[k].low, -keys[k].high};
  }
  return keys;
}

Error out_of_reach(const GridShape& shape, std::size_t first_pixel, std::span<const float> features,
                   float reach) {
  const auto bad =
      std::ranges::find_if_not(features, [=](float f) { return std::abs(f) <= reach; });
  const auto at = static_cast<std::size_t>(bad - features.begin());
  return Error(fmt::format(
      "{} has a position or feature that is {} widths of its kernel from 0, but must be finite and "
      "within {:.0f}. Check the image, or widen the kernel.",
      shape.place(first_pixel + at % tile_size),
      std::isnan(*bad) ? "NaN" : fmt::format("{:g}", *bad), reach));
}

}  // namespace

struct Lattice::Part {
  VertexTable table;
  Buffer<float> masses;  // The sum of the weights at each vertex.
};

Lattice::Lattice(const GaussianKernel& kernel, const GridShape& shape, const ThreadPool& pool)
    : tiling_(shape, pool), corners_(kernel.dimensions(shape) + 1) {
  const std::size_t size = tiling_.tiles() * corners_ * tile_size;
  require_memory(8.0 * size, "a kernel on an image that is " + shape.text());
  vertices_.resize(size);
  weights_.resize(size);

  // The factor sqrt(2/3) makes the variance of splatting, blurring and slicing 1. Beyond the reach,
  // float32 could not tell one simplex from the next.
  const std::vector<Key> keys = random_keys(corners_);
  std::vector<float> scales(corners_);
  for (std::size_t i = 1; i < corners_; ++i) scales[i] = std::sqrt(2.0 / 3 / (i * (i + 1)));
  const Embedding embedding{corners_ - 1, keys[0], &keys[1], scales.data(), 0x1p22F / corners_};

  std::vector<Part> parts(tiling_.parts());
  tiling_.for_parts(pool, [&](std::size_t part, std::size_t begin, std::size_t end) {
    embed(kernel, shape, embedding, begin, end, parts[part]);
  });
  first_rows_.push_back(0);
  for (const Part& part : parts) first_rows_.push_back(rows() + part.masses.size());

  Buffer<float> masses = allocate_rows(1);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    std::ranges::copy(parts[part].masses, rows_of(part, masses, 1).begin());
  }
  connect(parts, std::span(keys).subspan(1), pool);
  normalise(std::move(masses), pool);
}

void Lattice::embed(const GaussianKernel& kernel, const GridShape& shape,
                    const Embedding& embedding, std::size_t begin, std::size_t end, Part& part) {
  const std::size_t size = corners_ * tile_size;
  const Buffer<float> ones(tile_size, 1);
  Buffer<float> features(size - tile_size);
  Buffer<std::uint32_t> low(size);
  Buffer<std::uint32_t> high(size);
  for (std::size_t tile = begin; tile < end; ++tile) {
    const std::size_t count = tiling_.pixels_in(tile);
    float* const weights = &weights_[tile * size];
    std::uint32_t* const vertices = &vertices_[tile * size];
    kernel.read(shape, tiling_.first_pixel(tile), count, features.data(), tile_size);
    // A short tile is filled up with copies of its first pixel, which get no weight.
    for (std::size_t at = 0; count < tile_size && at < features.size(); at += tile_size) {
      std::fill_n(&features[at + count], tile_size - count, features[at]);
    }
    if (!kernels().embed(embedding, features.data(), weights, low.data(), high.data())) {
      throw out_of_reach(shape, tiling_.first_pixel(tile), features, embedding.reach);
    }
    part.table.number(low.data(), high.data(), size, vertices);
    part.masses.resize(part.table.keys().size(), 0);
    for (std::size_t at = count; count < tile_size && at < size; at += tile_size)
      std::fill_n(weights + at, tile_size - count, 0.0F);
    kernels().splat(simplices(tile), ones.data(), part.masses.data(), 1);
  }
}

void Lattice::connect(std::span<Part> parts, std::span<const Key> steps, const ThreadPool& pool) {
  // The first part's table grows into that of the whole lattice.
  VertexTable& table = parts[0].table;
  for (std::size_t part = 1; part < parts.size(); ++part) {
    auto row = static_cast<std::uint32_t>(first_rows_[part]);
    for (const std::uint32_t original : table.append(parts[part].table)) {
      if (original != VertexTable::absent) copies_.push_back({original, row});
      ++row;
    }
    parts[part] = {};
  }
  std::ranges::stable_sort(copies_, {}, &Copy::original);

  const Buffer<Key>& keys = table.keys();
  const auto missing = static_cast<std::uint32_t>(rows());
  neighbours_.resize(corners_ * (rows() + 1));
  pool.for_each(corners_, [&](std::size_t axis) {
    const std::span<Neighbours> along(&neighbours_[axis * (rows() + 1)], rows() + 1);
    std::ranges::fill(along, Neighbours{missing, missing});
    // Backwards, so that an original has the last word over its copies.
    for (std::uint32_t row = missing; row-- > 0;) {
      if (row >= lookahead) table.prefetch(keys[row - lookahead] + steps[axis]);
      const std::uint32_t next = std::min(table.find(keys[row] + steps[axis]), missing);
      along[row].after = next;
      along[next].before = row;
    }
    for (const Copy& copy : copies_) along[copy.row] = along[copy.original];
  });
}

// n = W' B W 1, and then W /= sqrt(n).
void Lattice::normalise(Buffer<float> masses, const ThreadPool& pool) {
  Buffer<float> spare = allocate_rows(1);
  blur(masses, spare, 1, pool);
  const auto normalise_tile = kernels().normalise;
  tiling_.for_parts(pool, [&](std::size_t part, std::size_t begin, std::size_t end) {
    for (std::size_t tile = begin; tile < end; ++tile) {
      normalise_tile(simplices(tile), &masses[first_rows_[part]],
                     &weights_[tile * corners_ * tile_size]);
    }
  });
}

Buffer<float> Lattice::allocate_rows(std::size_t stride) const {
  require_memory(2.0 * sizeof(float) * rows() * stride,
                 fmt::format("a lattice of {} vertices", rows()));
  Buffer<float> values((rows() + 1) * stride);
  std::fill(values.end() - static_cast<std::ptrdiff_t>(stride), values.end(), 0.0F);
  return values;
}

void Lattice::sum_copies(Buffer<float>& values, std::size_t stride, const ThreadPool& pool) const {
  if (copies_.empty()) return;
  pool.for_ranges(copies_.size(), [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; ++first) {
      const std::size_t original = copies_[first].original;
      if (first > 0 && copies_[first - 1].original == original) continue;
      float* const sum = &values[original * stride];
      std::size_t last = first;
      for (; last < copies_.size() && copies_[last].original == original; ++last) {
        std::transform(sum, sum + stride, &values[copies_[last].row * stride], sum, std::plus());
      }
      for (std::size_t k = first; k < last; ++k)
        std::copy_n(sum, stride, &values[copies_[k].row * stride]);
    }
  });
}

void Lattice::blur(Buffer<float>& values, Buffer<float>& spare, std::size_t stride,
                   const ThreadPool& pool, bool transposed) const {
  sum_copies(values, stride, pool);
  for (std::size_t k = 0; k < corners_; ++k) {
    const Neighbours* const along =
        &neighbours_[(transposed ? corners_ - 1 - k : k) * (rows() + 1)];
    tiling_.for_parts(pool, [&](std::size_t part, std::size_t /*begin*/, std::size_t /*end*/) {
      kernels().blur(along, first_rows_[part], first_rows_[part + 1], values.data(), spare.data(),
                     stride);
    });
    values.swap(spare);
  }
}

}  // namespace sepset::dense
