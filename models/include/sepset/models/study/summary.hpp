#pragma once

#include <span>

#include "sepset/models/study/chart.hpp"
#include "sepset/models/study/record.hpp"

// From a row for each run to tables and charts.
namespace sepset {

// With a 95 % confidence interval. What cannot be estimated is NaN.
struct Estimate {
  double value;
  double low;
  double high;
};

// Sets KEY, KEY_low and KEY_high.
void set_estimate(Record& record, const std::string& key, const Estimate& estimate);

enum class Average {
  mean,       // Student's interval.
  geometric,  // The same on logs, for errors and times that span decades.
};

// Values that are not finite are left out.
[[nodiscard]] Estimate average_of(std::span<const double> values, Average average = Average::mean);

// A row for each distinct combination of the `groups`, in order of first appearance. It has those,
// the number of `runs`, and an estimate of each of the `measures`.
[[nodiscard]] std::vector<Record> summarise(const std::vector<Record>& rows,
                                            const std::vector<std::string>& groups,
                                            const std::vector<std::string>& measures,
                                            Average average = Average::mean);

// Cuts the intervals of a measure to what it can be: from 0 to `highest`.
void limit_intervals(std::vector<Record>& means, const std::string& key, double highest);

// The rows that have all these values.
[[nodiscard]] std::vector<Record> rows_with(const std::vector<Record>& rows, const Record& values);

// A line for each value of `name`, with the intervals of `y` if the rows have them. All of y is
// multiplied by `scale`.
[[nodiscard]] std::vector<Series> series_of(const std::vector<Record>& rows,
                                            const std::string& name, const std::string& x,
                                            const std::string& y, double scale = 1);

// Gives the chart a line of its own for each row, with that row's `x` and its interval on it.
void compare_along_x(Chart& chart, const std::vector<Record>& rows, const std::string& name,
                     const std::string& x, double scale = 1);

}  // namespace sepset
