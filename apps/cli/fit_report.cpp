#include "fit_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace sepset::cli {
namespace {

std::string_view explanation_of(StopReason reason) {
  if (reason == StopReason::converged) return "Converged";
  if (reason == StopReason::iteration_limit) return "Not converged: reached the iteration limit";
  if (reason == StopReason::stopped_early) return "Stopped early";
  return "Not converged: no step made progress";
}

}  // namespace

std::string FitReport::text() const {
  if (!maximises_likelihood(fit.algorithm)) {
    return fmt::format(
        "Made {} pass{} ({}, without a penalty) in {:.2f} s.\n"
        "{:.9g} examples were wrong in the last; {} weights, {} not zero.\n",
        fit.iterations, fit.iterations == 1 ? "" : "es", name_of(fit.algorithm), seconds,
        fit.objective, weights, active_weights);
  }
  return fmt::format(
      "{} after {} iteration{} ({}) in {:.2f} s.\nObjective {:.9g}{}; {} weights, {} not zero.\n",
      explanation_of(fit.stop_reason), fit.iterations, fit.iterations == 1 ? "" : "s",
      name_of(fit.algorithm), seconds, fit.objective,
      fit.gap ? fmt::format(", at most {:.2g} above the optimum", *fit.gap) : "", weights,
      active_weights);
}

nlohmann::ordered_json FitReport::json() const {
  nlohmann::ordered_json object = {{"objective", fit.objective},
                                   {"gap", nullptr},
                                   {"weights", weights},
                                   {"active_weights", active_weights},
                                   {"iterations", fit.iterations},
                                   {"converged", fit.converged()},
                                   {"stop_reason", name_of(fit.stop_reason)},
                                   {"algorithm", name_of(fit.algorithm)},
                                   {"seconds", seconds}};
  if (fit.gap) object["gap"] = *fit.gap;
  return object;
}

}  // namespace sepset::cli
