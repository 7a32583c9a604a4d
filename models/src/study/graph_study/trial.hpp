#pragma once

#include <memory>

#include "sepset/models/study/graph_study.hpp"

namespace sepset {

// One graph of a study under one seed, with its exact answer. Nothing but Cancelled is thrown:
// other failures become part of the outcomes.
class Trial {
 public:
  // `budget` is that of the exact answer.
  Trial(const StudyGraph& source, std::uint64_t seed, Task task, const Budget& budget);

  // What came of a method. Several can run at once.
  [[nodiscard]] Record run(InferOptions options) const;

 private:
  std::uint64_t seed_;
  std::shared_ptr<const FactorGraph> graph_;
  Evidence evidence_;
  Record measures_;  // Of the graph.
  InferResult exact_;
  std::string trouble_;  // Why there is no graph or no exact answer.
};

}  // namespace sepset
