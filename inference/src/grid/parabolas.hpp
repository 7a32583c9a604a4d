#pragma once

#include <algorithm>
#include <cstddef>

namespace sepset::local {

// m(a) = max(m(a), max_b n(b) - weight (a - b)^2) in O(labels), by the upper envelope of the
// parabolas (Felzenszwalb and Huttenlocher, 2012). Label a is at a * step, n is finite and the
// weight is above 0. `roots` and `starts` are room for a number for each label.
template <class T>
void raise_to_parabolas(const T* n, T* m, std::size_t labels, std::size_t step, double weight,
                        T* roots, T* starts) {
  const auto height = [&](double b) -> double { return n[static_cast<std::size_t>(b) * step]; };
  const auto last = static_cast<double>(labels - 1);
  std::size_t size = 0;  // Parabola roots[k] is the highest from starts[k] on.
  for (std::size_t label = 0; label < labels; ++label) {
    const auto b = static_cast<double>(label);
    double start = 0;
    for (; size > 0; --size) {
      const double root = roots[size - 1];
      start = (b + root + (height(root) - height(b)) / (weight * (b - root))) / 2;
      if (start > starts[size - 1]) break;
    }
    if (size > 0 && start > last) continue;
    roots[size] = static_cast<T>(b);
    starts[size] = size == 0 ? 0 : static_cast<T>(start);
    ++size;
  }
  for (std::size_t a = labels; a-- > 0;) {
    while (starts[size - 1] > static_cast<T>(a)) --size;
    const double gap = static_cast<double>(a) - roots[size - 1];
    m[a * step] =
        std::max(m[a * step], static_cast<T>(height(roots[size - 1]) - weight * gap * gap));
  }
}

}  // namespace sepset::local
