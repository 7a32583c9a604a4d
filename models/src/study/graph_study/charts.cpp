// Graphs of one kind share a section. It has charts along each number that varies among them, or,
// if none does, charts that set the methods side by side.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph_study/design.hpp"
#include "graph_study/results.hpp"
#include "sepset/graph/support/enum_names.hpp"

namespace sepset {
namespace {

constexpr std::size_t most_sections = 12;

std::string label_of(const std::string& key, const Record& graph) {
  if (key == "coupling" || key == "field") return "Largest " + key;
  if (key != "size") return static_cast<char>(key[0] - 'a' + 'A') + key.substr(1);
  if (!has_sides(enum_named(graph["graph"].text(), Shape::scale_free))) return "Variables";
  return graph["columns"].is_missing() ? "Side, in variables" : "Rows";
}

// A line along the bottom would only squeeze the others.
void leave_out_exact(Chart& chart) {
  std::vector<std::string> exact;
  std::erase_if(chart.series, [&](const Series& series) {
    const auto is_negligible = [](const Point& point) { return point.y < 1.01 * negligible_error; };
    if (!std::ranges::all_of(series.points, is_negligible)) return false;
    exact.push_back(series.name);
    return true;
  });
  if (!exact.empty())
    chart.caption += fmt::format(" Not shown, for having no error: {}.", fmt::join(exact, ", "));
}

class Charts {
 public:
  Charts(const GraphStudy& study, Report& report)
      : report_(&report), errors_(errors_of(study.task)), names_(names_of(study.methods)) {
    for (const StudyGraph& graph : study.graphs) graphs_.push_back(settings_of(graph));
  }

  void add_all() {
    std::vector<std::string> kind = {"graph"};
    for (const std::string& key : varying_keys(graphs_)) {
      if (key == "potentials" || key == "interaction") kind.push_back(key);
    }
    const std::vector<Record> sections = summarise(graphs_, kind, {});
    add_overview();
    for (std::size_t k = 0; k < std::min(sections.size(), most_sections); ++k)
      add_section(with_keys(sections[k], kind));
    if (sections.size() > most_sections) {
      add(Paragraph{fmt::format("Only the first {} of {} kinds of graph have charts.",
                                most_sections, sections.size())});
    }
    add(Heading{"All results"});
  }

 private:
  void add(Report::Part part) { report_->parts.push_back(std::move(part)); }

  void add_chart(Chart chart) {
    const auto is_drawn = [](const Point& p) { return std::isfinite(p.x) && std::isfinite(p.y); };
    std::erase_if(chart.series, [&](const Series& series) {
      return std::ranges::none_of(series.points, is_drawn);
    });
    for (Series& series : chart.series) {
      const auto name = std::ranges::find(names_, series.name);
      if (name != names_.end()) series.style = name - names_.begin();
    }
    if (!chart.series.empty()) add(std::move(chart));
  }

  // Errors and times span decades. A shortfall is often 0, and a share is bounded.
  static bool is_logarithmic(const Measure& measure) {
    return measure.key != "log_score_gap" && measure.key != "converged";
  }

  static Axis axis_of(const Measure& measure) {
    Axis axis{measure.name + ", " + measure.unit, is_logarithmic(measure)};
    if (!axis.logarithmic) axis.min = 0;
    if (measure.key == "converged") axis.max = 1.02;
    return axis;
  }

  static std::string caption_of(const Measure& measure) {
    if (!is_logarithmic(measure)) return "Means, with 95 % intervals over the seeds.";
    return fmt::format("Geometric means, with 95 % intervals over the seeds.{}",
                       measure.key == "seconds" ? "" : " Errors below 10⁻⁶ count as that.");
  }

  static std::vector<Record> means_of(const std::vector<Record>& rows,
                                      const std::vector<std::string>& groups,
                                      const Measure& measure) {
    const bool on_logs = is_logarithmic(measure);
    std::vector<std::string> keys = groups;
    keys.insert(keys.end(), {"seed", measure.key});
    std::vector<Record> values;
    for (const Record& row : rows) {
      Record& value = values.emplace_back(with_keys(row, keys));
      if (on_logs && measure.key != "seconds" && row[measure.key].number() < negligible_error)
        value.set(measure.key, negligible_error);
    }
    std::vector<Record> means =
        over_seeds(values, groups, {measure.key}, on_logs ? Average::geometric : Average::mean);
    if (measure.key == "converged") limit_intervals(means, measure.key, 1);
    return means;
  }

