#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/models/study/report.hpp"

namespace sepset {
namespace {

std::string three_digits(double x) {
  const double size = std::abs(x);
  if (size == 0) return "0";
  if (size < 1e-3 || size >= 1e9) return fmt::format("{:.2e}", x);
  return fmt::format("{:.{}f}", x, std::max(2 - static_cast<int>(std::floor(std::log10(size))), 0));
}

// In the largest of the units, each a thousand times the last, of which there is at least one.
std::string in_units(double x, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; x >= 999.5 && unit + 1 != units.end(); ++unit) x /= 1000;
  return fmt::format("{} {}", three_digits(x), *unit);
}

std::string styled(const Value& value, NumberStyle style) {
  if (value.is_missing() || value.is_text()) return value.text();
  const double x = value.number();
  if (std::holds_alternative<bool>(value.held())) return x != 0 ? "yes" : "no";
  if (!std::isfinite(x)) return std::isnan(x) ? "" : value.text();
  switch (style) {
    case NumberStyle::fixed:
      return fmt::format("{:.3f}", x);
    case NumberStyle::percent:
      return fmt::format("{:.2f}", 100 * x);
    case NumberStyle::seconds:
      return in_units(1e6 * x, {"µs", "ms", "s"});
    case NumberStyle::bytes:
      return in_units(x / 1000, {"kB", "MB", "GB"});
    case NumberStyle::p_value:
      return x < 0.001 ? "< 0.001" : fmt::format("{:.3f}", x);
    case NumberStyle::plain:
      break;
  }
  // A setting such as 0.5 is shown as it was given.
  const std::string rounded = three_digits(x);
  const bool is_whole = std::holds_alternative<std::int64_t>(value.held());
  return is_whole || value.text().size() <= rounded.size() ? value.text() : rounded;
}

}  // namespace

std::string ResultTable::Column::value(const Record& row) const { return styled(row[key], style); }

std::string ResultTable::Column::interval(const Record& row) const {
  const std::string low = styled(row[key + "_low"], style);
  const std::string high = styled(row[key + "_high"], style);
  return low.empty() || high.empty() ? "" : fmt::format("[{}, {}]", low, high);
}

bool ResultTable::is_text(const Column& column) const {
  return std::ranges::any_of(rows, [&](const Record& row) { return row[column.key].is_text(); });
}

}  // namespace sepset
