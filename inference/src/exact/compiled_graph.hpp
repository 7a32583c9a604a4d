#pragma once

#include "exact/propagator.hpp"

namespace sepset {

// Answers queries on the original graph through a plan for its reduction.
class CompiledGraph {
 public:
  // The plan is made for `pass`, and serves the passes that need less. The clock starts here.
  CompiledGraph(const FactorGraph& graph, ExactOptions options, Pass pass,
                std::optional<std::vector<Variable>> query = {});

  void restart_clock() { deadline_ = Deadline(options_.budget); }
  void set_graph(const FactorGraph& graph);
  [[nodiscard]] const ExactCost& cost() const { return propagator_->plan().cost; }

  double log_partition(const Evidence& evidence);
  MarginalsResult marginals(const Evidence& evidence);
  MapResult map(const Evidence& evidence);  // With a query, only those states mean anything.
  std::vector<Assignment> samples(std::size_t count, std::uint64_t seed, const Evidence& evidence);

 private:
  double enter(const Evidence& evidence);
  double sum_cases();
  void without_underflow(const std::function<double()>& sum);
  std::vector<Assignment> draw(std::size_t count, const Ragged<State>& cases,
                               std::span<const double> log_sums, Random& random);
  double decode_case(const Assignment& states, Decoder& decoder);

  const FactorGraph* graph_ = nullptr;
  ExactOptions options_;
  Pass pass_;
  std::optional<std::vector<Variable>> query_;
  Deadline deadline_;
  ThreadPool pool_;
  Reduction reduction_;
  std::unique_ptr<Propagator> propagator_;
  Evidence evidence_;  // Of the present query, on the reduced variables.
};

}  // namespace sepset
