#include "sepset/models/study/report.hpp"

#include <cmath>

#include "support/catch.hpp"

namespace sepset {
namespace {

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

Chart chart_of(std::vector<Point> points, Axis y = {}) {
  return {.y = std::move(y), .series = {{.points = std::move(points)}}};
}

TEST_CASE("Users' text stays text on a page, in a chart and in a spreadsheet", "[report]") {
  const std::string text = "=1+1,\"<script>&'";
  const Chart chart{text, text, {.label = text}, {.categories = {text}}, {{text, {{1, 0}}}}};
  const Report report{
      .title = text,
      .findings = {text},
      .parts = {Heading{text}, Paragraph{text}, chart,
                ResultTable{text, text, {{"key", text}}, {{{"key", text}}}},
                LabelledSentence{text, {text}, {{text, {text}}, {text, {"x" + text}}}}},
      .settings = {{"seed", 7}, {text, text}},
      .rows = {{{"key", text}, {"gain", -0.5}}}};
  for (const std::string& markup : {to_html(report), to_svg(chart)}) {
    CHECK(has(markup, "=1+1,&#34;&#60;script&#62;&#38;&#39;"));
    CHECK_FALSE(has(markup, "<script"));
  }
  const std::string cell = R"("'=1+1,""<script>&'")";
  CHECK(to_csv(report) == "key,gain,seed," + cell + "\n" + cell + ",-0.5,7," + cell + "\n");
}

TEST_CASE("Rows need not have the same keys, and JSON has no NaN", "[report]") {
  const Report report{.settings = {{"a", "unused"}},
                      .rows = {{{"a", 1}}, {{"b", std::nan("")}, {"c", true}}}};
  CHECK(to_csv(report) == "a,b,c\n1,,\n,,true\n");
  CHECK(has(to_json(report), R"("rows":[{"a":1},{"b":null,"c":true}])"));
}

TEST_CASE("A table rounds numbers for a reader", "[report]") {
  const auto shown = [](Value value, NumberStyle style) {
    return ResultTable::Column{.key = "x", .style = style}.value({{"x", std::move(value)}});
  };
  CHECK(shown(0.94012, NumberStyle::percent) == "94.01");
  CHECK(shown(0.01234, NumberStyle::seconds) == "12.3 ms");
  CHECK(shown(7'210'000, NumberStyle::bytes) == "7.21 MB");
  CHECK(shown(0.0004, NumberStyle::p_value) == "< 0.001");
  CHECK(shown(0.5, NumberStyle::plain) == "0.5");
  CHECK(shown(2.0 / 3, NumberStyle::plain) == "0.667");
  CHECK(shown(456468, NumberStyle::plain) == "456468");
  CHECK(ResultTable::Column{.key = "x"}.interval({{"x_low", 1}, {"x_high", 2}}) == "[1, 2]");
}

TEST_CASE("Axes have round ticks, whatever the data", "[report]") {
  const std::string linear = to_svg(chart_of({{0, -0.31}, {1, 0.62}}));
  for (const char* tick : {">-0.2<", ">0<", ">0.6<"}) CHECK(has(linear, tick));
  const std::string logs = to_svg(chart_of({{0, 1e-6}, {1, 0}, {2, 1}}, {.logarithmic = true}));
  for (const char* tick : {">10⁻⁶<", ">0.01<", ">1<"}) CHECK(has(logs, tick));

  const double inf = std::numeric_limits<double>::infinity();
  for (const bool logarithmic : {false, true}) {
    for (const std::vector<Point>& points : std::vector<std::vector<Point>>{
             {}, {{1, 1}}, {{0, 0}, {0, 0}}, {{1, inf}, {2, std::nan("")}}, {{1, 2, -inf, inf}}}) {
      const std::string svg = to_svg(chart_of(points, {.logarithmic = logarithmic}));
      CHECK_FALSE(has(svg, "nan"));
      CHECK_FALSE(has(svg, "inf"));
    }
  }
}

}  // namespace
}  // namespace sepset
