#pragma once

#include "sepset/inference/infer.hpp"

namespace sepset {

// Each takes checked options whose task suits the method.
[[nodiscard]] InferResult run_method(const FactorGraph& graph, const InferOptions& options);
[[nodiscard]] InferResult run_exact(const FactorGraph& graph, const InferOptions& options,
                                    double max_forecast);
[[nodiscard]] InferResult run_automatic(const FactorGraph& graph, const InferOptions& options);
[[nodiscard]] InferResult search_marginal_map(const FactorGraph& graph,
                                              const InferOptions& options);

}  // namespace sepset
