#pragma once

#include <span>

#include "sepset/learning/problem.hpp"

// The loops over long vectors that the optimisers spend their time in. Sizes are padded() ones.
namespace sepset {

template <class T>
[[nodiscard]] double dot(const T* a, const T* b, std::size_t size);

// y += scale x
template <class T>
void add_scaled(T scale, const T* x, T* y, std::size_t size);

struct WeightCount {
  std::uint32_t weight;
  float count;
};

// Appends the counts in these runs that are not 0 to `out`, and sets them to 0.
void take_counts(std::span<const WeightRun> runs, float* counts, std::vector<WeightCount>& out);

// Within the runs: g = scale gradient;  squares += g^2;  weights -= rate g / sqrt(squares). Sets
// the gradient to 0.
void adagrad_step(std::span<const WeightRun> runs, float* gradient, float scale, float rate,
                  float* squares, float* weights);

// Packed rows lack the padding, but have room for one padded row after the last.

// out = a - packed
void subtract_packed(const float* a, const float* packed, Problem::Rows rows, std::span<float> out);

// packed = a + scale b
void pack_sum(std::span<const float> a, float scale, const float* b, Problem::Rows rows,
              float* packed);

// About Sum change * (log(p + 0.001) - log(p - change + 0.001)): the symmetric Kullback-Leibler
// divergence, softened so that it stays finite at a corner of the simplex.
[[nodiscard]] double soft_divergence(const float* p, const float* change, std::size_t size);

// Sum change^2 / (the mean of |r| and |r - change|, softened in the same way).
[[nodiscard]] double relative_change(const float* r, const float* change, std::size_t size);

}  // namespace sepset
