#include "graph_data.hpp"

#include <algorithm>
#include <cmath>

namespace sepset::test {
namespace {

enum : KindId { wide, narrow };
enum : GroupId { on_wide, on_narrow, link, across, triple };

void add_graph(const GraphRecipe& recipe, Random& random, GraphExamples& examples) {
  const auto features = [&](std::size_t count) {
    std::vector<FeatureValue> drawn(random.below(3));
    for (FeatureValue& feature : drawn) {
      feature = {static_cast<std::uint32_t>(random.below(count)),
                 random.below(2) == 0 ? 1 : static_cast<float>(random.uniform(-1, 2))};
    }
    return examples.add_features(drawn);
  };
  examples.add_graph();
  const auto size = static_cast<Variable>(3 + random.below(2));
  examples.add_variables(wide, size);
  const Variable last = examples.add_variable(narrow);
  for (Variable v = 1; v < size; ++v) {
    examples.add_factor(link, {static_cast<Variable>(random.below(v)), v}, features(2));
  }
  for (Variable k = 0; k <= size; ++k) examples.add_factor(on_wide, {k % size}, features(6));
  examples.add_factor(on_narrow, {last}, features(3));
  examples.add_factor(across, {last, 0});
  if (recipe.cycles) {
    examples.add_factor(link, {size - 1, 0}, features(2));
    examples.add_factor(triple, {1, last, 2}, features(2));
  }

  for (std::size_t k = 0; k < recipe.labellings; ++k) {
    Assignment labels(size + 1);
    for (Variable v = 0; v < size; ++v) labels[v] = static_cast<State>(random.below(3));
    labels[last] = static_cast<State>(random.below(2));
    if (recipe.forbids) labels[0] = static_cast<State>(random.below(2));
    if (recipe.hidden && k % 3 < 2) labels[last] = labels[random.below(size)] = hidden_state;
    examples.add_labels(labels, random.uniform(0.5, 2));
  }
}

double log_sum(const std::vector<Assignment>& assignments, auto score) {
  double sum = 0;
  for (const Assignment& states : assignments) sum += std::exp(score(states));
  return std::log(sum);
}

Assignment hiding(std::span<const State> labels, std::span<const Variable> variables) {
  Assignment given(labels.begin(), labels.end());
  for (const Variable v : variables) given[v] = hidden_state;
  return given;
}

double piecewise_loss(const GraphData& data, const GraphWeights& weights, std::size_t graph,
                      std::span<const State> labels) {
  double loss = -data.score(weights, graph, labels);
  for (Variable v = 0; v < labels.size(); ++v) {
    loss += log_sum(data.assignments(graph, hiding(labels, {&v, 1})), [&](const auto& states) {
      double sum = 0;
      for (std::size_t f = 0; f < data.examples.num_factors(graph); ++f) {
        const auto scope = data.examples.factor(graph, f).scope;
        if (scope.size() == 1 && scope[0] == v) sum += data.factor_score(weights, graph, f, states);
      }
      return sum;
    });
  }
  for (std::size_t f = 0; f < data.examples.num_factors(graph); ++f) {
    const auto scope = data.examples.factor(graph, f).scope;
    if (scope.size() == 1) continue;
    loss += log_sum(data.assignments(graph, hiding(labels, scope)), [&](const auto& states) {
      return data.factor_score(weights, graph, f, states);
    });
  }
  return loss;
}

double loss_of(const GraphData& data, const GraphWeights& weights, GraphLoss loss,
               std::size_t graph, std::span<const State> labels) {
  if (loss == GraphLoss::piecewise) return piecewise_loss(data, weights, graph, labels);
  const double own = data.log_partition(weights, graph, labels);
  if (loss == GraphLoss::exact) return data.log_partition(weights, graph) - own;
  double total = 0;
  if (loss == GraphLoss::pseudo_likelihood) {
    for (Variable v = 0; v < labels.size(); ++v) {
      total += data.log_partition(weights, graph, hiding(labels, {&v, 1})) - own;
    }
    return total;
  }
  for (const Assignment& states : data.assignments(graph)) {
    double hinge = data.score(weights, graph, states) - own;
    for (std::size_t v = 0; v < states.size(); ++v) hinge += states[v] == labels[v] ? 0 : 1;
    total = std::max(total, hinge);
  }
  return total;
}

}  // namespace

GraphData::GraphData(const GraphRecipe& recipe)
    : schema{{3, 2},
             {{.name = "wide", .kinds = {wide}, .num_features = 6, .has_bias = false},
              {.name = "narrow", .kinds = {narrow}, .num_features = 3},
              {.name = "link", .kinds = {wide, wide}, .num_features = 2, .tying = recipe.tying},
              {.name = "across", .kinds = {narrow, wide}},
              {.name = "triple", .kinds = {wide, narrow, wide}, .num_features = 2}}} {
  if (recipe.forbids) schema.groups[across].forbidden_entries = {5};
  Random random(recipe.seed);
  for (std::size_t g = 0; g < recipe.graphs; ++g) add_graph(recipe, random, examples);
}

double GraphData::factor_score(const GraphWeights& weights, std::size_t graph, std::size_t factor,
                               std::span<const State> states) const {
  const GraphExamples::Factor own = examples.factor(graph, factor);
  std::vector<State> selected;
  std::size_t entry = 0;
  for (const Variable v : own.scope) {
    selected.push_back(states[v]);
    entry = entry * schema.num_states[examples.kinds(graph)[v]] + states[v];
  }
  if (std::ranges::count(schema.groups[own.group].forbidden_entries, entry) > 0) return forbidden;
  double sum = weights.weight(own.group, GraphWeights::bias, selected);
  examples.for_each_feature(own.features, [&](std::uint32_t id, double value) {
    sum += value * weights.weight(own.group, id, selected);
  });
  return sum;
}

double GraphData::score(const GraphWeights& weights, std::size_t graph,
                        std::span<const State> states) const {
  double sum = 0;
  for (std::size_t f = 0; f < examples.num_factors(graph); ++f) {
    sum += factor_score(weights, graph, f, states);
  }
  return sum;
}

std::vector<Assignment> GraphData::assignments(std::size_t graph,
                                               std::span<const State> given) const {
  std::vector<Assignment> all = {{}};
  for (std::size_t v = 0; v < examples.num_variables(graph); ++v) {
    std::vector<Assignment> longer;
    for (const Assignment& start : all) {
      for (State state = 0; state < schema.num_states[examples.kinds(graph)[v]]; ++state) {
        if (!given.empty() && given[v] != hidden_state && given[v] != state) continue;
        longer.emplace_back(start).push_back(state);
      }
    }
    all = std::move(longer);
  }
  return all;
}

double GraphData::log_partition(const GraphWeights& weights, std::size_t graph,
                                std::span<const State> given) const {
  return log_sum(assignments(graph, given),
                 [&](const Assignment& states) { return score(weights, graph, states); });
}

double GraphData::loss(const GraphWeights& weights, GraphLoss loss) const {
  double total = 0;
  for (std::size_t g = 0; g < examples.num_graphs(); ++g) {
    for (std::size_t k = 0; k < examples.num_labellings(g); ++k) {
      total += examples.importance(g, k) * loss_of(*this, weights, loss, g, examples.labels(g, k));
    }
  }
  return total;
}

// Only what the gradient of a loss can reach is set, which leaves out the gaps.
Buffer<double> random_weights(const GraphLearner& learner, std::uint64_t seed) {
  const Problem& problem = learner.problem();
  const auto evaluator = problem.evaluator<double>();
  Random random(seed);
  Buffer<double> weights(problem.num_weights(), 0);
  for (std::size_t e = 0; e < problem.num_examples(); ++e) {
    evaluator->adjoint(e, Buffer<double>(problem.num_potentials(e), 1), random.uniform(1, 2),
                       weights);
  }
  for (double& weight : weights)
    weight = weight == 0 ? 0 : static_cast<float>(random.uniform(-1, 1));
  return weights;
}

double loss_at(const GraphLearner& learner, std::span<const double> weights,
               std::span<double> gradient) {
  const ThreadPool pool(1);
  return Objective<double>(learner.problem(), {}, pool)(weights, gradient);
}

}  // namespace sepset::test
