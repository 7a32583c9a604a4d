#include <algorithm>
#include <array>
#include <cmath>

#include "report/markup.hpp"
#include "report/scale.hpp"

namespace sepset {
namespace {

constexpr std::array colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                "#e69f00", "#56b4e9", "#000000"};
// There are 7 colours and 6 markers, so that no pair recurs among 42 series.
constexpr std::array markers = {"m-3.6,0a3.6,3.6 0 1 0 7.2,0a3.6,3.6 0 1 0 -7.2,0",
                                "m-3.2,-3.2h6.4v6.4h-6.4z",
                                "m0,-4.4l4.2,7.4h-8.4z",
                                "m0,-4.6l4.4,4.6l-4.4,4.6l-4.4,-4.6z",
                                "m0,4.4l4.2,-7.4h-8.4z",
                                "m-1.4,-4.2h2.8v2.8h2.8v2.8h-2.8v2.8h-2.8v-2.8h-2.8v-2.8h2.8z"};
constexpr std::array dashes = {"none", "7 3", "2 3"};
constexpr std::size_t most_marked = 30;  // The points of a line.
constexpr double line_height = 18;

// Of text at 12 pixels, generously, as the reader's font is unknown.
double width_of(std::string_view text) {
  double width = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    width += byte >= 0xe3 ? 12 : (byte & 0xc0) == 0x80 ? 0 : c == 'm' || c == 'w' ? 11 : 7;
  }
  return width;
}

std::vector<double> values_along(const Chart& chart, bool is_x) {
  std::vector<double> values;
  for (const Series& series : chart.series) {
    if (series.marks == Marks::shading && !is_x) continue;
    for (const Point& point : series.points) {
      values.push_back(is_x ? point.x : point.y);
      if (is_x != chart.y.categories.empty()) values.insert(values.end(), {point.low, point.high});
    }
  }
  return values;
}

class Drawing {
 public:
  explicit Drawing(const Chart& chart)
      : chart_(chart),
        x_(chart.x, values_along(chart, true), chart.wide ? 10 : 5),
        y_(chart.y, values_along(chart, false), 5) {
    for (const Scale::Tick& tick : y_.ticks())
      left_ = std::max(left_, std::min(width_of(tick.label), width_ / 2) + 34);
    if (has_rows_) bottom_ = top_ + std::max(30.0 * static_cast<double>(y_.ticks().size()), 150.0);
  }

