#include "sepset/models/study/summary.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>
#include <numeric>

namespace sepset {
namespace {

std::vector<std::vector<const Record*>> grouped(const std::vector<Record>& rows,
                                                const std::vector<std::string>& keys) {
  std::map<std::vector<std::string>, std::size_t> numbers;
  std::vector<std::vector<const Record*>> groups;
  for (const Record& row : rows) {
    std::vector<std::string> values(keys.size());
    std::ranges::transform(keys, values.begin(), [&](const auto& key) { return row[key].text(); });
    const auto [found, is_new] = numbers.emplace(std::move(values), groups.size());
    (is_new ? groups.emplace_back() : groups[found->second]).push_back(&row);
  }
  return groups;
}

}  // namespace

void set_estimate(Record& record, const std::string& key, const Estimate& estimate) {
  record.set(key, estimate.value).set(key + "_low", estimate.low).set(key + "_high", estimate.high);
}

Estimate average_of(std::span<const double> values, Average average) {
  // An error of exactly 0 counts as one of rounding.
  constexpr double least = std::numeric_limits<double>::epsilon();
  const bool on_logs = average == Average::geometric;
  std::vector<double> terms;
  for (const double x : values) {
    if (std::isfinite(x)) terms.push_back(on_logs ? std::log(std::max(x, least)) : x);
  }
  const auto count = static_cast<double>(terms.size());
  const double mean =
      terms.empty() ? std::nan("") : std::reduce(terms.begin(), terms.end()) / count;
  double margin = std::nan("");
  if (terms.size() > 1) {
    double squares = 0;
    for (const double x : terms) squares += (x - mean) * (x - mean);
    margin = quantile(boost::math::students_t(count - 1), 0.975) *
             std::sqrt(squares / (count - 1) / count);
  }
  if (on_logs) return {std::exp(mean), std::exp(mean - margin), std::exp(mean + margin)};
  return {mean, mean - margin, mean + margin};
}

std::vector<Record> summarise(const std::vector<Record>& rows,
                              const std::vector<std::string>& groups,
                              const std::vector<std::string>& measures, Average average) {
  std::vector<Record> summaries;
  for (const std::vector<const Record*>& group : grouped(rows, groups)) {
    Record& summary = summaries.emplace_back();
    for (const std::string& key : groups) summary.set(key, (*group[0])[key]);
    summary.set("runs", group.size());
    std::vector<double> values(group.size());
    for (const std::string& key : measures) {
      std::ranges::transform(group, values.begin(),
                             [&](auto* row) { return (*row)[key].number(); });
      set_estimate(summary, key, average_of(values, average));
    }
  }
  return summaries;
}

void limit_intervals(std::vector<Record>& means, const std::string& key, double highest) {
  for (Record& mean : means) {
    if (mean[key + "_low"].number() < 0) mean.set(key + "_low", 0.0);
    if (mean[key + "_high"].number() > highest) mean.set(key + "_high", highest);
  }
}

std::vector<Record> rows_with(const std::vector<Record>& rows, const Record& values) {
  std::vector<Record> found;
  std::ranges::copy_if(rows, std::back_inserter(found), [&](const Record& row) {
    return std::ranges::all_of(
        values, [&](const Record::Field& field) { return row[field.first] == field.second; });
  });
  return found;
}

std::vector<Series> series_of(const std::vector<Record>& rows, const std::string& name,
                              const std::string& x, const std::string& y, double scale) {
  std::vector<Series> all;
  for (const std::vector<const Record*>& group : grouped(rows, {name})) {
    Series& series = all.emplace_back(Series{(*group[0])[name].text()});
    for (const Record* row : group) {
      const auto scaled = [&](const std::string& key) { return scale * (*row)[key].number(); };
      series.points.push_back(
          {(*row)[x].number(), scaled(y), scaled(y + "_low"), scaled(y + "_high")});
    }
  }
  return all;
}

void compare_along_x(Chart& chart, const std::vector<Record>& rows, const std::string& name,
                     const std::string& x, double scale) {
  Series& marks = chart.series.emplace_back(Series{.marks = Marks::points});
  for (const Series& row : series_of(rows, name, "", x, scale)) {
    const Point& value = row.points[0];
    marks.points.push_back(
        {value.y, static_cast<double>(chart.y.categories.size()), value.low, value.high});
    chart.y.categories.push_back(row.name);
  }
}

}  // namespace sepset
