#include "sepset/models/study/summary.hpp"

#include <cmath>

#include "support/catch.hpp"

namespace sepset {
namespace {

TEST_CASE("Averages have Student's intervals", "[report]") {
  // The 97.5 % point with two degrees of freedom is 4.302653.
  const Estimate mean = average_of(std::vector{1.0, std::nan(""), 2.0, 3.0});
  CHECK(mean.value == 2);
  CHECK(std::abs(mean.high - 2 - 4.302653 / std::sqrt(3)) < 1e-6);
  CHECK(std::abs(average_of(std::vector{1.0, 100.0}, Average::geometric).value - 10) < 1e-12);
  CHECK(std::isnan(average_of(std::vector{1.0}).low));
}

TEST_CASE("Runs are grouped into lines", "[report]") {
  const std::vector<Record> runs = {{{"model", "b"}, {"size", 1}, {"error", 0.25}},
                                    {{"model", "a"}, {"size", 1}, {"error", 0.5}},
                                    {{"model", "b"}, {"size", 2}, {"error", 1.0}},
                                    {{"model", "b"}, {"size", 1}, {"error", 0.75}}};
  const std::vector<Record> means = summarise(runs, {"model", "size"}, {"error"});
  CHECK(rows_with(means, {{"size", 1}, {"runs", 2}}).size() == 1);
  const std::vector<Series> lines = series_of(means, "model", "size", "error", 100);
  REQUIRE(lines.size() == 2);
  CHECK(lines[0].name == "b");
  REQUIRE(lines[0].points.size() == 2);
  CHECK(lines[0].points[0].y == 50);
  CHECK(lines[0].points[0].low < 25);
  CHECK(lines[0].points[1].x == 2);
}

}  // namespace
}  // namespace sepset
