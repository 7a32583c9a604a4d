#include <algorithm>
#include <cmath>
#include <map>

#include "exact/contraction_tree.hpp"
#include "exact/rotations.hpp"
#include "sepset/graph/support/random.hpp"
#include "tables/contraction.hpp"

namespace sepset {
namespace {

constexpr std::uint32_t none = ContractionTree::none;

// The nodes whose subtrees are costly enough to matter. Their children are the rotor's leaves.
std::vector<std::uint32_t> costly_nodes(const ContractionTree& tree, const TreeCosts& costs) {
  const double negligible = std::min(100.0, costs.total_nanoseconds / tree.size() / 10);
  std::vector<double> totals(tree.size());
  std::vector<std::uint32_t> costly;
  for (std::uint32_t k = 0; k < tree.size(); ++k) {
    const ContractionTree::Node& node = tree.nodes[k];
    if (node.is_leaf()) continue;
    totals[k] = totals[node.left] + totals[node.right] +
                contraction_time(costs.products[k], 2 * costs.entries[k]);
    if (totals[k] > negligible) costly.push_back(k);
  }
  return costly;
}

// Gives each variable a bit, so that those in one word have the same number of states.
struct BitNumbering {
  BitNumbering(const FactorGraph& graph, const ContractionTree& tree,
               std::span<const std::uint32_t> nodes, Scope conditioned)
      : bits(graph.num_variables(), none) {
    std::map<std::size_t, std::vector<Variable>> by_states;
    for (const std::uint32_t k : nodes) {
      for (const Variable v : tree.scopes[k]) {
        if (std::exchange(bits[v], 0) == 0) continue;
        by_states[std::ranges::count(conditioned, v) > 0 ? 1 : graph.num_states(v)].push_back(v);
      }
    }
    for (const auto& [states, members] : by_states) {
      for (const Variable v : members) {
        bits[v] = static_cast<std::uint32_t>(variables.size());
        variables.push_back(v);
      }
      word_states.resize((variables.size() + 63) / 64, static_cast<double>(states));
      variables.resize(64 * word_states.size());
    }
  }

  std::vector<std::uint32_t> bits;
  std::vector<Variable> variables;
  std::vector<double> word_states;
};

// Sweeps while cooling, and leaves the rotor at the cheapest state that it was seen in.
void cool(Rotor& rotor, std::size_t sweeps, std::uint64_t seed, const Deadline& deadline) {
  constexpr double hottest = 3;  // The inverse temperatures, for the log of a cost.
  constexpr double coldest = 12;
  constexpr std::size_t stages = 32;
  Random random(seed);
  rotor.random = 1 + random.below(std::size_t{1} << 62);
  Rotor best = rotor;
  for (std::size_t stage = 0; stage <= stages && !deadline.passed(); ++stage) {
    const double beta = hottest + (coldest - hottest) * static_cast<double>(stage) / stages;
    for (std::size_t k = 0; k < rotor.tolerances.size(); ++k) {
      const double chance = (static_cast<double>(k) + 0.5) / rotor.tolerances.size();
      rotor.tolerances[k] = stage == stages ? 1 : std::pow(chance, -1 / beta);
    }
    rotate(rotor, 1 + sweeps / stages);
    if (rotor.cost < best.cost) best = rotor;
  }
  rotor = std::move(best);
}

}  // namespace

ContractionTree anneal(const FactorGraph& graph, const ContractionTree& tree,
                       const AnnealingOptions& options, const Deadline& deadline) {
  std::vector<std::uint32_t> members =
      costly_nodes(tree, TreeCosts(graph, lay_out(graph, tree, options.conditioned)));
  const std::size_t inner = members.size();
  std::vector<std::uint32_t> numbers(tree.size(), none);
  for (std::uint32_t i = 0; i < members.size(); ++i) {
    numbers[members[i]] = i;
    if (i >= inner) continue;
    for (const std::uint32_t child : {tree.nodes[members[i]].left, tree.nodes[members[i]].right}) {
      if (numbers[child] == none) members.push_back(child);
    }
  }
  const BitNumbering numbering(graph, tree, members, options.conditioned);
  const std::size_t words = numbering.word_states.size();
  const double sweeps = options.steps / static_cast<double>(inner * (12 + 2 * words) + 1);
  if (inner < 2 || sweeps < 16 || words > Rotor::most_words) return tree;

  Rotor rotor{.words = words, .largest_table = options.largest_table};
  for (const double states : numbering.word_states) {
    for (int count = 0; count <= 64; ++count) rotor.powers.push_back(std::pow(states, count));
  }
  rotor.scopes.resize(members.size() * words);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const ContractionTree::Node& node = tree.nodes[members[i]];
    if (i < inner)
      rotor.nodes.push_back({{numbers[node.left], numbers[node.right]}, node.always_sums});
    for (const Variable v : tree.scopes[members[i]]) {
      rotor.scopes[i * words + numbering.bits[v] / 64] |= std::uint64_t{1}
                                                          << numbering.bits[v] % 64;
    }
  }
  rotate(rotor, 0);
  cool(rotor, static_cast<std::size_t>(sweeps), options.seed, deadline);

  ContractionTree result{.nodes = tree.nodes};
  std::vector<Variable> scope;
  for (std::uint32_t k = 0; k < tree.size(); ++k) {
    const std::size_t i = numbers[k];
    if (i >= inner) {
      result.scopes.add_row(tree.scopes[k]);
      continue;
    }
    result.nodes[k].left = members[rotor.nodes[i].children[0]];
    result.nodes[k].right = members[rotor.nodes[i].children[1]];
    scope.clear();
    for (std::size_t word = 0; word < words; ++word) {
      for (std::uint64_t rest = rotor.scopes[i * words + word]; rest != 0; rest &= rest - 1) {
        scope.push_back(numbering.variables[64 * word + std::countr_zero(rest)]);
      }
    }
    result.scopes.add_row(scope);
  }
  return in_postorder(graph, result);
}

}  // namespace sepset
