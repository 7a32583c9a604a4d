#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "sepset/learning/hmm/observations.hpp"

namespace sepset {

struct CategoricalEmissions {
  std::size_t num_symbols = 0;
  std::vector<double> probabilities;  // [state][symbol]
};

enum class Covariance {
  diagonal,
  full,
  spherical,  // Diagonal, and fitted with one variance for all dimensions.
  tied,       // Full, and fitted as one matrix for all states, or for each state's components.
};

// A Gaussian for each state, or a mixture of several.
struct GaussianEmissions {
  std::size_t dimensions = 1;
  std::size_t components = 1;
  Covariance covariance = Covariance::diagonal;
  std::vector<double> weights;      // [state][component]; empty with one component.
  std::vector<double> means;        // [state][component][dimension]
  std::vector<double> covariances;  // Likewise, and once more [dimension] if they are matrices.

  [[nodiscard]] bool has_matrices() const {
    return covariance == Covariance::full || covariance == Covariance::tied;
  }
  [[nodiscard]] std::size_t covariance_size() const {
    return has_matrices() ? dimensions * dimensions : dimensions;
  }
};

// Independent counts.
struct PoissonEmissions {
  std::size_t dimensions = 1;
  std::vector<double> rates;  // [state][dimension]
};

using Emissions = std::variant<CategoricalEmissions, GaussianEmissions, PoissonEmissions>;

//   p(x, y) = start(y_0) Prod_t transition(y_t, y_t+1) Prod_t emission(x_t | y_t)
struct HmmParameters {
  static constexpr std::size_t max_states = 10000;

  std::size_t num_states = 0;
  std::vector<double> start;        // [state]
  std::vector<double> transitions;  // [from][to]
  Emissions emissions;

  // Throws unless the arrays have their sizes and hold distributions.
  void check() const;
  // The same for starting values, where any array may be empty.
  void check_given() const;
  // Throws unless the observations are of the kind and in the range that this model emits.
  void check_fits(const HmmObservations& observations) const;
};

// Which parameters fitting leaves as they are.
struct Frozen {
  bool start = false;
  bool transitions = false;
  bool emissions = false;  // All of their parameters.
  bool weights = false;
  bool means = false;  // Or rates.
  bool covariances = false;
};

// How many numbers fitting is free to choose. Zeros are structural, and do not count.
[[nodiscard]] std::size_t num_free_parameters(const HmmParameters& parameters,
                                              const Frozen& frozen = {});

[[nodiscard]] std::string_view name_of(Covariance covariance);

}  // namespace sepset
