#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace sepset {

struct Axis {
  std::string label;  // With the unit.
  bool logarithmic = false;
  // By default the data set the range. What lies outside a given one is cut off.
  std::optional<double> min;
  std::optional<double> max;
  // If there are any, the values along this axis are indices into them.
  std::vector<std::string> categories;
};

// A point that the axes cannot show, such as NaN, or 0 on a logarithmic one, is left out.
struct Point {
  double x = 0;
  double y = 0;
  // An interval of y; or of x, if the y axis has categories.
  double low = std::numeric_limits<double>::quiet_NaN();
  double high = std::numeric_limits<double>::quiet_NaN();
};

enum class Marks {
  line,       // Intervals are a band. A short line has markers too.
  points,     // Intervals are whiskers.
  reference,  // A grey dashed line, such as the best that is possible.
  shading,    // Grey stripes, each from a point's x to the next point's: the first and second, etc.
};

struct Series {
  std::string name;  // For the legend, unless it is empty.
  std::vector<Point> points;
  Marks marks = Marks::line;
  // Picks the colour, marker and dashes; by default, in order. Set it to keep a model's look from
  // chart to chart.
  std::optional<std::size_t> style;
};

struct Chart {
  std::string title;
  std::string caption;  // Below it on a page. Say what the intervals are.
  Axis x;
  Axis y;
  std::vector<Series> series;
  bool wide = false;  // A page has two charts side by side, or one that is wide.
};

// A complete SVG document. The colours are those of Okabe and Ito, which the colour-blind can tell
// apart, and each has its own marker.
[[nodiscard]] std::string to_svg(const Chart& chart);

}  // namespace sepset
