#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/graph/support/error.hpp"
#include "structure/topology_size.hpp"

namespace sepset {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014), which fills tables several times faster than Random.
// Values are products alone, so fused multiply-add cannot change them.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : state_(seed) {}

  // Uniform from -strength to strength.
  double within(double strength) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<double>(static_cast<std::int64_t>(bits ^ bits >> 31)) * 0x1p-63 * strength;
  }

 private:
  std::uint64_t state_;
};

void fill_field(const PotentialOptions& options, Draws& draws, std::span<double> table) {
  for (double& value : table) value = draws.within(options.field);
  if (options.potential == Potential::ising) table[0] = -table[1];
}

void fill_coupling(const PotentialOptions& options, Draws& draws, std::span<double> table) {
  const double strength = options.coupling;
  const bool mixed = options.interaction == Interaction::mixed;
  const double sign = options.interaction == Interaction::repulsive ? -1 : 1;
  const auto draw = [&] {
    const double value = draws.within(strength);
    return mixed ? value : std::copysign(value, sign);
  };
  const std::size_t diagonal_step = options.states + 1;
  if (options.potential == Potential::random) {
    for (double& value : table) value = -draw();
    for (std::size_t k = 0; k < table.size(); k += diagonal_step) table[k] = -table[k];
    return;
  }
  const double coupling = draw();
  std::ranges::fill(table, options.potential == Potential::ising ? -coupling : 0.0);
  for (std::size_t k = 0; k < table.size(); k += diagonal_step) table[k] = coupling;
}

void check_strength(std::string_view name, double value) {
  if (std::isfinite(value) && value >= 0) return;
  throw Error(fmt::format("the {} is {}, but must be finite and 0 or more.", name, value));
}

void check_request(const TopologySize& size, const PotentialOptions& options) {
  if (options.states == 0) throw Error("the number of states is 0, but must be 1 or more.");
  if (options.potential == Potential::ising && options.states != 2) {
    throw Error(fmt::format("an Ising model has 2 states, not {}; use Potts or random potentials.",
                            options.states));
  }
  check_strength("coupling", options.coupling);
  check_strength("field", options.field);
  constexpr double bytes_per_factor = 40;
  const auto states = static_cast<double>(options.states);
  require_memory(bytes_per_factor * (size.variables + size.edges) +
                     sizeof(double) * states * (size.variables + states * size.edges),
                 "the graph");
}

}  // namespace

std::string_view name_of(Potential potential) {
  return std::array{"ising", "potts", "random"}.at(static_cast<std::size_t>(potential));
}

std::string_view name_of(Interaction interaction) {
  return std::array{"attractive", "repulsive", "mixed"}.at(static_cast<std::size_t>(interaction));
}

FactorGraph with_potentials(const Topology& topology, const PotentialOptions& options) {
  const std::size_t variables = topology.num_variables;
  const std::size_t edges = topology.edges.size();
  const std::size_t states = options.states;
  check_request({static_cast<double>(variables), static_cast<double>(edges)}, options);

  FactorGraph graph;
  graph.reserve({.variables = variables,
                 .factors = variables + edges,
                 .scope_entries = variables + 2 * edges,
                 .table_entries = states * (variables + states * edges)});
  Draws draws(options.seed);
  const auto field = [&](std::span<double> table) { fill_field(options, draws, table); };
  const auto coupling = [&](std::span<double> table) { fill_coupling(options, draws, table); };
  for (std::size_t v = 0; v < variables; ++v) {
    const Variable variable = graph.add_variable(states);
    graph.add_factor({variable}, graph.add_table(states, field));
  }
  for (const auto [first, second] : topology.edges) {
    graph.add_factor({first, second}, graph.add_table(states * states, coupling));
  }
  return graph;
}

FactorGraph generate_graph(const TopologyOptions& topology, const PotentialOptions& potentials) {
  check_request(size_of(topology), potentials);
  return with_potentials(make_topology(topology), potentials);
}

}  // namespace sepset
