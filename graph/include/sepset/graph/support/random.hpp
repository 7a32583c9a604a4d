#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace sepset {

// Seeded random numbers that are the same with every standard library, which the distributions
// of <random> and std::shuffle are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  // In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  // In [0, count).
  std::size_t below(std::size_t count) { return engine_() % count; }

  // An index drawn with the given probabilities; never one of probability 0.
  std::size_t choose(std::span<const double> probabilities) {
    double remaining = uniform();
    std::size_t chosen = 0;
    for (std::size_t i = 0; i < probabilities.size() && remaining >= 0; ++i) {
      if (probabilities[i] > 0) chosen = i;
      remaining -= probabilities[i];
    }
    return chosen;
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t n = items.size(); n > 1; --n) std::swap(items[n - 1], items[below(n)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace sepset
