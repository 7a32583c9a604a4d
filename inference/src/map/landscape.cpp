#include "map/landscape.hpp"

#include <algorithm>

#include "sepset/graph/incidence.hpp"

namespace sepset::map {
namespace {

// Moves variables from `wanted` to `ball`, breadth first from the seed, until it has `size`.
void grow(const Ragged<Variable>& neighbours, Variable seed, std::size_t size,
          std::vector<std::uint8_t>& wanted, std::vector<Variable>& ball) {
  wanted[seed] = 0;
  ball.push_back(seed);
  for (std::size_t next = ball.size() - 1; next < ball.size(); ++next) {
    for (const Variable u : neighbours[ball[next]]) {
      if (ball.size() == size) return;
      if (std::exchange(wanted[u], 0) != 0) ball.push_back(u);
    }
  }
}

}  // namespace

Landscape::Landscape(const FactorGraph& searched)
    : graph(searched),
      factors(factors_of_variables(searched)),
      neighbours(neighbours_of_variables(searched)) {
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    most_states = std::max(most_states, graph.num_states(v));
    for (const std::uint32_t f : factors[v]) {
      turned_entries += static_cast<double>(graph.factor(f).log_potentials.size());
    }
  }
}

Ragged<Variable> Landscape::regions(std::vector<std::uint8_t> wanted, std::size_t size,
                                    Random& random) const {
  std::vector<Variable> seeds;
  for (Variable v = 0; v < wanted.size(); ++v) {
    if (wanted[v] != 0) seeds.push_back(v);
  }
  random.shuffle(std::span(seeds));
  Ragged<Variable> regions;
  std::vector<Variable> region;
  for (const Variable seed : seeds) {
    if (wanted[seed] == 0) continue;
    grow(neighbours, seed, size, wanted, region);
    if (region.size() < size) continue;
    regions.add_row(region);
    region.clear();
  }
  if (!region.empty()) regions.add_row(region);
  return regions;
}

void Landscape::recombine(Assignment& assignment, const Assignment& donor) const {
  std::vector<std::uint8_t> differs = differences(assignment, donor);
  std::vector<bool> is_counted(graph.num_factors());
  std::vector<Variable> group;
  for (Variable seed = 0; seed < differs.size(); ++seed) {
    if (differs[seed] == 0) continue;
    group.clear();
    grow(neighbours, seed, differs.size(), differs, group);
    double own = 0;
    double donated = 0;
    for (const Variable v : group) {
      for (const std::uint32_t f : factors[v]) {
        if (is_counted[f]) continue;
        is_counted[f] = true;
        own += graph.factor(f).log_potentials[graph.entry(f, assignment)];
        donated += graph.factor(f).log_potentials[graph.entry(f, donor)];
      }
    }
    if (donated < own) continue;
    for (const Variable v : group) assignment[v] = donor[v];
  }
}

std::vector<std::uint8_t> differences(const Assignment& a, const Assignment& b) {
  std::vector<std::uint8_t> differs(a.size());
  std::ranges::transform(a, b, differs.begin(), std::not_equal_to());
  return differs;
}

}  // namespace sepset::map
