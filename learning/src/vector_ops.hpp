#pragma once

#include <cstddef>

// The loops over long vectors that the optimisers spend their time in. Sizes are padded() ones.
namespace sepset {

template <class T>
[[nodiscard]] double dot(const T* a, const T* b, std::size_t size);

// y += scale x
template <class T>
void add_scaled(T scale, const T* x, T* y, std::size_t size);

// out = a - b
void subtract(const float* a, const float* b, float* out, std::size_t size);

// About Sum change * (log(p + 0.001) - log(p - change + 0.001)): the symmetric Kullback-Leibler
// divergence, softened so that it stays finite at a corner of the simplex.
[[nodiscard]] double soft_divergence(const float* p, const float* change, std::size_t size);

}  // namespace sepset
