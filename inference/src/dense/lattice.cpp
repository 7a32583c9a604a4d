#include "dense/lattice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dense/vertex_table.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset::dense {
namespace {

constexpr std::size_t least_tiles_in_part = 16;
constexpr std::size_t max_rows = std::size_t{1} << 29;
constexpr std::size_t lookahead = 16;  // Vertices, for prefetching.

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

Error out_of_reach(const GridShape& shape, std::size_t tile, std::span<const float> features,
                   float reach) {
  const auto bad =
      std::ranges::find_if_not(features, [=](float f) { return std::abs(f) <= reach; });
  const auto at = static_cast<std::size_t>(bad - features.begin());
  return Error(fmt::format(
      "{} has a position or feature that is {} widths of its kernel from 0, but must be finite and "
      "within {:.0f}. Check the image, or widen the kernel.",
      shape.place(tile * tile_size + at % tile_size),
      std::isnan(*bad) ? "NaN" : fmt::format("{:g}", *bad), reach));
}

}  // namespace

Tiling::Tiling(std::size_t pixels, const ThreadPool& pool)
    : pixels_(pixels),
      parts_(std::clamp<std::size_t>(tiles() / least_tiles_in_part, 1, pool.size())) {}

void Tiling::for_parts(const ThreadPool& pool, const ThreadPool::RangeTask& task) const {
  pool.for_ranges(parts_, [&](std::size_t /*thread*/, std::size_t begin, std::size_t end) {
    for (std::size_t part = begin; part < end; ++part) {
      task(part, tiles() * part / parts_, tiles() * (part + 1) / parts_);
    }
  });
}

struct Lattice::Part {
  VertexTable table;
  Buffer<Key> keys;  // Of its vertices.
};

Lattice::Lattice(const GaussianKernel& kernel, const GridShape& shape, const ThreadPool& pool)
    : tiling_(shape.pixels(), pool), corners_(kernel.dimensions(shape) + 1) {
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
  for (const Part& part : parts) first_rows_.push_back(rows() + part.keys.size());

  Buffer<float> masses = allocate_rows(1);
  tiling_.for_parts(pool, [&](std::size_t part, std::size_t /*begin*/, std::size_t /*end*/) {
    const std::span<float> own = rows_of(part, masses, 1);
    for (const VertexTable::Entry& entry : parts[part].table.entries()) {
      if (entry.key != Key{}) own[entry.vertex] = entry.mass;
    }
  });
  connect(parts, std::span(keys).subspan(1), pool);
  normalise(std::move(masses), pool);
}

void Lattice::embed(const GaussianKernel& kernel, const GridShape& shape,
                    const Embedding& embedding, std::size_t begin, std::size_t end, Part& part) {
  const std::size_t corners = corners_;
  const std::size_t size = corners * tile_size;
  const auto embed_tile = kernels().embed;
  Buffer<float> features(size, 0);  // Past the last pixel, it keeps values that were accepted.
  Buffer<std::uint32_t> low(size);
  Buffer<std::uint32_t> high(size);
  for (std::size_t tile = begin; tile < end; ++tile) {
    const std::size_t count = tiling_.pixels_in(tile);
    float* const weights = &weights_[tile * size];
    std::uint32_t* const vertices = &vertices_[tile * size];
    kernel.read(shape, tile * tile_size, count, features.data(), tile_size);
    if (!embed_tile(embedding, features.data(), weights, low.data(), high.data())) {
      throw out_of_reach(shape, tile, features, embedding.reach);
    }
    if (part.keys.size() + size > max_rows / tiling_.parts()) {
      throw Error(
          fmt::format("a kernel's lattice has over {} vertices. Widen the kernel.", max_rows));
    }
    part.table.make_room(size);
    for (std::size_t pixel = 0; pixel < count; ++pixel) {
      for (std::size_t at = pixel; at < size; at += tile_size) {
        const Key key{low[at], high[at]};
        VertexTable::Entry& entry = part.table.insert(key, [&] {
          part.keys.push_back(key);
          return static_cast<std::uint32_t>(part.keys.size() - 1);
        });
        entry.mass += weights[at];
        vertices[at] = entry.vertex;
      }
    }
    for (std::size_t at = count; count < tile_size && at < size; at += tile_size) {
      std::fill_n(weights + at, tile_size - count, 0.0F);
      std::fill_n(vertices + at, tile_size - count, 0);
    }
  }
}

void Lattice::connect(std::span<Part> parts, std::span<const Key> steps, const ThreadPool& pool) {
  // The first part's table grows into that of the whole lattice.
  VertexTable& table = parts[0].table;
  Buffer<Key>& keys = parts[0].keys;
  for (Part& part : parts.subspan(1)) {
    part.table = {};
    table.make_room(part.keys.size());
    for (std::size_t k = 0; k < part.keys.size(); ++k) {
      if (k + lookahead < part.keys.size()) table.prefetch(part.keys[k + lookahead]);
      const auto row = static_cast<std::uint32_t>(keys.size());
      const std::uint32_t original = table.insert(part.keys[k], [row] { return row; }).vertex;
      if (original != row) copies_.push_back({original, row});
      keys.push_back(original == row ? part.keys[k] : Key{});
    }
  }
  std::ranges::stable_sort(copies_, {}, &Copy::original);

  const auto missing = static_cast<std::uint32_t>(rows());
  neighbours_.resize(corners_ * rows());
  pool.for_each(corners_, [&](std::size_t axis) {
    const std::span<Neighbours> along(&neighbours_[axis * rows()], rows());
    std::ranges::fill(along, Neighbours{missing, missing});
    for (std::uint32_t row = 0; row < missing; ++row) {
      if (row + lookahead < missing) table.prefetch(keys[row + lookahead] + steps[axis]);
      const VertexTable::Entry& next = table.find(keys[row] + steps[axis]);
      if (next.key == Key{}) continue;
      along[row].after = next.vertex;
      along[next.vertex].before = row;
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
    const Neighbours* const along = &neighbours_[(transposed ? corners_ - 1 - k : k) * rows()];
    tiling_.for_parts(pool, [&](std::size_t part, std::size_t /*begin*/, std::size_t /*end*/) {
      kernels().blur(along, first_rows_[part], first_rows_[part + 1], values.data(), spare.data(),
                     stride);
    });
    values.swap(spare);
  }
}

}  // namespace sepset::dense
