#pragma once

#include <optional>

#include "sepset/graph/structure/network.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/learning/field/samples.hpp"
#include "sepset/learning/graph/training.hpp"

// The tables of a Markov random field, from samples of it.
namespace sepset {

// A table of zeros on each variable, and then one on each edge.
[[nodiscard]] FactorGraph pairwise_graph(const Samples& samples, const Topology& topology);

struct FieldOptions {
  // `automatic` is exact if that is cheap, and otherwise pseudo-likelihood, which unlike the Bethe
  // surrogate tends to the truth. Where forbidden entries spoil that, it is exact or Bethe.
  GraphLoss loss = GraphLoss::automatic;
  FitOptions fit;
  // Takes the place of fit.tolerance. By default it falls as the samples grow, so that the error of
  // stopping stays far below that of sampling.
  std::optional<double> tolerance;
};

struct FieldFit : FitSummary {
  FactorGraph graph;
  GraphLoss loss = GraphLoss::exact;  // The one that was used.
  std::size_t num_weights = 0;
  std::size_t active_weights = 0;
};

// Gives each factor of `shape` a table of its own, and fits them as a CRF without features. Of the
// old tables only the forbidden entries stay.
[[nodiscard]] FieldFit fit_field(const FactorGraph& shape, const Samples& samples,
                                 const FieldOptions& options = {});

// Both are means over the samples, in nats.

// log p(the known cells). Nothing if exact inference would exceed the budget.
[[nodiscard]] std::optional<double> mean_log_likelihood(const FactorGraph& graph,
                                                        const Samples& samples,
                                                        const Budget& budget = {});

// Sum_v log p(v | its neighbours). Each term is averaged over the rows that have those cells, and
// there is no answer if one has no such row.
[[nodiscard]] std::optional<double> mean_log_pseudo_likelihood(const FactorGraph& graph,
                                                               const Samples& samples,
                                                               const Budget& budget = {});

}  // namespace sepset
