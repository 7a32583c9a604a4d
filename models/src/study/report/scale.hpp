#pragma once

#include <span>
#include <string>
#include <vector>

#include "sepset/models/study/chart.hpp"

namespace sepset {

// The range of an axis, and round numbers along it.
class Scale {
 public:
  struct Tick {
    double value;
    std::string label;
  };

  Scale(const Axis& axis, std::span<const double> values, int wanted_ticks);

  [[nodiscard]] bool shows(double value) const;
  // 0 at the axis's low end, and 1 at its high end.
  [[nodiscard]] double fraction(double value) const;
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  [[nodiscard]] double transformed(double value) const;
  void find_linear_ticks(double low, double high, int wanted);
  void find_logarithmic_ticks(int wanted);

  bool logarithmic_;
  double low_ = 0;  // Both are transformed().
  double high_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace sepset
