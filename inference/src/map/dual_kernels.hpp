#pragma once

#include "local/kernels.hpp"

namespace sepset::map {

// TRW-S keeps a log message n from each variable to each of its factors. Whatever they are,
//
//   max score <= Sum_v max (unary_v - Sum_f n_vf) + Sum_f max (table_f + Sum_v n_vf).
//
// A sweep visits each variable in turn, and passes shares w of its belief to the factors ahead:
//
//   m_fv = max_{x_f \ v} (table_f + Sum_{u in f \ v} n_uf)
//   belief_v = unary_v + Sum_f m_fv
//   n_vf = w_vf (belief_v - max belief_v) - m_fv
//
// The last variable of a factor has w = 0, which leaves the factor's maximum at 0. So after a
// sweep the bound is Sum_v max belief_v.
struct DualView {
  const local::Layout* layout;
  const double* unary;
  const double* tables;
  const std::uint16_t* bands;
  const std::int32_t* addresses;
  // For each lane of each slot: w in this sweep, and in the one before, which ran the other way.
  const double* shares;
  const double* previous_shares;  // Null in the first sweep.
  double* messages;
  double* states;  // For each site. Decoding needs -1 in all of them at the start.
};

struct DualKernels {
  // Each returns the sum of the blocks' largest beliefs.
  using Visit = double (*)(const DualView&, std::span<const local::Block>,
                           local::Workspace<double>&);
  Visit update;
  // Picks the best states, given those already picked and the messages of the other variables.
  Visit decode;
};
[[nodiscard]] const DualKernels& dual_kernels();

}  // namespace sepset::map
