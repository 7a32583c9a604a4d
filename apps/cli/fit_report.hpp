#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "sepset/learning/fit.hpp"

namespace sepset::cli {

// How a fit ended, in the same words and keys for every family of models.
struct FitReport {
  FitSummary fit;
  std::size_t weights = 0;
  std::size_t active_weights = 0;
  double seconds = 0;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] nlohmann::ordered_json json() const;
};

}  // namespace sepset::cli
