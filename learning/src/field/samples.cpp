#include "sepset/learning/field/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "field/kernels.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

constexpr std::size_t max_rows = std::size_t{1} << 27;  // Keys then fit in 32 bits.

// A number for each row, equal for rows that agree in the columns added so far. It is the states in
// mixed radix, renumbered whenever the range would outgrow a table about as long as the rows.
class RowKeys {
 public:
  explicit RowKeys(std::vector<std::uint32_t>& keys)
      : keys_(keys), widest_(std::max<std::size_t>(2 * keys.size(), 4096)) {}

  void add(const Samples::Column& column) {
    Samples::Cell largest = 0;
    for (const Samples::Cell cell : column.cells) largest = std::max(largest, cell);
    const auto top = static_cast<Samples::Cell>(std::min<std::size_t>(largest, column.num_states));
    // Four bits at a time, so that many states cannot blow the range up.
    for (int shift = 0; (top >> shift) > 0; shift += 4) {
      const std::uint32_t radix = std::min(16, (top >> shift) + 1);
      if (range_ * radix > widest_) renumber();
      append_digits(column.cells, {radix, top, shift}, keys_.data());
      range_ *= radix;
    }
  }

  // Numbers the keys from 0, in order of appearance. Returns the first row that has each.
  std::vector<std::uint32_t> renumber() {
    constexpr std::uint32_t unseen = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> numbers(range_, unseen);
    std::vector<std::uint32_t> first_rows;
    for (std::uint32_t row = 0; std::uint32_t& key : keys_) {
      if (numbers[key] == unseen) [[unlikely]] {
        numbers[key] = static_cast<std::uint32_t>(first_rows.size());
        first_rows.push_back(+row);
      }
      key = numbers[key];
      ++row;
    }
    range_ = first_rows.size();
    return first_rows;
  }

 private:
  std::vector<std::uint32_t>& keys_;
  std::size_t widest_;
  std::size_t range_ = 1;
};

template <class T>
std::vector<T> gathered(const std::vector<T>& items, std::span<const std::uint32_t> rows) {
  std::vector<T> chosen(rows.size());
  std::ranges::transform(rows, chosen.begin(), [&](std::uint32_t row) { return items[row]; });
  return chosen;
}

}  // namespace

double Samples::total_weight() const { return std::reduce(weights.begin(), weights.end()); }

std::vector<std::uint8_t> Samples::gaps() const {
  std::vector<std::uint8_t> has_gap(num_rows());
  for (const Column& column : columns) {
    for (std::uint8_t* flag = has_gap.data(); const Cell cell : column.cells)
      *flag++ |= cell == missing ? 1 : 0;
  }
  return has_gap;
}

void Samples::check() const {
  if (num_rows() > max_rows)
    throw Error(fmt::format("there are {} samples; the limit is {}.", num_rows(), max_rows));
  const double total = total_weight();
  if (std::isnan(total) || total <= 0 || total >= 1e18 || std::ranges::min(weights) < 0)
    throw Error("samples need weights of 0 or more, whose sum is above 0 and below 1e18.");
  for (std::size_t v = 0; v < columns.size(); ++v) {
    const auto& [num_states, cells] = columns[v];
    if (cells.size() != num_rows()) {
      throw Error(fmt::format("column {} has {} cells, but there are {} weights.", v, cells.size(),
                              num_rows()));
    }
    Cell end = 0;  // Adding 1 wraps `missing` round to 0.
    for (const Cell cell : cells) end = std::max(end, static_cast<Cell>(cell + 1));
    if (num_states == 0 || num_states > missing)
      throw Error(fmt::format("column {} has {} states, not 1 to {}.", v, num_states, missing));
    if (end > num_states)
      throw Error(fmt::format("column {} has {} states, but holds {}.", v, num_states, end - 1));
  }
}

void Samples::check(const FactorGraph& graph) const {
  check();
  if (num_variables() != graph.num_variables()) {
    throw Error(fmt::format("the samples have {} variables, but the graph has {}.", num_variables(),
                            graph.num_variables()));
  }
  for (Variable v = 0; v < num_variables(); ++v) {
    if (columns[v].num_states == graph.num_states(v)) continue;
    throw Error(fmt::format("variable {} has {} states in the samples, but {} in the graph.", v,
                            columns[v].num_states, graph.num_states(v)));
  }
}

Samples samples_of(const FactorGraph& graph, std::span<const Assignment> rows) {
  Samples samples{.weights = std::vector<double>(rows.size(), 1)};
  for (Variable v = 0; v < graph.num_variables(); ++v)
    samples.columns.push_back({graph.num_states(v), std::vector<Samples::Cell>(rows.size())});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (Variable v = 0; v < graph.num_variables(); ++v) {
      if (rows[row].size() != graph.num_variables() || rows[row][v] >= graph.num_states(v))
        throw Error(fmt::format("sample {} is not an assignment of the graph's variables.", row));
      samples.columns[v].cells[row] = static_cast<Samples::Cell>(rows[row][v]);
    }
  }
  return samples;
}

Samples tally(const Samples& samples, std::span<const Variable> variables,
              std::vector<std::uint32_t>* row_of) {
  std::vector<std::uint32_t> own;
  std::vector<std::uint32_t>& numbers = row_of != nullptr ? *row_of : own;
  numbers.assign(samples.num_rows(), 0);
  RowKeys keys(numbers);
  for (const Variable v : variables) keys.add(samples.columns[v]);
  const std::vector<std::uint32_t> first_rows = keys.renumber();

  Samples distinct{.weights = std::vector<double>(first_rows.size())};
  for (std::size_t row = 0; row < numbers.size(); ++row)
    distinct.weights[numbers[row]] += samples.weights[row];
  for (const Variable v : variables) {
    const auto& [num_states, cells] = samples.columns[v];
    distinct.columns.push_back({num_states, gathered(cells, first_rows)});
  }
  return distinct;
}

Samples complete_rows(Samples samples) {
  const std::vector<std::uint8_t> has_gap = samples.gaps();
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < samples.num_rows(); ++row) {
    if (has_gap[row] == 0 && samples.weights[row] > 0) kept.push_back(row);
  }
  if (kept.size() == samples.num_rows()) return samples;
  for (Samples::Column& column : samples.columns) column.cells = gathered(column.cells, kept);
  samples.weights = gathered(samples.weights, kept);
  return samples;
}

}  // namespace sepset
