#include "report/scale.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace sepset {
namespace {

constexpr double slack = 1e-9;  // So that rounding loses no tick at the very end of an axis.

std::string power_of_ten(int exponent, int multiple) {
  if (exponent >= -3 && exponent <= 4)
    return fmt::format("{:g}", multiple * std::pow(10, exponent));
  constexpr std::array raised = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string label = multiple == 1 ? "10" : fmt::format("{}×10", multiple);
  if (exponent < 0) label += "⁻";
  for (const char digit : std::to_string(std::abs(exponent))) label += raised[digit - '0'];
  return label;
}

}  // namespace

Scale::Scale(const Axis& axis, std::span<const double> values, int wanted_ticks)
    : logarithmic_(axis.logarithmic && axis.categories.empty()) {
  if (!axis.categories.empty()) {
    for (const std::string& name : axis.categories)
      ticks_.push_back({static_cast<double>(ticks_.size()), name});
    low_ = -0.5;
    high_ = static_cast<double>(ticks_.size()) - 0.5;
    return;
  }
  std::vector<double> shown;
  for (const double value : values) {
    if (shows(value)) shown.push_back(transformed(value));
  }
  if (!shown.empty()) {
    const auto [least, most] = std::ranges::minmax(shown);
    const double size = std::max(std::abs(least), std::abs(most));
    const double margin = most - least > 1e-9 * size ? (most - least) / 25 : size / 10 + 0.1;
    low_ = least - margin;
    high_ = most + margin;
  }
  if (axis.min && shows(*axis.min)) low_ = transformed(*axis.min);
  if (axis.max && shows(*axis.max)) high_ = transformed(*axis.max);
  if (high_ <= low_) high_ = low_ + std::max(std::abs(low_), 1.0);
  logarithmic_ ? find_logarithmic_ticks(wanted_ticks)
               : find_linear_ticks(low_, high_, wanted_ticks);
}

bool Scale::shows(double value) const {
  return std::abs(value) < 1e300 && (!logarithmic_ || value > 0);
}

double Scale::transformed(double value) const { return logarithmic_ ? std::log10(value) : value; }

double Scale::fraction(double value) const { return (transformed(value) - low_) / (high_ - low_); }

// Steps of 1, 2 or 5 times a power of ten.
void Scale::find_linear_ticks(double low, double high, int wanted) {
  const double rough = (high - low) / wanted;
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough < 1.5 * unit   ? 1
                              : rough < 3.2 * unit ? 2
                              : rough < 7 * unit   ? 5
                                                   : 10);
  const double first = std::ceil(low / step - slack);
  for (int k = 0; k <= 3 * wanted && first + k <= high / step + slack; ++k) {
    const double value = (first + k) * step + 0.0;  // Adding 0 turns -0 into 0.
    ticks_.push_back({value, fmt::format("{:.8g}", value)});
  }
}

void Scale::find_logarithmic_ticks(int wanted) {
  if (high_ - low_ < 0.8) return find_linear_ticks(std::pow(10, low_), std::pow(10, high_), wanted);
  const int every = static_cast<int>(std::ceil((high_ - low_) / (wanted + 2)));
  for (int exponent = static_cast<int>(std::floor(low_)); exponent <= high_ + slack; ++exponent) {
    for (const int multiple : {1, 2, 5}) {
      const double value = multiple * std::pow(10, exponent);
      const bool is_wanted = multiple == 1 ? exponent % every == 0 : high_ - low_ < 2.2;
      if (!is_wanted || std::abs(fraction(value) - 0.5) > 0.5 + slack) continue;
      ticks_.push_back({value, power_of_ten(exponent, multiple)});
    }
  }
}

}  // namespace sepset
