#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "sepset/learning/chain_problem.hpp"

// Changes of loss that serve any model. Each takes over a problem, and gives one with the same
// weights and examples.
namespace sepset {

// The loss becomes -log Sum p(y), over the assignments y that the labelling's sets allow (Tsuboi
// and others, 2008). It is not convex. The problem's variables are the labelling's positions, in
// order, and its potentials must not depend on the labels.
[[nodiscard]] std::unique_ptr<Problem> with_label_sets(std::unique_ptr<Problem> problem,
                                                       const Labelling& labelling);

// Scores that are added to the potentials, and are not learnt. Either part may be empty.
struct Offsets {
  // The problem's weights become changes to these, so a penalty pulls toward them and not toward 0
  // (Chelba and Acero, 2004).
  Buffer<double> weights;
  std::vector<double> labels;  // For each label, at every variable.
};

[[nodiscard]] std::unique_ptr<Problem> with_offsets(std::unique_ptr<Problem> problem,
                                                    Offsets offsets);

// Adds 1 to `visits` whenever inference runs on an example.
[[nodiscard]] std::unique_ptr<Problem> with_visit_count(std::unique_ptr<Problem> problem,
                                                        std::atomic<std::size_t>& visits);

}  // namespace sepset
