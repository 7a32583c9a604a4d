#pragma once

#include <memory>
#include <span>

#include "sepset/inference/results.hpp"
#include "sepset/learning/graph/examples.hpp"
#include "sepset/learning/graph/weights.hpp"

namespace sepset {

enum class GraphLoss;

// Applies a general CRF to graphs, reusing its memory. Each thread needs its own, and they are
// cheap to make.
//
// `given` is empty, or has for each variable the state that it is known to have, or hidden_state.
// The labels in the examples are not read.
class GraphPredictor {
 public:
  // Exact where that is cheap, and otherwise by loopy BP. The weights must outlive it.
  explicit GraphPredictor(const GraphWeights& weights);
  // Weights that were fitted through an approximation predict best through the same one, so pass
  // GraphTrainingResult::loss.
  GraphPredictor(const GraphWeights& weights, GraphLoss trained_with);
  GraphPredictor(GraphPredictor&&) noexcept;
  GraphPredictor& operator=(GraphPredictor&&) noexcept;
  ~GraphPredictor();

  // log Z and the marginals of the variables.
  [[nodiscard]] MarginalsResult marginals(const GraphExamples& examples, std::size_t graph,
                                          std::span<const State> given = {});
  // The labelling with the highest score. Where exact inference is not used, the better of those
  // that max-product and TRW-S find.
  [[nodiscard]] MapResult best(const GraphExamples& examples, std::size_t graph,
                               std::span<const State> given = {});
  // For any other engine or query. Its variables and factors are the example's, in order.
  [[nodiscard]] FactorGraph factor_graph(const GraphExamples& examples, std::size_t graph);

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace sepset
