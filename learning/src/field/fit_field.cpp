#include <fmt/core.h>

#include <algorithm>

#include "graph/single_moves.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/graph_structure.hpp"
#include "sepset/learning/field/potentials.hpp"
#include "sepset/learning/graph/predictor.hpp"

namespace sepset {
namespace {

StructureCost exact_cost(const FactorGraph& graph) {
  GraphShape shape;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    shape.num_states.push_back(static_cast<State>(graph.num_states(v)));
    shape.stride = std::max(shape.stride, padded(graph.num_states(v)));
  }
  for (std::size_t f = 0, rows = graph.num_variables(); f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    shape.add_factor(scope, rows * shape.stride);
    rows += table.size() / graph.num_states(scope.back());
  }
  return GraphStructure(shape).exact_cost();
}

// Pseudo-likelihood learns of a variable only from the rows that have it and all its neighbours.
bool has_enough_blankets(const FactorGraph& graph, const Samples& samples) {
  constexpr double least_share = 0.05;
  const Network network(graph);
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    std::vector<Variable> blanket = {v};
    blanket.insert(blanket.end(), network.neighbours(v).begin(), network.neighbours(v).end());
    const double whole = complete_rows(tally(samples, blanket)).total_weight();
    if (whole < least_share * samples.total_weight()) return false;
  }
  return true;
}

// Complete rows share one inference in a pass, but each row with a gap needs its own.
GraphLoss choose_loss(const FactorGraph& graph, const Samples& samples, bool single_moves_connect) {
  constexpr double most_seconds = 0.02;
  const auto gaps = static_cast<double>(std::ranges::count(samples.gaps(), 1));
  const StructureCost cost = exact_cost(graph);
  const double seconds = cost.seconds;
  if ((1 + gaps) * seconds <= most_seconds) return GraphLoss::exact;
  if (!single_moves_connect) {
    // Bethe too runs once for each row with a gap, and saves little on a run that is short.
    const bool is_affordable =
        (1 + gaps) * seconds <= crf::seconds_of_a_needed_pass || seconds <= most_seconds / 10;
    return is_affordable && cost.bytes <= Budget().bytes() / 4 ? GraphLoss::exact
                                                               : GraphLoss::bethe;
  }
  if (gaps == 0 || has_enough_blankets(graph, samples)) return GraphLoss::pseudo_likelihood;
  return seconds <= most_seconds / 100 ? GraphLoss::exact : GraphLoss::contrastive_divergence;
}

// Rows are made a few at a time, so that each cache line of a column is read once.
void add_labels(const Samples& samples, GraphExamples& examples) {
  constexpr std::size_t batch = 64;
  const std::size_t width = samples.num_variables();
  std::vector<State> rows(batch * width);
  for (std::size_t first = 0; first < samples.num_rows(); first += batch) {
    const std::size_t count = std::min(batch, samples.num_rows() - first);
    for (std::size_t v = 0; v < width; ++v) {
      const Samples::Cell* const cells = &samples.columns[v].cells[first];
      for (std::size_t k = 0; k < count; ++k)
        rows[k * width + v] = cells[k] == Samples::missing ? hidden_state : cells[k];
    }
    for (std::size_t k = 0; k < count; ++k) {
      const double weight = samples.weights[first + k];
      if (weight > 0) examples.add_labels(std::span(rows).subspan(k * width, width), weight);
    }
  }
}

// A factor on no variable is a constant, of which samples say nothing.
FactorGraph without_constants(const FactorGraph& graph) {
  FactorGraph rest;
  for (Variable v = 0; v < graph.num_variables(); ++v) rest.add_variable(graph.num_states(v));
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    if (!scope.empty()) rest.add_factor(scope, table);
  }
  if (rest.num_factors() == 0) throw Error("the graph has no factors to fit.");
  return rest;
}

}  // namespace

FactorGraph pairwise_graph(const Samples& samples, const Topology& topology) {
  FactorGraph graph;
  for (const Samples::Column& column : samples.columns)
    graph.add_factor({graph.add_variable(column.num_states)},
                     std::vector<double>(column.num_states));
  for (const auto [u, v] : Network(topology).topology().edges) {
    if (v >= graph.num_variables()) throw Error(fmt::format("the samples have no variable {}.", v));
    graph.add_factor({u, v}, std::vector<double>(graph.num_states(u) * graph.num_states(v)));
  }
  return graph;
}

FieldFit fit_field(const FactorGraph& shape, const Samples& samples, const FieldOptions& options) {
  samples.check(shape);
  const FactorGraph graph = without_constants(shape);
  GraphSchema schema;
  GraphExamples examples;
  examples.add_graph("the graph");
  for (Variable v = 0; v < graph.num_variables(); ++v)
    examples.add_variable(schema.add_kind(graph.num_states(v)));
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    FactorGroup group{.name = fmt::format("factor {}", f), .kinds = {scope.begin(), scope.end()}};
    for (std::uint32_t entry = 0; entry < table.size(); ++entry) {
      if (table[entry] == forbidden) group.forbidden_entries.push_back(entry);
    }
    examples.add_factor(schema.add_group(std::move(group)), scope);
  }
  add_labels(samples, examples);

  GraphTrainingOptions training{options.loss, options.fit};
  if (options.loss == GraphLoss::automatic)
    training.loss = choose_loss(graph, samples, crf::single_moves_connect(schema, examples, 0));
  training.fit.tolerance =
      options.tolerance.value_or(std::clamp(0.05 / samples.total_weight(), 1e-9, 1e-6));
  training.rough_tolerance = options.tolerance.value_or(training.rough_tolerance);
  const GraphTrainingResult result = train_graph_crf(schema, examples, training);
  FactorGraph fitted = GraphPredictor(result.weights).factor_graph(examples, 0);
  return {result, std::move(fitted), training.loss, result.num_weights,
          result.weights.num_active()};
}

}  // namespace sepset
