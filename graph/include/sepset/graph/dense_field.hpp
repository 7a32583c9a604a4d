#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "sepset/graph/grid/compatibility.hpp"
#include "sepset/graph/grid/neighbourhood.hpp"
#include "sepset/graph/grid/unary_costs.hpp"

namespace sepset {

// How alike two pixels are: k_pq = exp(-|f_p - f_q|^2 / 2), where f holds a pixel's position and
// its features, each divided by its width.
struct GaussianKernel {
  std::optional<double>
      position_width;  // In the units of `spacing`. Without it, f has no position.
  Spacing spacing;
  ImageView features;                  // Such as colours. It may be empty.
  std::vector<double> feature_widths;  // One for all channels, or one for each.

  static GaussianKernel spatial(double position_width);
  static GaussianKernel bilateral(double position_width, const ImageView& image,
                                  double colour_width);

  static constexpr std::size_t max_dimensions = 32;
  [[nodiscard]] std::size_t dimensions(const GridShape& shape) const;  // Of f.

  // Throws unless the kernel suits an image of that shape. It reads no pixel.
  void check(const GridShape& shape) const;

  // f of `count` pixels from `first`: to[dimension * stride + pixel - first].
  void read(const GridShape& shape, std::size_t first, std::size_t count, float* to,
            std::size_t stride) const;
};

// A cost for every pair of pixels.
struct DenseTerm {
  GaussianKernel kernel;
  double weight = 1;
  Compatibility compatibility;  // V. It must be finite, and only its symmetric part counts.
};

// The cost of two equal labels, for each label. Different labels cost nothing.
[[nodiscard]] Compatibility diagonal_compatibility(ListView<double> costs);

// The fully connected random field of Krähenbühl and Koltun (2011), as a view of the caller's
// memory. Points that lie on no grid are an image of height 1.
//
//   energy(x) = Sum_p unary(p, x_p) + Sum_terms weight / 2 Sum_p Sum_q K_pq V(x_p, x_q)
//   K_pq = k_pq / sqrt(n_p n_q),   n_p = Sum_q k_pq
//
// As in their program, the sums include q = p.
struct DenseField {
  UnaryCosts unary;
  std::vector<DenseTerm> terms;

  [[nodiscard]] const GridShape& shape() const { return unary.shape(); }
  [[nodiscard]] std::size_t num_pixels() const { return shape().pixels(); }
  [[nodiscard]] std::size_t num_labels() const { return unary.num_labels(); }

  // Throws unless the parts fit together. It reads no pixel.
  void check() const;
};

}  // namespace sepset
