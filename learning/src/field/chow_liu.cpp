#include <algorithm>
#include <cmath>
#include <numeric>

#include "field/indicators.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/field/structure.hpp"

namespace sepset {
namespace {

constexpr double no_information = 1e-12;  // Nats. Less is rounding.

// Sum p(t, s) log [p(t, s) / (p(t) p(s))], from a table of counts with rows of `width`.
double mutual_information(std::span<const double> table, std::size_t width,
                          std::vector<double>& column_sums) {
  column_sums.assign(width, 0);
  for (std::size_t at = 0; at < table.size(); at += width) {
    for (std::size_t s = 0; s < width; ++s) column_sums[s] += table[at + s];
  }
  const double total = std::reduce(column_sums.begin(), column_sums.end());
  double information = 0;
  for (std::size_t at = 0; at < table.size(); at += width) {
    const std::span<const double> row = table.subspan(at, width);
    const double row_sum = std::reduce(row.begin(), row.end());
    for (std::size_t s = 0; s < width; ++s) {
      if (row[s] > 0) information += row[s] * std::log(row[s] * total / (row_sum * column_sums[s]));
    }
  }
  return total > 0 ? information / total : 0;
}

// A variable's best edge to the tree so far.
struct Link {
  double information = 0;
  Variable to = 0;
};

void offer_links(const Indicators& indicators, Variable joined, std::span<const Variable> outside,
                 std::span<Link> links) {
  const std::size_t width = indicators.counts(joined).size();
  std::vector<double> column_sums;
  indicators.for_each_pair(joined, outside, [&](Variable v, std::span<const double> table) {
    const double information = mutual_information(table, width, column_sums);
    if (information > links[v].information) links[v] = {information, joined};
  });
}

}  // namespace

// Prim's algorithm looks at each pair once, so no matrix of them is kept.
Topology chow_liu(const Samples& samples, const StructureRun& run) {
  samples.check();
  const ThreadPool pool(run.threads);
  const Indicators indicators(samples, pool);
  Topology tree{samples.num_variables()};
  std::vector<Variable> outside(tree.num_variables);
  std::iota(outside.begin(), outside.end(), 0);
  std::vector<Link> links(tree.num_variables);
  while (!outside.empty()) {
    throw_if_cancelled(run.stop);
    const auto best =
        std::ranges::max_element(outside, {}, [&](Variable v) { return links[v].information; });
    const Variable joined = *best;
    outside.erase(best);
    const auto [information, to] = links[joined];
    if (information > no_information)
      tree.edges.push_back({std::min(joined, to), std::max(joined, to)});
    pool.for_ranges(outside.size(), [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
      offer_links(indicators, joined, std::span(outside).subspan(begin, end - begin), links);
    });
    const double left = static_cast<double>(outside.size()) / static_cast<double>(links.size());
    if (run.on_progress) run.on_progress(1 - left * left);
  }
  std::ranges::sort(tree.edges);
  return tree;
}

}  // namespace sepset
