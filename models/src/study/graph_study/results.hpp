#pragma once

#include "sepset/models/study/graph_study.hpp"
#include "sepset/models/study/summary.hpp"

// What a reader is shown of a study's rows.
namespace sepset {

// A smaller error is put down to rounding and to the tolerances of the engines.
inline constexpr double negligible_error = 1e-6;

struct Measure {
  std::string key;
  std::string name;
  std::string unit;
};

// The task's own comes first.
[[nodiscard]] inline std::vector<Measure> errors_of(Task task) {
  const Measure log_z{"log_z_gap", "Error of log Z", "nats"};
  if (task == Task::map) return {{"log_score_gap", "Shortfall of the log-score", "nats"}};
  if (task == Task::log_partition) return {log_z};
  return {{"marginal_error", "Error of the marginals", "total variation"}, log_z};
}

// Runs with one seed are not independent, so they are averaged first, and the intervals are over
// the seeds. Every measure is 0 or more, and so are its intervals.
[[nodiscard]] std::vector<Record> over_seeds(const std::vector<Record>& rows,
                                             const std::vector<std::string>& groups,
                                             const std::vector<std::string>& measures,
                                             Average average = Average::mean);

// Each works from the report's rows.
void add_charts(const GraphStudy& study, Report& report);
void add_tables(const GraphStudy& study, Report& report);
void add_findings(const GraphStudy& study, Report& report);

}  // namespace sepset
