#pragma once

#include <vector>

#include "sampling/crew.hpp"

namespace sepset::sampling {

// The chains of a Gibbs job, between its rounds. Everything is in the terms of the open graph.
class Chains {
 public:
  Chains(const FactorGraph& graph, const GibbsOptions& options, std::vector<Assignment> starts,
         Random& random);

  void burn_in(Crew& crew, std::size_t sweeps, const Deadline& deadline);

  // Runs each chain for that many sweeps that count, or for its share of the time. The result's
  // `converged` speaks only of r_hat and effective_samples.
  [[nodiscard]] GibbsResult run(Crew& crew, std::size_t sweeps, const Deadline& deadline);

  [[nodiscard]] std::vector<Assignment>& states() { return states_; }

 private:
  class Recorder;

  void sweep(const Crew& crew, Walker& walker, std::size_t chain, bool record);

  const FactorGraph& graph_;
  const GibbsOptions& options_;
  std::vector<Assignment> states_;
  std::vector<Random> randoms_;
  std::size_t sweeps_done_ = 0;
  double standard_error_ = unlimited;
};

}  // namespace sepset::sampling
