#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dense/tiling.hpp"
#include "sepset/graph/dense_field.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset::dense {

// The vertices of the permutohedral lattice that an image's pixels touch, so that K = W' B W: the
// weights W splat pixels onto vertices, B blurs along each axis, and W' slices them back. W
// includes the normalisation.
//
// Each part has its own copy of the vertices that it touches, so threads splat without locks.
// Copies are summed in a fixed order before the blur.
class Lattice {
 public:
  Lattice(const GaussianKernel& kernel, const GridShape& shape, const ThreadPool& pool);

  [[nodiscard]] const Tiling& tiling() const { return tiling_; }
  // Copies included. After them comes a row of zeros, which stands for the missing neighbours.
  [[nodiscard]] std::size_t rows() const { return first_rows_.back(); }
  [[nodiscard]] std::size_t vertices() const { return rows() - copies_.size(); }
  [[nodiscard]] Buffer<float> allocate_rows(std::size_t stride) const;

  // A tile's vertices are numbered within its part's rows.
  [[nodiscard]] Simplices simplices(std::size_t tile) const {
    const std::size_t at = tile * corners_ * tile_size;
    return {corners_, &vertices_[at], &weights_[at]};
  }
  template <class Values>
  [[nodiscard]] auto rows_of(std::size_t part, Values& values, std::size_t stride) const {
    return std::span(values).subspan(first_rows_[part] * stride,
                                     (first_rows_[part + 1] - first_rows_[part]) * stride);
  }

  // Blurs what was splatted into `values`. The two buffers may be exchanged.
  void blur(Buffer<float>& values, Buffer<float>& spare, std::size_t stride, const ThreadPool& pool,
            bool transposed = false) const;

 private:
  struct Part;
  struct Copy {
    std::uint32_t original;
    std::uint32_t row;
  };

  void embed(const GaussianKernel& kernel, const GridShape& shape, const Embedding& embedding,
             std::size_t begin, std::size_t end, Part& part);
  void connect(std::span<Part> parts, std::span<const Key> steps, const ThreadPool& pool);
  void normalise(Buffer<float> masses, const ThreadPool& pool);
  void sum_copies(Buffer<float>& values, std::size_t stride, const ThreadPool& pool) const;

  Tiling tiling_;
  std::size_t corners_;
  Buffer<std::uint32_t> vertices_;       // [tile][corner][pixel]
  Buffer<float> weights_;                // Likewise.
  std::vector<std::size_t> first_rows_;  // Of each part, and then the end.
  std::vector<Copy> copies_;             // In order of their originals.
  Buffer<Neighbours> neighbours_;        // [axis][row]
};

}  // namespace sepset::dense