  std::string finish() {
    draw_axes();
    // A nested picture clips without an id, which two charts on one page would share.
    body_.add(R"(<svg x="{0}" y="{1}" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}">)",
              left_ - 5, top_ - 5, right_ - left_ + 10, bottom_ - top_ + 10);
    for (std::size_t k = 0; k < chart_.series.size(); ++k) draw_series(k);
    body_.add("</svg>");
    const double height = draw_legend();
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(role="img" aria-label="{2}" font-family="Helvetica, Arial, sans-serif" font-size="12" )"
        R"(fill="#222"><rect width="100%" height="100%" fill="#fff"/>)"
        R"(<text x="8" y="20" font-size="14" font-weight="bold">{2}</text>{3}</svg>)"
        "\n",
        width_, height, escaped(chart_.title), body_.text);
  }

 private:
  // Far beyond the picture is as good as further.
  static double along(double fraction, double from, double to) {
    return from + std::clamp(fraction, -50.0, 50.0) * (to - from);
  }
  [[nodiscard]] double across(double x) const {
    return x_.shows(x) ? along(x_.fraction(x), left_, right_) : left_;
  }
  [[nodiscard]] double down(double y) const {
    if (!y_.shows(y)) return bottom_;
    return has_rows_ ? along(y_.fraction(y), top_, bottom_) : along(y_.fraction(y), bottom_, top_);
  }

  void draw_axes() {
    for (const auto& [value, label] : x_.ticks()) {
      body_.add(R"(<path d="M{0:.1f},{1}V{2}" stroke="#e6e6e6"/>)"
                R"(<text x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
                across(value), top_, bottom_, bottom_ + line_height, escaped(label));
    }
    for (const auto& [value, label] : y_.ticks()) {
      body_.add(R"(<path d="M{1},{0:.1f}H{2}" stroke="#e6e6e6"/>)"
                R"(<text x="{3}" y="{0:.1f}" dy="4" text-anchor="end">{4}</text>)",
                down(value), left_, right_, left_ - 8, escaped(label));
    }
    body_.add(R"(<path d="M{},{}V{}H{}" fill="none" stroke="#555"/>)", left_, top_, bottom_,
              right_);
    body_.add(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (left_ + right_) / 2,
              bottom_ + 2.1 * line_height, escaped(chart_.x.label));
    body_.add(
        R"svg(<text transform="translate(16,{}) rotate(-90)" text-anchor="middle">{}</text>)svg",
        (top_ + bottom_) / 2, escaped(chart_.y.label));
  }

  [[nodiscard]] std::size_t count_coloured(std::size_t end) const {
    return std::count_if(chart_.series.begin(), chart_.series.begin() + end,
                         [](const Series& series) { return series.marks <= Marks::points; });
  }
  [[nodiscard]] std::size_t style_of(std::size_t k) const {
    return chart_.series[k].style.value_or(count_coloured(k));
  }
  [[nodiscard]] const char* colour_of(std::size_t k) const {
    return colours[style_of(k) % colours.size()];
  }

  void stroke(std::size_t k, std::string_view path) {
    const bool is_reference = chart_.series[k].marks == Marks::reference;
    body_.add(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}" )"
              R"(stroke-linejoin="round"/>)",
              path, is_reference ? "#666" : colour_of(k), is_reference ? 1.2 : 1.8,
              is_reference ? "4 4" : dashes[style_of(k) / colours.size() % dashes.size()]);
  }
  void mark(std::size_t k, double x, double y) {
    body_.add(R"(<path d="M{:.1f},{:.1f}{}" fill="{}"/>)", x, y,
              markers[style_of(k) % markers.size()], colour_of(k));
  }
  void shade(double x, double y, double width, double height) {
    body_.add(R"(<path d="M{:.1f},{}h{:.1f}v{}h{:.1f}z" fill="#000" opacity="0.1"/>)", x, y, width,
              height, -width);
  }

  void draw_series(std::size_t k) {
    std::vector<Point> points = chart_.series[k].points;
    if (chart_.series[k].marks == Marks::shading) {
      for (std::size_t p = 0; p + 1 < points.size(); p += 2)
        shade(across(points[p].x), top_, across(points[p + 1].x) - across(points[p].x),
              bottom_ - top_);
      return;
    }
    std::erase_if(points, [&](const Point& p) { return !x_.shows(p.x) || !y_.shows(p.y); });
    chart_.series[k].marks == Marks::points ? draw_points(k, points) : draw_line(k, points);
  }

  static bool has_interval(const Point& point) { return point.low <= point.high; }

  void draw_line(std::size_t k, std::span<const Point> points) {
    const auto path_of = [&](auto&& along_path, double Point::* y) {
      Markup path;
      for (const Point& p : along_path) path.add("{:.1f},{:.1f} ", across(p.x), down(p.*y));
      return path.text;
    };
    std::vector<Point> band;
    std::ranges::copy_if(points, std::back_inserter(band), has_interval);
    if (!band.empty() && !has_rows_) {
      const std::string upper = path_of(band, &Point::high);
      std::ranges::reverse(band);
      body_.add(R"(<path d="M{}{}z" fill="{}" opacity="0.16"/>)", upper, path_of(band, &Point::low),
                colour_of(k));
    }
    if (!points.empty()) stroke(k, "M" + path_of(points, &Point::y));
    if (chart_.series[k].marks == Marks::reference || points.size() > 4 * most_marked) return;
    for (std::size_t p = 0; p < points.size(); p += 1 + points.size() / most_marked * 4)
      mark(k, across(points[p].x), down(points[p].y));
  }

  // Series step aside from one another within a category.
  void draw_points(std::size_t k, std::span<const Point> points) {
    const auto count = static_cast<double>(count_coloured(chart_.series.size()));
    const double aside =
        (static_cast<double>(count_coloured(k)) - (count - 1) / 2) * std::min(0.7 / count, 0.2);
    for (const Point& p : points) {
      const double x = across(chart_.x.categories.empty() ? p.x : p.x + aside);
      const double y = down(has_rows_ ? p.y + aside : p.y);
      if (has_interval(p) && has_rows_) {
        stroke(k, fmt::format("M{:.1f},{:.1f}v6v-3H{:.1f}v-3v6", across(p.low), y - 3,
                              across(p.high)));
      } else if (has_interval(p)) {
        stroke(k, fmt::format("M{:.1f},{:.1f}h6h-3V{:.1f}h-3h6", x - 3, down(p.low), down(p.high)));
      }
      mark(k, x, y);
    }
  }

  // Returns where the picture ends.
  double draw_legend() {
    double x = width_;
    double y = bottom_ + 2.4 * line_height;
    for (std::size_t k = 0; k < chart_.series.size(); ++k) {
      const Series& series = chart_.series[k];
      if (series.name.empty()) continue;
      const double room = 42 + width_of(series.name);
      if (x + room > width_) {
        x = std::min(left_, 60.0);
        y += line_height;
      }
      if (series.marks == Marks::shading) {
        shade(x, y - 10, 24, 12);
      } else if (series.marks != Marks::points) {
        stroke(k, fmt::format("M{},{}h24", x, y - 4));
      }
      if (series.marks <= Marks::points) mark(k, x + 12, y - 4);
      body_.add(R"(<text x="{}" y="{}">{}</text>)", x + 30, y, escaped(series.name));
      x += room;
    }
    return std::ceil(y + 10);
  }

  const Chart& chart_;
  Scale x_;
  Scale y_;
  bool has_rows_ = !chart_.y.categories.empty();
  double width_ = chart_.wide ? 1040 : 510;
  double left_ = 48;
  double right_ = width_ - 20;
  double top_ = 38;
  double bottom_ = 290;
  Markup body_;
};

}  // namespace

std::string to_svg(const Chart& chart) { return Drawing(chart).finish(); }

}  // namespace sepset
