#include "graph_study/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph_study/design.hpp"

namespace sepset {
namespace {

// Of the rows that have one.
std::vector<double> values_of(const std::vector<Record>& rows, std::string_view key) {
  std::vector<double> values;
  for (const Record& row : rows) {
    if (!row[key].is_missing()) values.push_back(row[key].number());
  }
  return values;
}

struct Standing {
  std::string name;
  double mean;
};

// Only methods that were scored on every graph with an exact answer can be ranked fairly.
void rank_methods(const GraphStudy& study, const Measure& error, Report& report) {
  const std::string exact_key = study.task == Task::map ? "exact_log_score" : "exact_log_z";
  const std::size_t solved = values_of(report.rows, exact_key).size() / study.methods.size();
  const ResultTable::Column time{"seconds", "", NumberStyle::seconds};
  std::vector<std::string> exact;
  std::vector<Standing> inexact;
  for (const std::string& name : names_of(study.methods)) {
    const std::vector<Record> rows = rows_with(report.rows, {{"name", name}});
    const std::vector<double> errors = values_of(rows, error.key);
    if (errors.empty() || errors.size() < solved) continue;
    const double worst = std::ranges::max(errors);
    const double seconds = average_of(values_of(rows, "seconds")).value;
    const std::string timed =
        fmt::format("{} ({} a run)", name, time.value({{"seconds", seconds}}));
    if (worst < negligible_error) {
      exact.push_back(timed);
    } else if (std::isfinite(worst)) {
      inexact.push_back({timed, average_of(errors).value});
    }
  }
  std::ranges::stable_sort(inexact, {}, &Standing::mean);
  std::vector<std::string> clauses;
  const auto in_figures = [](const Standing& method) {
    return fmt::format("{:.2g} for {}", method.mean, method.name);
  };
  if (!exact.empty()) clauses.push_back(fmt::format("negligible for {}", fmt::join(exact, ", ")));
  if (inexact.size() == 1) clauses.push_back("a mean of " + in_figures(inexact[0]));
  if (inexact.size() > 1) {
    clauses.push_back(fmt::format("means from {} to {}", in_figures(inexact.front()),
                                  in_figures(inexact.back())));
  }
  if (clauses.empty()) return;
  report.findings.push_back(fmt::format("{}: {}.", error.name, fmt::join(clauses, "; otherwise ")));
}

void count_unconverged(const GraphStudy& study, Report& report) {
  std::vector<std::string> counts;
  for (const Record& group :
       summarise(rows_with(report.rows, {{"converged", false}}), {"name"}, {})) {
    counts.push_back(fmt::format("{} in {}", group["name"].text(), group["runs"].text()));
  }
  if (counts.empty()) return;
  report.findings.push_back(fmt::format("Not converged, of {} runs each: {}.",
                                        report.rows.size() / study.methods.size(),
                                        fmt::join(counts, ", ")));
}

void count_troubles(const GraphStudy& study, Report& report) {
  const std::vector<Record>& rows = report.rows;
  for (const char* status : {"timed out", "too large", "failed"}) {
    const std::vector<Record> some = rows_with(rows, {{"status", status}});
    if (some.empty()) continue;
    report.findings.push_back(fmt::format(
        "{} of {} runs ended as \"{}\". The first was {} on {}: {}", some.size(), rows.size(),
        status, some[0]["name"].text(), some[0]["graph"].text(), some[0]["note"].text()));
  }
  const std::size_t unscored =
      rows_with(rows, {{"exact_log_z", {}}, {"exact_log_score", {}}}).size();
  if (unscored == 0) return;
  report.findings.push_back(
      fmt::format("{} of {} graphs have no exact answer, and so no errors. Their rows say why.",
                  unscored / study.methods.size(), rows.size() / study.methods.size()));
}

}  // namespace

std::vector<Record> over_seeds(const std::vector<Record>& rows,
                               const std::vector<std::string>& groups,
                               const std::vector<std::string>& measures, Average average) {
  std::vector<std::string> with_seed = groups;
  with_seed.emplace_back("seed");
  std::vector<Record> means =
      summarise(summarise(rows, with_seed, measures, average), groups, measures, average);
  for (const std::string& key : measures)
    limit_intervals(means, key, key.ends_with("marginal_error") ? 1 : unlimited);
  return means;
}

void add_tables(const GraphStudy& study, Report& report) {
  ResultTable table{"By graph and method",
                    "Means over the runs that have a value, with 95 % intervals over the seeds. "
                    "The width is that of the best elimination order found, and bounds the "
                    "treewidth from above.",
                    {{"graph", "Graph"}}};
  // Settings that vary get rows of their own, for as long as the table stays readable.
  constexpr std::size_t most_rows = 60;
  std::vector<std::string> groups = {"graph", "name"};
  std::size_t size = summarise(report.rows, groups, {}).size();
  for (const std::string key : {"size", "columns", "degree", "probability", "potentials", "states",
                                "interaction", "coupling", "field", "evidence"}) {
    groups.push_back(key);
    const std::size_t larger = summarise(report.rows, groups, {}).size();
    if (larger > size && larger <= most_rows) {
      size = larger;
      table.columns.push_back({key, key});
      continue;
    }
    if (larger > size) table.title += ", pooled over " + key;
    groups.pop_back();
  }
  table.columns.insert(table.columns.end(), {{"width", "Width"}, {"name", "Method"}});
  std::vector<std::string> errors;
  for (const Measure& error : errors_of(study.task)) {
    errors.push_back(error.key);
    table.columns.push_back({error.key, error.name});
  }
  table.columns.push_back({"converged", "Converged, %", NumberStyle::percent});
  table.columns.push_back({"ok", "Finished, %", NumberStyle::percent});
  table.columns.push_back({"seconds", "Time", NumberStyle::seconds});

  std::vector<Record> rows = report.rows;
  for (Record& row : rows) row.set("ok", row["status"] == "ok");
  const std::vector<std::string> plain = {"width", "converged", "ok", "seconds"};
  const std::vector<Record> means = summarise(rows, groups, plain);
  table.rows = over_seeds(rows, groups, errors);
  for (std::size_t k = 0; k < means.size(); ++k) {
    table.rows[k].update(with_keys(means[k], plain));
    for (const std::string& key : errors) {
      constexpr double rounding = 1e-10;
      if (table.rows[k][key].number() < rounding) set_estimate(table.rows[k], key, {0, NAN, NAN});
    }
  }
  report.parts.emplace_back(std::move(table));
}

void add_findings(const GraphStudy& study, Report& report) {
  for (const Measure& error : errors_of(study.task)) rank_methods(study, error, report);
  count_unconverged(study, report);
  count_troubles(study, report);
}

}  // namespace sepset
