#pragma once

#include <cstdint>
#include <span>

// Loops along the samples.
namespace sepset {

// Rows of bits hold a multiple of this many samples, and so do the values that they select.
inline constexpr std::size_t bit_block = 512;

// How many bits are set in both.
[[nodiscard]] std::uint64_t count_common(const std::uint32_t* a, const std::uint32_t* b,
                                         std::size_t bits);

// key = key * radix + four bits of min(cell, top), from `shift` up
struct Digit {
  std::uint32_t radix;
  std::uint32_t top;
  int shift;
};
void append_digits(std::span<const std::uint16_t> cells, Digit digit, std::uint32_t* keys);

// sums[r] = the sum of the values whose bit is set in rows[r]
void sum_selected(std::span<const std::uint32_t* const> rows, std::span<const float> values,
                  double* sums);

// For `count` rows of a padded() `size`:  out = Sum_r factors[r] rows[r],  sums[r] += x . rows[r]
void combine_rows(const double* factors, const double* rows, std::size_t count, std::size_t size,
                  double* out);
void add_products(const double* x, const double* rows, std::size_t count, std::size_t size,
                  double* sums);

// Turns scores[class * size + row] into probabilities, and returns Sum_row weight * -log p(label).
// The size is a padded() one. A row needs a finite score.
double softmax_loss(double* scores, std::size_t classes, std::size_t size, const double* labels,
                    const double* weights);

}  // namespace sepset
