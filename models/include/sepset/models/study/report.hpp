#pragma once

#include <string>
#include <variant>
#include <vector>

#include "sepset/models/study/chart.hpp"
#include "sepset/models/study/record.hpp"

// What a comparison or an experiment found. All strings in it are plain text, and stay so in every
// form of output.
namespace sepset {

enum class NumberStyle {
  plain,  // Three significant digits, or a whole number.
  fixed,  // Three decimals.
  percent,
  seconds,
  bytes,
  p_value,
};

// Records for a reader.
struct ResultTable {
  struct Column {
    std::string key;  // If the record has KEY_low and KEY_high, that interval is shown too.
    std::string heading;
    NumberStyle style = NumberStyle::plain;
    int better = 0;  // 1 or -1: a page stresses the highest or the lowest value.

    [[nodiscard]] std::string value(const Record& row) const;
    [[nodiscard]] std::string interval(const Record& row) const;  // Or empty.
  };

  std::string title;
  std::string caption;
  std::vector<Column> columns;
  std::vector<Record> rows;

  [[nodiscard]] bool is_text(const Column& column) const;
};

// A sentence, and several labellings of it. Labels that differ from the first's are marked.
struct LabelledSentence {
  struct Labelling {
    std::string name;
    std::vector<std::string> labels;
  };

  std::string title;
  std::vector<std::string> tokens;
  std::vector<Labelling> labellings;
};

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Report {
  using Part = std::variant<Heading, Paragraph, ResultTable, Chart, LabelledSentence>;

  std::string title;
  std::vector<std::string> findings;  // A few sentences, made from the results.
  std::vector<Part> parts;
  Record settings;           // All that is needed to repeat the run, with the seed.
  std::vector<Record> rows;  // Tidy: a row for each run or model, and fractions, not percentages.
};

// One page that needs no network and runs no script.
[[nodiscard]] std::string to_html(const Report& report);
// The rows, each followed by those settings that the rows do not have.
[[nodiscard]] std::string to_csv(const Report& report);
// One line: an object with `title`, `findings`, `settings` and `rows`. What is not finite is null.
[[nodiscard]] std::string to_json(const Report& report);

}  // namespace sepset
