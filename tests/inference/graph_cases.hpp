#pragma once

#include <algorithm>
#include <map>
#include <numeric>

#include "sepset/graph/support/random.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/graph_structure.hpp"
#include "sepset/inference/results.hpp"

namespace sepset::test::graph_cases {

inline constexpr double junk = std::numeric_limits<double>::quiet_NaN();

// A graph in both forms. All that the solver must ignore is NaN.
template <class T>
class Case {
 public:
  Case(const std::vector<State>& states, std::uint64_t seed, double strength, double zeros = 0)
      : random_(seed), strength_(strength), zeros_(zeros) {
    shape = {.stride = padded(std::ranges::max(states)), .num_states = states};
    for (const State count : states) {
      const Variable v = graph.add_variable(count);
      add_to_graph({v}, new_table({count}));
    }
  }

  void add(const std::vector<Variable>& scope, bool shared = true) {
    std::vector<State> axes(scope.size());
    std::ranges::transform(scope, axes.begin(), [&](Variable v) { return shape.num_states[v]; });
    if (!shared || !offsets_.contains(axes)) {
      potentials.resize(potentials.size() + shape.stride * random_.below(2), junk);
      offsets_[axes] = new_table(axes);
    }
    shape.add_factor(scope, offsets_[axes]);
    add_to_graph(scope, offsets_[axes]);
  }

  // The gradient of log Z, from the marginals of `graph`.
  [[nodiscard]] std::vector<double> laid_out(const MarginalsResult& result) const {
    std::vector<double> sums(potentials.size());
    for (std::size_t k = 0; k < places_.values().size(); ++k) {
      sums[places_.values()[k]] += result.factors.values()[k];
    }
    return sums;
  }

  GraphShape shape;
  std::vector<T> potentials;
  FactorGraph graph;

 private:
  std::size_t new_table(const std::vector<State>& axes) {
    const std::size_t offset = potentials.size();
    for (State rows = std::accumulate(axes.begin(), axes.end() - 1, 1U, std::multiplies());
         rows > 0; --rows) {
      potentials.resize(potentials.size() + shape.stride, junk);
      for (T& entry : std::span(potentials).last(shape.stride).first(axes.back())) {
        entry = random_.uniform() < zeros_ ? forbidden : random_.uniform(-strength_, strength_);
      }
    }
    return offset;
  }

  void add_to_graph(const std::vector<Variable>& scope, std::size_t offset) {
    std::size_t size = 1;
    for (const Variable v : scope) size *= shape.num_states[v];
    const std::size_t columns = shape.num_states[scope.back()];
    const auto places = places_.add_row(size);
    std::vector<double> table(size);
    for (std::size_t k = 0; k < size; ++k) {
      places[k] = offset + k / columns * shape.stride + k % columns;
      table[k] = potentials[places[k]];
    }
    graph.add_factor(scope, table);
  }

  Random random_;
  double strength_;
  double zeros_;
  std::map<std::vector<State>, std::size_t> offsets_;
  Ragged<std::size_t> places_;
};

struct Recipe {
  std::size_t cycles = 0;
  bool triples = false;
  double strength = 1;
  double zeros = 0;
};

// One variable in five graphs has states enough for several vectors.
template <class T>
Case<T> random_case(std::uint64_t seed, const Recipe& recipe) {
  Random random(seed);
  std::vector<State> states(seed % 5 == 0 ? 4 : 6);
  for (State& count : states) count = 1 + (random.below(6) + 1) / 2;
  if (seed % 5 == 0) states[random.below(4)] = 5 + random.below(70);
  std::vector<Variable> order(states.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(std::span(order));

  Case<T> made(states, seed, recipe.strength, recipe.zeros);
  const auto add = [&](std::vector<Variable> scope) {
    random.shuffle(std::span(scope));
    made.add(scope, random.below(3) > 0);
  };
  for (std::size_t k = 1; k < order.size(); ++k) {
    std::vector<Variable> scope = {order[random.below(k)], order[k]};
    if (recipe.triples && k % 3 == 1 && k + 1 < order.size()) scope.push_back(order[++k]);
    if (random.below(8) > 0) add(scope);
  }
  for (std::size_t k = 0; k < recipe.cycles; ++k) {
    random.shuffle(std::span(order));
    add({order[0], order[1]});
  }
  add({order[0]});
  return made;
}

template <class T>
Case<T> ladder(std::size_t length, State upper, State lower, std::uint64_t seed, double strength) {
  std::vector<State> states(2 * length, lower);
  std::fill_n(states.begin(), length, upper);
  Case<T> made(states, seed, strength);
  for (Variable v = 0; v < states.size(); ++v) {
    if (v % length > 0) made.add({v - 1, v});
    if (v < length) made.add({v, static_cast<Variable>(v + length)});
  }
  return made;
}

}  // namespace sepset::test::graph_cases
