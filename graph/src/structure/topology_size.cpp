#include "structure/topology_size.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

void require(bool holds, const TopologyOptions& options, std::string_view rule) {
  if (holds) return;
  throw Error(fmt::format("there is no {} graph of size {} and degree {}: {}.",
                          name_of(options.shape), options.size, options.degree, rule));
}

double pairs(double count) { return count * (count - 1) / 2; }

TopologySize lattice_size(const TopologyOptions& options) {
  const auto rows = static_cast<double>(options.size);
  const auto columns = static_cast<double>(options.columns.value_or(options.size));
  const bool torus = options.shape == Shape::torus;
  const int least = torus ? 3 : 1;
  if (std::min(rows, columns) < least) {
    throw Error(fmt::format("the {} is {} by {}, but each side must be {} or more.",
                            name_of(options.shape), rows, columns, least));
  }
  return {rows * columns, 2 * rows * columns - (torus ? 0 : rows + columns)};
}

double count_edges(const TopologyOptions& options) {
  const auto n = static_cast<double>(options.size);
  const auto k = static_cast<double>(options.degree);
  if (options.size == 0) throw Error("the size is 0, but must be 1 or more.");
  if (options.columns) {
    throw Error(fmt::format("a {} graph has no columns; give its number of variables alone.",
                            name_of(options.shape)));
  }
  if (options.shape == Shape::chain || options.shape == Shape::tree) return n - 1;
  if (options.shape == Shape::complete) return pairs(n);
  if (options.shape == Shape::erdos_renyi && options.probability) {
    return *options.probability * pairs(n);
  }
  require(k < n, options, "the degree must be less than the size");
  switch (options.shape) {
    case Shape::k_tree:
    case Shape::scale_free:
      require(k > 0, options, "the degree must be 1 or more");
      return pairs(k) + (n - k) * k;
    case Shape::regular:
      require(options.size % 2 == 0 || options.degree % 2 == 0, options, "one must be even");
      break;
    case Shape::small_world:
      require(options.degree % 2 == 0, options, "the degree must be even");
      break;
    default:
      break;
  }
  return n * k / 2;
}

}  // namespace

std::string_view name_of(Shape shape) {
  constexpr std::array names = {"chain",    "tree",    "grid",        "torus",       "k-tree",
                                "complete", "regular", "erdos-renyi", "small-world", "scale-free"};
  return names.at(static_cast<std::size_t>(shape));
}

double probability_of(const TopologyOptions& options) {
  if (options.probability) return *options.probability;
  if (options.shape != Shape::erdos_renyi) return 0.1;
  return static_cast<double>(options.degree) / std::max(1.0, static_cast<double>(options.size) - 1);
}

TopologySize size_of(const TopologyOptions& options) {
  const double probability = options.probability.value_or(0);
  const bool is_probability = probability >= 0 && probability <= 1;
  if (!is_probability) {
    throw Error(fmt::format("the probability is {}, but must be from 0 to 1.", probability));
  }
  const TopologySize size =
      options.shape == Shape::grid || options.shape == Shape::torus
          ? lattice_size(options)
          : TopologySize{static_cast<double>(options.size), count_edges(options)};
  constexpr Variable limit = std::numeric_limits<Variable>::max();
  if (size.variables + size.edges > limit) {
    throw Error(fmt::format(
        "the graph would have {:.3g} variables and {:.3g} edges, and the limit is {} in all.",
        size.variables, size.edges, limit));
  }
  return size;
}

}  // namespace sepset
