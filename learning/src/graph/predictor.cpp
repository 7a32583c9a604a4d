#include "sepset/learning/graph/predictor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/compiled_graphs.hpp"
#include "sepset/inference/trws.hpp"
#include "sepset/learning/row_scorer.hpp"

namespace sepset {

class GraphPredictor::Workspace {
 public:
  Workspace(const GraphWeights& weights, GraphLoss loss)
      : schema_(weights.schema()),
        loss_(loss),
        layout_(schema_),
        rows_({weights.starts(), weights.columns(), weights.values()}, layout_.stride) {}

  MarginalsResult marginals(const GraphExamples& examples, std::size_t graph,
                            std::span<const State> given) {
    const std::span<const float> scores = load(examples, graph, given);
    const GraphStructure& structure = wiring_->structure();
    marginals_.resize(scores.size());
    const GraphSolution solution = naming(examples, graph, [&] {
      return solver_.marginals(structure, scores, marginals_, options_);
    });
    MarginalsResult result{.log_partition = solution.log_partition,
                           .guarantee = solution.guarantee,
                           .converged = solution.converged,
                           .iterations = solution.iterations};
    for (Variable v = 0; v < structure.num_variables(); ++v) {
      result.variables.add_row(std::span(&marginals_[v * layout_.stride], structure.num_states(v)));
    }
    return result;
  }

  MapResult best(const GraphExamples& examples, std::size_t graph, std::span<const State> given) {
    const std::span<const float> scores = load(examples, graph, given);
    Assignment assignment(examples.num_variables(graph));
    const GraphSolution solution = naming(examples, graph, [&] {
      return solver_.best(wiring_->structure(), scores, assignment, options_);
    });
    MapResult found{std::move(assignment), solution.log_partition, solution.guarantee,
                    solution.converged, solution.iterations};
    if (found.guarantee == Guarantee::exact) return found;
    // Under strong couplings max-product leaves whole regions wrong, and TRW-S seldom does.
    MapResult other = trws(wiring_->structure().to_factor_graph(scores),
                           {.budget = {.threads = 1}, .max_iterations = 100});
    if (other.log_score >= found.log_score || other.guarantee == Guarantee::exact) return other;
    found.upper_bound = other.upper_bound;
    return found;
  }

  FactorGraph factor_graph(const GraphExamples& examples, std::size_t graph) {
    examples.check(schema_, graph);
    const crf::GraphTables tables(layout_, examples, graph);
    FactorGraph result;
    for (const KindId kind : examples.kinds(graph)) result.add_variable(schema_.num_states[kind]);
    std::vector<FactorGraph::Table> shared;
    shared.reserve(tables.matrices.size());
    for (const auto source : tables.matrices) shared.push_back(add_table(examples, source, result));
    for (std::size_t f = 0, joint = 0; f < examples.num_factors(graph); ++f) {
      const auto [group, scope, features] = examples.factor(graph, f);
      result.add_factor(scope, scope.size() == 1 ? add_table(examples, {group, features}, result)
                                                 : shared[tables.matrix_of[joint++]]);
    }
    return result;
  }

 private:
  static GraphSolution naming(const GraphExamples& examples, std::size_t graph, auto infer) {
    if (examples.num_variables(graph) == 0) return {};
    try {
      return infer();
    } catch (const Impossible& error) {
      throw Impossible(examples.name(graph) + ": " + error.what());
    }
  }

  [[nodiscard]] GraphMethod choose_method(const GraphStructure& structure) const {
    if (loss_ == GraphLoss::bethe) return GraphMethod::bethe;
    if (loss_ == GraphLoss::trw) return GraphMethod::tree_reweighted;
    if (loss_ == GraphLoss::mean_field) return GraphMethod::mean_field;
    const double seconds = loss_ == GraphLoss::exact ? crf::most_exact_seconds : 1e-3;
    return crf::is_cheap(structure, seconds) ? GraphMethod::exact : GraphMethod::bethe;
  }

