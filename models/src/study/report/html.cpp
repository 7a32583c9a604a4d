#include <algorithm>

#include "report/markup.hpp"
#include "sepset/models/study/report.hpp"

namespace sepset {
namespace {

constexpr std::string_view style_sheet = R"(
body { font: 15px/1.5 system-ui, Helvetica, Arial, sans-serif; color: #222; background: #fff; margin: 0 }
main { max-width: 1040px; margin: 2rem auto; padding: 0 1rem; display: flex; flex-wrap: wrap; gap: 20px }
main > * { flex: 0 0 100%; margin: 0; min-width: 0 }
h1 { font-size: 1.7rem }
h2 { font-size: 1.2rem; margin-top: 1rem; border-bottom: 1px solid #ddd }
h3 { font-size: 14px; margin: 0 0 .4rem }
ul { box-sizing: border-box; background: #f2f7fb; border-left: 4px solid #0072b2; padding: .8rem 1rem .8rem 2rem }
.half { flex: 0 1 510px }
figure > svg { max-width: 100%; height: auto; display: block }
figcaption { font-size: 13px; color: #555; margin-top: .4rem }
a { color: #0072b2; white-space: nowrap }
.scrolls { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .65rem; text-align: right; vertical-align: top; border-bottom: 1px solid #e6e6e6 }
thead th { border-bottom: 1.5px solid #555; vertical-align: bottom }
td { white-space: nowrap }
.text { text-align: left; white-space: normal }
small { display: block; color: #666; font-size: 11px; font-weight: normal }
.best { font-weight: bold }
.sentence th, .sentence td { text-align: left; white-space: pre; padding: .15rem .4rem; font-size: 13px }
mark { background: #fbe3d0; color: #8a3b00; font-weight: bold }
@media print { a { display: none } figure { break-inside: avoid } }
)";

std::string percent_encoded(std::string_view text) {
  Markup url;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    byte < 0x7f && byte > ' ' && std::string_view("\"#%&'<>?").find(c) == std::string_view::npos
        ? url.add("{}", c)
        : url.add("%{:02X}", byte);
  }
  return url.text;
}

class Page {
 public:
  explicit Page(const Report& report) {
    html_.add(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
        R"(<meta http-equiv="Content-Security-Policy" )"
        R"(content="default-src 'none'; style-src 'unsafe-inline'">)"
        "\n<title>{0}</title>\n<style>{1}</style></head>\n<body><main>\n<h1>{0}</h1>\n",
        escaped(report.title), style_sheet);
    if (!report.findings.empty()) {
      html_.add("<ul>");
      for (const std::string& finding : report.findings) html_.add("<li>{}</li>", escaped(finding));
      html_.add("</ul>\n");
    }
    for (const Report::Part& part : report.parts)
      std::visit([this](const auto& content) { add(content); }, part);
    add(Heading{"Settings"});
    ResultTable settings{.columns = {{"name", "Setting"}, {"value", "Value"}}};
    for (const auto& [name, value] : report.settings)
      settings.rows.push_back({{"name", name}, {"value", value.text()}});
    add(settings);
    html_.add("<p>");
    add_download("results.csv", "text/csv", to_csv(report), "Save all results as CSV");
    html_.add("</p>\n</main></body></html>\n");
  }

  std::string text() && { return std::move(html_.text); }

 private:
  void add_download(std::string_view name, std::string_view type, std::string_view content,
                    std::string_view label) {
    html_.add(R"(<a download="{}" href="data:{};charset=utf-8,{}">{}</a>)", name, type,
              percent_encoded(content), label);
  }

  void add(const Heading& heading) { html_.add("<h2>{}</h2>\n", escaped(heading.text)); }
  void add(const Paragraph& paragraph) { html_.add("<p>{}</p>\n", escaped(paragraph.text)); }

  void add(const Chart& chart) {
    const std::string svg = to_svg(chart);
    html_.add("<figure{}>{}<figcaption>{} ", chart.wide ? "" : R"( class="half")", svg,
              escaped(chart.caption));
    add_download(fmt::format("chart-{}.svg", ++charts_), "image/svg+xml", svg, "Save as SVG");
    html_.add("</figcaption></figure>\n");
  }

  void open_table(std::string_view title, std::string_view kind) {
    html_.add("<figure>");
    if (!title.empty()) html_.add("<h3>{}</h3>", escaped(title));
    html_.add(R"(<div class="scrolls"><table class="{}"><thead><tr>)", kind);
  }

  void add(const ResultTable& table) {
    std::vector<std::string_view> classes;
    std::vector<double> peaks;
    open_table(table.title, "results");
    for (const ResultTable::Column& column : table.columns) {
      classes.emplace_back(table.is_text(column) ? "text" : "number");
      html_.add(R"(<th class="{}">{}</th>)", classes.back(), escaped(column.heading));
      double& peak = peaks.emplace_back(-std::numeric_limits<double>::infinity());
      for (const Record& row : table.rows)
        peak = std::max(peak, column.better * row[column.key].number());
    }
    html_.add("</tr></thead><tbody>\n");
    for (const Record& row : table.rows) {
      html_.add("<tr>");
      for (std::size_t c = 0; c < table.columns.size(); ++c) {
        const ResultTable::Column& column = table.columns[c];
        const bool is_best =
            column.better != 0 && column.better * row[column.key].number() == peaks[c];
        html_.add(R"(<td class="{}">{})", is_best ? "best" : classes[c],
                  escaped(column.value(row)));
        if (const std::string interval = column.interval(row); !interval.empty())
          html_.add("<small>{}</small>", escaped(interval));
        html_.add("</td>");
      }
      html_.add("</tr>\n");
    }
    html_.add("</tbody></table></div><figcaption>{}</figcaption></figure>\n",
              escaped(table.caption));
  }

  void add(const LabelledSentence& sentence) {
    open_table(sentence.title, "sentence");
    html_.add("<th></th>");
    for (const std::string& token : sentence.tokens) html_.add("<th>{}</th>", escaped(token));
    html_.add("</tr></thead><tbody>\n");
    for (const auto& [name, labels] : sentence.labellings) {
      html_.add("<tr><th>{}</th>", escaped(name));
      for (std::size_t t = 0; t < labels.size(); ++t) {
        labels[t] == sentence.labellings[0].labels.at(t)
            ? html_.add("<td>{}</td>", escaped(labels[t]))
            : html_.add("<td><mark>{}</mark></td>", escaped(labels[t]));
      }
      html_.add("</tr>\n");
    }
    html_.add("</tbody></table></div></figure>\n");
  }

  Markup html_;
  int charts_ = 0;
};

}  // namespace

std::string to_html(const Report& report) { return Page(report).text(); }

}  // namespace sepset
