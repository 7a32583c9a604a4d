// Compiled for every target, for the sake of the instruction that counts bits.

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exact/rotations.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>

#include "exact/rotations.hpp"
#include "tables/contraction.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE::rotations {

HWY_INLINE double states_in(const Rotor& rotor, std::size_t word, std::uint64_t bits) {
  return rotor.powers[65 * word + static_cast<std::size_t>(__builtin_popcountll(bits))];
}

// A table is written once and read once.
HWY_INLINE double cost_of(const Rotor& rotor, double products, double entries) {
  constexpr double penalty = 8;
  return contraction_time(products, (entries > rotor.largest_table ? penalty : 1) * 2 * entries);
}

HWY_INLINE void offer(Rotor& rotor, std::size_t index, std::uint64_t random) {
  Rotor::Node& parent = rotor.nodes[index];
  std::size_t side = random & 1;
  if (parent.children[side] >= rotor.nodes.size()) side = 1 - side;
  if (parent.children[side] >= rotor.nodes.size()) return;
  Rotor::Node& child = rotor.nodes[parent.children[side]];
  if (child.always_sums != parent.always_sums) return;

  const std::size_t stays = (random >> 1) & 1;
  const auto scope = [&](std::size_t node) { return &rotor.scopes[node * rotor.words]; };
  const std::uint64_t* const a = scope(child.children[stays]);
  const std::uint64_t* const b = scope(child.children[1 - stays]);
  const std::uint64_t* const c = scope(parent.children[1 - side]);
  const std::uint64_t* const above = scope(index);
  double entries = 1;
  double child_products = 1;
  double parent_products = 1;
  for (std::size_t w = 0; w < rotor.words; ++w) {
    const std::uint64_t kept = (a[w] | c[w]) & (b[w] | above[w]);
    entries *= states_in(rotor, w, kept);
    child_products *= states_in(rotor, w, a[w] | c[w]);
    parent_products *= states_in(rotor, w, kept | b[w]);
  }
  const double tolerance = rotor.tolerances[(random >> 2) % rotor.tolerances.size()];
  if (cost_of(rotor, child_products + parent_products, entries) >
      tolerance * cost_of(rotor, child.products + parent.products, child.entries)) {
    return;
  }
  std::uint64_t* const kept = scope(parent.children[side]);
  for (std::size_t w = 0; w < rotor.words; ++w) kept[w] = (a[w] | c[w]) & (b[w] | above[w]);
  std::swap(child.children[1 - stays], parent.children[1 - side]);
  child.entries = entries;
  child.products = child_products;
  parent.products = parent_products;
}

void measure(Rotor& rotor) {
  rotor.cost = 0;
  for (std::size_t index = 0; index < rotor.nodes.size(); ++index) {
    Rotor::Node& node = rotor.nodes[index];
    node.products = node.entries = 1;
    for (std::size_t w = 0; w < rotor.words; ++w) {
      const auto word = [&](std::size_t of) { return rotor.scopes[of * rotor.words + w]; };
      node.entries *= states_in(rotor, w, word(index));
      node.products *= states_in(rotor, w, word(node.children[0]) | word(node.children[1]));
    }
    rotor.cost += cost_of(rotor, node.products, node.entries);
  }
}

}  // namespace sepset::HWY_NAMESPACE::rotations

namespace sepset::HWY_NAMESPACE {

void rotate(Rotor& rotor, std::size_t sweeps) {
  for (; sweeps > 0; --sweeps) {
    for (std::size_t index = 0; index < rotor.nodes.size(); ++index) {
      rotor.random = rotor.random * 6364136223846793005U + 1;  // Knuth's MMIX generator.
      rotations::offer(rotor, index, rotor.random >> 54);
    }
  }
  rotations::measure(rotor);
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void sepset::rotate(Rotor& rotor, std::size_t sweeps) { SEPSET_DISPATCH(rotate)(rotor, sweeps); }
#endif