  void add_overview() {
    const std::vector<Record>& rows = report_->rows;
    const std::vector<Record> times = over_seeds(rows, {"name"}, {time_.key});
    for (const Measure& error : errors_) {
      std::vector<Record> means = over_seeds(rows, {"name"}, {error.key});
      for (std::size_t k = 0; k < means.size(); ++k) means[k].update(times[k]);
      Chart chart{error.name + " against time",
                  "Means over all graphs, with 95 % intervals over the seeds.", axis_of(time_),
                  axis_of(error), series_of(means, "name", "seconds", error.key)};
      for (Series& series : chart.series) series.marks = Marks::points;
      leave_out_exact(chart);
      add_chart(std::move(chart));
    }
    std::vector<Record> widths = over_seeds(rows, {"graph", "variables"}, {"width"});
    if (widths.size() == summarise(graphs_, {"graph"}, {}).size()) return;
    std::ranges::stable_sort(widths, {},
                             [](const Record& row) { return row["variables"].number(); });
    add_chart({"Treewidth",
               "Exact inference takes time that is exponential in it. Means, with 95 % intervals "
               "over the seeds.",
               {"Variables"},
               {.label = "Width of the best order found", .min = 0},
               series_of(widths, "graph", "variables", "width"),
               errors_.size() % 2 == 0});
  }

  void add_section(const Record& kind) {
    const std::vector<Record> graphs = rows_with(graphs_, kind);
    const std::vector<Record> rows = rows_with(report_->rows, kind);
    const std::string others = in_words(Record(kind).set("graph", {}));
    add(Heading{kind["graph"].text() + (others.empty() ? "" : ": " + others)});
    std::vector<std::string> numbers = varying_keys(graphs);
    std::erase(numbers, "evidence");
    bool has_charts = false;
    for (const std::string& x : numbers) {
      std::vector<std::string> rest = numbers;
      std::erase(rest, x);
      // The rest are held at the values with the most points along x, and the last of those.
      const std::vector<Record> slices = summarise(graphs, rest, {});
      const Record& fullest = *std::ranges::max_element(
          slices.rbegin(), slices.rend(), {}, [](const Record& r) { return r["runs"].number(); });
      if (fullest["runs"].number() < 2) continue;
      add_lines(rows, x, with_keys(fullest, rest));
      has_charts = true;
    }
    if (has_charts) return;
    for (const Measure& measure : {errors_[0], time_}) {
      Chart chart{measure.name, caption_of(measure), axis_of(measure), {"Method"}};
      compare_along_x(chart, means_of(rows, {"name"}, measure), "name", measure.key);
      add_chart(std::move(chart));
    }
  }

  void add_lines(const std::vector<Record>& all, const std::string& x, const Record& held) {
    std::vector<Record> rows = rows_with(all, held);
    std::erase_if(rows, [&](const Record& row) { return row[x].is_missing(); });
    std::ranges::stable_sort(rows, {}, [&](const Record& row) { return row[x].number(); });
    // The potentials decide how hard an answer is to find, and the rest what a step costs.
    std::vector<Measure> measures = {errors_[0], time_};
    if (x == "coupling" || x == "field") {
      measures = errors_;
      if (!rows_with(rows, {{"converged", false}}).empty()) measures.push_back(convergence_);
      if (measures.size() % 2 == 1) measures.push_back(time_);
    }

    const double least = rows.front()[x].number();
    const Axis along{label_of(x, rows[0]), least > 0 && rows.back()[x].number() >= 8 * least};
    const std::string condition = in_words(held).empty() ? "" : "At " + in_words(held) + ". ";
    for (const Measure& measure : measures) {
      Chart chart{fmt::format("{} by {}", measure.name, x), condition + caption_of(measure), along,
                  axis_of(measure),
                  series_of(means_of(rows, {"name", x}, measure), "name", x, measure.key)};
      if (is_logarithmic(measure) && measure.key != time_.key) leave_out_exact(chart);
      add_chart(std::move(chart));
    }
  }

  Report* report_;
  std::vector<Measure> errors_;
  Measure time_{"seconds", "Time", "seconds"};
  Measure convergence_{"converged", "Convergence", "share of the runs"};
  std::vector<std::string> names_;
  std::vector<Record> graphs_;
};

}  // namespace

void add_charts(const GraphStudy& study, Report& report) { Charts(study, report).add_all(); }

}  // namespace sepset
