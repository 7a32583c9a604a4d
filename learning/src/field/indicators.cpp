#include "field/indicators.hpp"

#include <algorithm>
#include <numeric>

#include "field/kernels.hpp"

namespace sepset {
namespace {

// Beyond these sizes, one scan of the cells is quicker than a pass for each state or pair of them.
constexpr std::size_t most_packed_states = 20;
constexpr std::size_t most_weighted_states = 5;

// One bit from each of eight bytes that are 0 or 1.
std::uint32_t gather_bits(const std::uint8_t* flags) {
  std::uint64_t bytes = 0;
  for (std::size_t k = 0; k < 8; ++k) bytes |= std::uint64_t{flags[k]} << (8 * k);
  return static_cast<std::uint32_t>((bytes * 0x0102040810204080) >> 56);
}

}  // namespace

Indicators::Indicators(const Samples& samples, const ThreadPool& pool)
    : samples_(&samples),
      length_((samples.num_rows() + bit_block - 1) / bit_block * bit_block),
      is_weighted_(std::ranges::any_of(samples.weights, [](double weight) { return weight != 1; })),
      columns_(samples.num_variables()) {
  pool.for_each(columns_.size(), [&](std::size_t v) { columns_[v] = pack(samples.columns[v]); });
}

Indicators::Column Indicators::pack(const Samples::Column& source) const {
  const std::size_t states = source.num_states;
  const std::span<const Samples::Cell> cells = source.cells;
  Column column{std::vector<double>(states), states <= most_packed_states};
  if (is_weighted_ || !column.is_packed) {
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (cells[row] != Samples::missing) column.counts[cells[row]] += samples_->weights[row];
    }
  }
  if (!column.is_packed) return column;

  column.first_state = std::ranges::count(cells, Samples::missing) == 0 ? 1 : 0;
  column.bits.assign((states - column.first_state) * length_ / 32, 0);
  std::vector<std::uint8_t> flags(length_);
  for (std::size_t state = column.first_state; state < states; ++state) {
    std::ranges::transform(cells, flags.begin(),
                           [wanted = static_cast<Samples::Cell>(state)](Samples::Cell cell) {
                             return cell == wanted;
                           });
    std::uint32_t* const words = &column.bits[(state - column.first_state) * length_ / 32];
    for (std::size_t at = 0; at < length_; at += 8)
      words[at / 32] |= gather_bits(&flags[at]) << (at % 32);
    if (!is_weighted_) column.counts[state] = count_common(words, words, length_);
  }
  if (column.first_state == 1 && !is_weighted_)
    column.counts[0] = cells.size() - std::reduce(column.counts.begin(), column.counts.end());
  return column;
}

const std::uint32_t* Indicators::bits(Variable v, std::size_t state) const {
  return &columns_[v].bits[(state - columns_[v].first_state) * length_ / 32];
}

std::vector<double> Indicators::sums(std::span<const Variable> variables,
                                     std::span<const float> values) const {
  const Buffer<std::uint32_t> every_row(length_ / 32, ~0U);
  std::vector<const std::uint32_t*> rows = {every_row.data()};
  std::size_t size = 0;
  for (const Variable v : variables) {
    const Column& column = columns_[v];
    size += column.counts.size();
    for (std::size_t s = column.first_state; s < column.counts.size() && column.is_packed; ++s)
      rows.push_back(bits(v, s));
  }
  std::vector<double> selected(rows.size());
  sum_selected(rows, values, selected.data());

  std::vector<double> all(size);
  double* out = all.data();
  const double* next = selected.data() + 1;
  for (const Variable v : variables) {
    const Column& column = columns_[v];
    const std::size_t states = column.counts.size();
    if (column.is_packed) {
      std::copy_n(next, states - column.first_state, out + column.first_state);
      next += states - column.first_state;
      if (column.first_state == 1) out[0] = selected[0] - std::reduce(out, out + states);
    } else {
      for (const float* value = values.data(); const auto cell : samples_->columns[v].cells) {
        if (cell != Samples::missing) out[cell] += *value;
        ++value;
      }
    }
    out += states;
  }
  return all;
}

// Where a variable has no missing cell, its state 0 follows from the other's counts.
void Indicators::count_bits(Variable v, Variable other, std::span<double> table) const {
  const Column& across = columns_[v];
  const Column& down = columns_[other];
  const std::size_t width = across.counts.size();
  for (std::size_t t = down.first_state; t < down.counts.size(); ++t) {
    const std::span<double> row = table.subspan(t * width, width);
    for (std::size_t s = across.first_state; s < width; ++s)
      row[s] = static_cast<double>(count_common(bits(v, s), bits(other, t), length_));
    if (across.first_state == 1) row[0] = down.counts[t] - std::reduce(row.begin(), row.end());
  }
  for (std::size_t s = 0; s < width && down.first_state == 1; ++s) {
    table[s] = across.counts[s];
    for (std::size_t t = 1; t < down.counts.size(); ++t) table[s] -= table[t * width + s];
  }
}

void Indicators::count_cells(Variable v, Variable other, std::span<double> table) const {
  const auto& [width, across] = samples_->columns[v];
  const std::vector<Samples::Cell>& down = samples_->columns[other].cells;
  for (std::size_t row = 0; row < across.size(); ++row) {
    if (across[row] != Samples::missing && down[row] != Samples::missing)
      table[down[row] * width + across[row]] += samples_->weights[row];
  }
}

void Indicators::count_by_sums(Variable v, std::span<const Variable> others,
                               std::span<double> tables) const {
  const auto& [width, cells] = samples_->columns[v];
  Buffer<float> weights(length_, 0);
  for (std::size_t s = 0; s < width; ++s) {
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const auto weight = static_cast<float>(samples_->weights[row]);
      weights[row] = cells[row] == s ? weight : 0;
    }
    for (std::size_t t = 0; const double sum : sums(others, weights))
      tables[t++ * width + s] = std::max(sum, 0.0);
  }
}

std::vector<double> Indicators::pair_counts(Variable v, std::span<const Variable> others) const {
  const std::size_t width = counts(v).size();
  std::size_t size = 0;
  for (const Variable other : others) size += counts(other).size() * width;
  std::vector<double> tables(size);
  if (is_weighted_ && width <= most_weighted_states) {
    count_by_sums(v, others, tables);
    return tables;
  }
  std::span<double> rest = tables;
  for (const Variable other : others) {
    const bool by_bits = !is_weighted_ && columns_[v].is_packed && columns_[other].is_packed;
    by_bits ? count_bits(v, other, rest) : count_cells(v, other, rest);
    rest = rest.subspan(counts(other).size() * width);
  }
  return tables;
}

void Indicators::for_each_pair(
    Variable v, std::span<const Variable> others,
    const std::function<void(Variable, std::span<const double>)>& visit) const {
  const std::size_t width = counts(v).size();
  const std::size_t batch = std::max<std::size_t>(1, 16384 / (width * width));  // Bounds memory.
  for (std::size_t first = 0; first < others.size(); first += batch) {
    const auto some = others.subspan(first, std::min(batch, others.size() - first));
    const std::vector<double> tables = pair_counts(v, some);
    for (std::size_t at = 0; const Variable other : some) {
      visit(other, {&tables[at], width * counts(other).size()});
      at += width * counts(other).size();
    }
  }
}

}  // namespace sepset
