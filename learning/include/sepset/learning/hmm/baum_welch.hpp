#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <vector>

#include "sepset/learning/hmm/parameters.hpp"

namespace sepset {

// Conjugate priors, as imagined data. With all of them 0, fitting is maximum likelihood.
struct HmmPrior {
  // Pseudo-counts: a Dirichlet prior's concentration, less 1.
  double start = 0;
  double transitions = 0;
  double emissions = 0;  // Of symbols, or of a mixture's components.

  //   mean or rate = (Sum x + mean_weight mean) / (n + mean_weight)
  double mean = 0;
  double mean_weight = 0;
  //   covariance = (Sum (x - fitted mean)^2 + mean_weight (mean - fitted mean)^2 + scatter I)
  //                / (n + scatter_weight)
  double scatter = 0;
  double scatter_weight = 0;
};

struct BaumWelchProgress {
  std::size_t restart;
  std::size_t iteration;
  double objective;
};

struct BaumWelchOptions {
  std::size_t max_iterations = 1000;
  double tolerance = 1e-8;   // Converged when 0 <= the objective's gain < tolerance * positions.
  std::size_t restarts = 8;  // The best is kept. If no starting value is drawn, there is one run.
  std::uint64_t seed = 0;
  Frozen frozen;
  HmmPrior prior;
  double variance_floor = 1e-6;  // As a share of the data's variance, or of 1 if that is 0.
  std::size_t threads = 0;       // 0: one per core.
  std::stop_token stop;
  std::function<void(const BaumWelchProgress&)> on_progress;  // One call at a time.

  // Throws if a setting is out of range.
  void check() const;
};

struct BaumWelchResult {
  HmmParameters parameters;
  double log_likelihood = 0;
  // The log-likelihood plus the log prior, of the starting values and after each iteration.
  std::vector<double> objectives;
  bool converged = false;
  std::vector<double> restart_objectives;  // Where each restart ended.

  std::size_t free_parameters = 0;
  double aic = 0;  // 2 free_parameters - 2 log_likelihood
  double bic = 0;  // The same with log(observed positions) for the first 2.

  [[nodiscard]] std::size_t iterations() const { return objectives.size() - 1; }
};

// Expectation-maximisation (Baum, Petrie, Soules and Weiss, 1970). `given` has the model's sizes
// and any starting values, whose zeros stay. Arrays that are empty are drawn for each restart.
// Throws Impossible, naming the sequence, if one has probability 0.
[[nodiscard]] BaumWelchResult baum_welch(const HmmParameters& given,
                                         const HmmObservations& observations,
                                         const BaumWelchOptions& options = {});

}  // namespace sepset