  std::span<const float> load(const GraphExamples& examples, std::size_t graph,
                              std::span<const State> given) {
    examples.check(schema_, graph);
    if (!given.empty()) examples.check_states(schema_, graph, given);
    crf::GraphTables tables(layout_, examples, graph);
    if (tables.signature != signature_) {
      auto wiring = std::make_unique<crf::Wiring>(schema_, layout_, examples, graph, tables);
      options_.method = choose_method(wiring->structure());
      wiring_ = std::move(wiring);
      signature_ = std::move(tables.signature);
    }
    potentials_.resize(wiring_->num_potentials());
    rows_.score(tables.num_terms, potentials_, [&](auto add, auto end_row) {
      // A column that must stay 0 cannot take the junk that follows a full row.
      const auto add_term = [&](std::size_t row, float value, const crf::GroupLayout& group) {
        add(row, value, group.columns + (group.has_zero_column ? 1 : 0));
      };
      tables.walk(layout_, examples, add_term, end_row);
    });
    const std::span<const float> scores = wiring_->scores<float>(potentials_, scores_);
    Buffer<float>& own = scores.data() == potentials_.data() ? potentials_ : scores_;
    wiring_->clamp<float>(given, own);
    return scores;
  }

  FactorGraph::Table add_table(const GraphExamples& examples, crf::GraphTables::Source source,
                               FactorGraph& graph) {
    const crf::GroupLayout& group = layout_.groups[source.group];
    potentials_.assign(group.rows * layout_.stride, 0);
    for (std::size_t row = 0; row < group.rows; ++row) {
      crf::GraphTables::walk_row(layout_, examples, source, row,
                                 [&](std::size_t weights, float value, const auto& /*group*/) {
                                   rows_.add(weights, value, &potentials_[row * layout_.stride]);
                                 });
    }
    return graph.add_table(group.table_rows * group.table_columns, [&](std::span<double> table) {
      for (std::size_t k = 0; k < table.size(); ++k) {
        const std::size_t at = k / group.table_columns * layout_.stride + k % group.table_columns;
        table[k] = potentials_[group.is_tied() ? group.sources[at] : at];
      }
      for (const std::uint32_t k : schema_.groups[source.group].forbidden_entries)
        table[k] = forbidden;
    });
  }

  const GraphSchema& schema_;
  GraphLoss loss_;
  crf::SchemaLayout layout_;
  RowScorer rows_;
  std::u32string signature_;  // Of the last graph, whose wiring often serves the next.
  std::unique_ptr<crf::Wiring> wiring_;
  GraphSolverOptions options_{.max_iterations = 200, .tolerance = 1e-4};
  GraphSolver<float> solver_;
  Buffer<float> potentials_;
  Buffer<float> scores_;
  Buffer<float> marginals_;
};

GraphPredictor::GraphPredictor(const GraphWeights& weights)
    : GraphPredictor(weights, GraphLoss::automatic) {}
GraphPredictor::GraphPredictor(const GraphWeights& weights, GraphLoss trained_with)
    : workspace_(std::make_unique<Workspace>(weights, trained_with)) {}
GraphPredictor::GraphPredictor(GraphPredictor&&) noexcept = default;
GraphPredictor& GraphPredictor::operator=(GraphPredictor&&) noexcept = default;
GraphPredictor::~GraphPredictor() = default;

MarginalsResult GraphPredictor::marginals(const GraphExamples& examples, std::size_t graph,
                                          std::span<const State> given) {
  return workspace_->marginals(examples, graph, given);
}

MapResult GraphPredictor::best(const GraphExamples& examples, std::size_t graph,
                               std::span<const State> given) {
  return workspace_->best(examples, graph, given);
}

FactorGraph GraphPredictor::factor_graph(const GraphExamples& examples, std::size_t graph) {
  return workspace_->factor_graph(examples, graph);
}

}  // namespace sepset
