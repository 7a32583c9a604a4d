#pragma once

#include <span>

#include "dense/lattice.hpp"
#include "sepset/inference/gaussian_filter.hpp"

namespace sepset::dense {

// What one term adds to the costs of the pixels, kept on the vertices of its lattice. Both K and V
// are linear, so V is applied there, to far fewer rows than there are pixels.
class Messages {
 public:
  Messages(const DenseTerm& term, GaussianFilter filter, std::size_t labels);

  // Adds the term's costs to a tile's, up to a constant at each pixel.
  void add_to(std::size_t part, std::size_t tile, float* costs) const;

  // An update clears each part, collects the probabilities of each tile, and finishes. Until then
  // add_to() gives the old costs.
  void clear(std::size_t part);
  void collect(std::size_t part, std::size_t tile, const float* probabilities);
  void finish(const ThreadPool& pool);

  // The mean of the term's energy, if the pixels are independent with those probabilities.
  [[nodiscard]] double mean_energy(std::span<const float> probabilities,
                                   const ThreadPool& pool) const;

 private:
  GaussianFilter filter_;
  const Kernels* kernels_ = &kernels();
  std::size_t labels_;
  std::size_t stride_;
  // weight * V is `constant_` plus a diagonal of `gains_`; or else `matrix_`, with gains of 1.
  double constant_ = 0;
  Buffer<float> gains_;
  Buffer<float> matrix_;  // [label][stride]
  Buffer<float> current_;
  Buffer<float> next_;
};

}  // namespace sepset::dense
