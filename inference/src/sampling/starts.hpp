#pragma once

#include <vector>

#include "local/open_graph.hpp"
#include "sampling/sampler.hpp"

// Where chains start, and where they cannot go.
namespace sepset::sampling {

// Assignments that lie far apart, zeros aside. Some put every variable in the same state, as those
// are the modes of an attractive model. The rest come in pairs that differ everywhere.
[[nodiscard]] std::vector<Assignment> dispersed_starts(const FactorGraph& graph, std::size_t count,
                                                       Random& random);

// A caller's assignments, in the terms of the open graph. States that are not open are replaced.
[[nodiscard]] std::vector<Assignment> given_starts(const local::OpenGraph& open,
                                                   const std::vector<Assignment>& starts);

// Moves each forbidden start to an allowed one. If the search gives up on some, they copy another
// and the result is false; if on all, it throws.
[[nodiscard]] bool repair_starts(const FactorGraph& graph, std::vector<Assignment>& starts,
                                 const ThreadPool& pool, const Deadline& deadline, Random& random);

// Whether some state has the estimate 0 because zeros stand in the way from `current`, and yet is
// not proved impossible.
[[nodiscard]] bool is_trapped(const FactorGraph& graph, const Marginals& estimates,
                              Assignment current, const Deadline& deadline);

}  // namespace sepset::sampling
