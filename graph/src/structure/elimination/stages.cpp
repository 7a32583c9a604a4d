#include <algorithm>
#include <cmath>
#include <numeric>

#include "network.hpp"

namespace sepset::elimination {
namespace {

// Breadth-first search that stays out of the variables that have been given a stage.
class Explorer {
 public:
  Explorer(const SizedNetwork& network, const Stages& stages)
      : network_(&network), stages_(&stages), distances_(network.size(), unseen) {}

  // What can be reached from `start`, nearest first.
  const std::vector<Variable>& explore(Variable start) {
    for (const Variable v : reached_) distances_[v] = unseen;
    reached_.assign(1, start);
    distances_[start] = 0;
    for (std::size_t next = 0; next < reached_.size(); ++next) {
      const Variable v = reached_[next];
      for (const Variable u : network_->neighbours[v]) {
        if (distances_[u] != unseen || (*stages_)[u] != 0) continue;
        distances_[u] = distances_[v] + 1;
        reached_.push_back(u);
      }
    }
    return reached_;
  }
  [[nodiscard]] std::uint32_t distance(Variable v) const { return distances_[v]; }

 private:
  static constexpr std::uint32_t unseen = ~std::uint32_t{0};

  const SizedNetwork* network_;
  const Stages* stages_;
  std::vector<std::uint32_t> distances_;
  std::vector<Variable> reached_;
};

std::vector<Variable> shuffled_variables(const SizedNetwork& network, Random& random) {
  std::vector<Variable> variables(network.size());
  std::iota(variables.begin(), variables.end(), 0);
  random.shuffle(std::span(variables));
  return variables;
}

// Lines up a component from one end to the other. Of the cuts in the middle of the line, takes the
// one with the fewest joint states on its far side that have a neighbour on its near side.
std::vector<Variable> find_separator(const SizedNetwork& network, const Stages& stages,
                                     Explorer& explorer, std::span<const Variable> line,
                                     std::vector<std::int64_t>& places) {
  std::vector<Variable> sorted = explorer.explore(line.back());
  for (const Variable v : sorted) places[v] = explorer.distance(v);
  for (const Variable v : explorer.explore(sorted.back())) places[v] -= explorer.distance(v);
  std::ranges::stable_sort(sorted, {}, [&](Variable v) { return places[v]; });
  for (std::size_t k = 0; k < sorted.size(); ++k) places[sorted[k]] = static_cast<std::int64_t>(k);

  std::vector<std::size_t> first_neighbours(sorted.size());
  std::vector<double> bits(sorted.size());  // bits[k] is for the cut after place k.
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    std::size_t first = k;
    for (const Variable u : network.neighbours[sorted[k]]) {
      if (stages[u] == 0) first = std::min(first, static_cast<std::size_t>(places[u]));
    }
    first_neighbours[k] = first;
    bits[first] += std::log2(network.states[sorted[k]]);
    bits[k] -= std::log2(network.states[sorted[k]]);
  }
  std::partial_sum(bits.begin(), bits.end(), bits.begin());
  const auto margin = std::ssize(bits) / 4;
  const auto cut = static_cast<std::size_t>(
      std::min_element(bits.begin() + margin, bits.end() - margin) - bits.begin());
  std::vector<Variable> separator;
  for (std::size_t k = cut + 1; k < sorted.size(); ++k) {
    if (first_neighbours[k] <= cut) separator.push_back(sorted[k]);
  }
  return separator;
}

}  // namespace

Stages sweep_stages(const SizedNetwork& network, Random& random) {
  Stages stages(network.size());
  Explorer explorer(network, stages);
  for (const Variable start : shuffled_variables(network, random)) {
    if (stages[start] != 0) continue;
    const Variable far_end = explorer.explore(start).back();
    for (const Variable v : explorer.explore(far_end)) stages[v] = explorer.distance(v) + 1;
  }
  return stages;
}

Stages dissection_stages(const SizedNetwork& network, std::size_t depth, Random& random) {
  constexpr std::size_t smallest_part = 16;
  Stages stages(network.size());
  Explorer explorer(network, stages);
  std::vector<std::int64_t> places(network.size());
  const auto starts = shuffled_variables(network, random);
  for (auto stage = static_cast<std::uint32_t>(depth); stage > 0; --stage) {
    std::vector<bool> seen(network.size());
    for (const Variable start : starts) {
      if (seen[start] || stages[start] != 0) continue;
      const std::vector<Variable> part = explorer.explore(start);
      for (const Variable v : part) seen[v] = true;
      if (part.size() < smallest_part) continue;
      for (const Variable v : find_separator(network, stages, explorer, part, places)) {
        stages[v] = stage;
      }
    }
  }
  return stages;
}

}  // namespace sepset::elimination
