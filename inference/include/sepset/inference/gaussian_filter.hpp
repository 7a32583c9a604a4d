#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "sepset/graph/dense_field.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {

namespace dense {
class Lattice;
}

// Multiplies by a kernel's normalised matrix K (see DenseField) in time linear in the pixels, by
// approximating it on a permutohedral lattice (Adams, Baek and Davis, 2010). The filter keeps no
// view of the features. It is immutable, threads may share it, and copies share their memory.
class GaussianFilter {
 public:
  // Throws, naming the pixel, if a feature is not finite or is too many widths away from 0.
  GaussianFilter(const GaussianKernel& kernel, const GridShape& shape, const ThreadPool& pool);

  [[nodiscard]] std::size_t num_pixels() const;
  [[nodiscard]] std::size_t num_vertices() const;

  // out = K values, each as [pixel][channel]. They may be the same array.
  void apply(std::span<const float> values, std::span<float> out, const ThreadPool& pool) const;
  // The approximation is not quite symmetric, so exact gradients need its transpose.
  void apply_transposed(std::span<const float> values, std::span<float> out,
                        const ThreadPool& pool) const;

  [[nodiscard]] const dense::Lattice& lattice() const { return *lattice_; }

 private:
  std::shared_ptr<const dense::Lattice> lattice_;
};

}  // namespace sepset
