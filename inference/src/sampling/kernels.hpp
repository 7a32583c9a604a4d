#pragma once

#include "local/layout.hpp"
#include "sampling/sampler.hpp"

namespace sepset::sampling {

// A chain on a layout. A variable is drawn from
//
//   log p(x_v | the rest) = unary_v(x_v) + Sum_f softening(table_f(x_v, the rest)) - log z
struct ChainView {
  const local::Layout* layout;
  const float* unary;
  const float* tables;
  std::int32_t* states;  // By site, with a vector to spare.
  float* sums;           // Rows, to which p is added; or null.
  Softening softening;
  std::uint64_t key;  // A site's random number is a hash of the site and of this.
};

struct ChainKernels {
  // The scratch has room for the layout's longest row.
  void (*draw)(const ChainView&, std::span<const local::Block>, float* scratch);
  // The blocks' share of the rise in the log score, from the view's softening to another.
  double (*log_ratio)(const ChainView&, std::span<const local::Block>, const Softening& to);
};
[[nodiscard]] const ChainKernels& chain_kernels();

}  // namespace sepset::sampling
