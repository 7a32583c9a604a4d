#pragma once

#include <span>
#include <vector>

#include "cuts/planes.hpp"

namespace sepset::interactive {

// A mixture of Gaussians with full covariances.
class Mixture {
 public:
  Mixture() = default;
  // Fits at most that many components to an even sample of the pixels. There must be some.
  Mixture(const Planes& colours, std::span<const std::uint32_t> pixels, std::size_t components);

  // Writes -log density, up to a constant, of the pixels from `first` on.
  void costs(const Planes& colours, std::size_t first, std::span<float> to) const;

 private:
  // Also gives the likeliest component of each pixel, if `best` is not null.
  void evaluate(const Planes& colours, std::size_t first, std::span<float> costs,
                float* best) const;

  // For each component: its log weight less half the log determinant, and then for each channel c
  // the offset and the c + 1 factors of a whitened coordinate.
  std::vector<float> terms_;
};

}  // namespace sepset::interactive
