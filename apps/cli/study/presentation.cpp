#include "study/presentation.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <optional>

#include "output.hpp"
#include "progress.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/strings.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

std::string titled(const std::string& title, const std::string& body) {
  return title.empty() ? "\n" + body : fmt::format("\n{}\n{}", printable(title), body);
}

std::string as_text(const ResultTable& results) {
  std::string alignments;
  std::vector<std::string> cells;
  for (const ResultTable::Column& column : results.columns) {
    alignments += results.is_text(column) ? 'l' : 'r';
    cells.push_back(column.heading);
  }
  Table table(alignments);
  table.add(cells);
  for (const Record& row : results.rows) {
    std::ranges::transform(results.columns, cells.begin(), [&](const ResultTable::Column& column) {
      return std::string(trim(column.value(row) + " " + column.interval(row)));
    });
    table.add(cells);
  }
  return titled(results.title, table.text());
}

// A token to a row, since sentences are longer than a terminal is wide.
std::string as_text(const LabelledSentence& sentence) {
  Table table("l");
  for (std::size_t t = 0; t <= sentence.tokens.size(); ++t) {
    std::vector<std::string> cells = {t == 0 ? "" : sentence.tokens[t - 1]};
    for (const auto& [name, labels] : sentence.labellings) {
      const bool differs = t > 0 && labels[t - 1] != sentence.labellings[0].labels[t - 1];
      cells.push_back(t == 0 ? name : labels[t - 1] + (differs ? " *" : ""));
    }
    table.add(std::move(cells));
  }
  return titled(sentence.title, table.text());
}

// The findings come last, where they stay on the screen.
std::string as_text(const Report& report) {
  std::string text = printable(report.title) + "\n";
  bool has_sentence = false;
  for (const Report::Part& part : report.parts) {
    if (const auto* table = std::get_if<ResultTable>(&part)) text += as_text(*table);
    if (const auto* sentence = std::get_if<LabelledSentence>(&part)) {
      if (!std::exchange(has_sentence, true)) text += as_text(*sentence);
    }
  }
  if (!report.findings.empty()) text += '\n';
  for (const std::string& finding : report.findings) text += printable(finding) + '\n';
  return text;
}

// Also if neither exists yet.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return !a.empty() && !b.empty() &&
         weakly_canonical(absolute(a), ignored) == weakly_canonical(absolute(b), ignored);
}

void write_whole(OutputFile& file, std::string_view text) {
  file.write(text);
  file.commit();
}

void write_charts(const Report& report, const std::filesystem::path& folder) {
  int count = 0;
  const auto next_file = [&] { return folder / fmt::format("chart-{}.svg", ++count); };
  for (const Report::Part& part : report.parts) {
    if (const auto* chart = std::get_if<Chart>(&part)) {
      OutputFile file(next_file());
      write_whole(file, to_svg(*chart));
    }
  }
  while (std::filesystem::remove(next_file())) {
    // An earlier run had more charts.
  }
}

}  // namespace

void present(const Presentation& presentation, const std::vector<std::string>& inputs,
             const std::function<Report(const StudyRun&)>& study) {
  const auto open = [&](const std::string& path, std::optional<OutputFile>& file) {
    if (path.empty()) return;
    for (const std::string& input : inputs) {
      protect_inputs(path, {input});
      if (path != "-" && is_same_file(path, input))
        throw Error(path + ": the run needs this file. Name another output.");
    }
    file.emplace(path);
  };
  if (is_same_file(presentation.csv, presentation.report))
    throw Error("--csv and --report name the same file.");
  const bool takes_output =
      is_standard_output(presentation.csv) || is_standard_output(presentation.report);
  if (takes_output && presentation.json)
    throw Error("--json needs standard output, so --csv and --report must name files.");
  std::optional<OutputFile> page;
  std::optional<OutputFile> csv;
  open(presentation.report, page);
  open(presentation.csv, csv);
  if (!presentation.charts.empty()) std::filesystem::create_directories(presentation.charts);

  Progress progress(presentation.quiet);
  StudyRun run = presentation.run;
  run.on_progress = [&](double done, std::string_view step) {
    progress.show_status(
        printable(step),
        done > 0 ? std::optional(progress.seconds() * (1 - done) / done) : std::nullopt);
  };
  const Report report = study(run);
  progress.erase_bar();

  if (page) write_whole(*page, to_html(report));
  if (csv) write_whole(*csv, to_csv(report));
  if (!presentation.charts.empty()) write_charts(report, presentation.charts);
  if (!takes_output) print(presentation.json ? to_json(report) : as_text(report));
}

}  // namespace sepset::cli
