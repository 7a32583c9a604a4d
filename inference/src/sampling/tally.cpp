#include "sampling/tally.hpp"

#include <algorithm>
#include <cmath>

namespace sepset::sampling {

Tally::Tally(std::size_t num_entries) : batch_(num_entries, 0.0), entries_(num_entries) {}

void Tally::end_batch(std::size_t length) {
  if (length == 0) return;
  const double scale = 1 / static_cast<double>(length);
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    entries_[k].half += batch_[k];
    entries_[k].batch_squares += batch_[k] * batch_[k] * scale;
    batch_[k] = 0;
  }
  half_length_ += length;
  ++batches_;
}

void Tally::end_half() {
  if (half_length_ == 0) return;
  const double scale = 1 / static_cast<double>(half_length_);
  for (Entry& entry : entries_) {
    entry.sum += entry.half;
    entry.half_squares += entry.half * entry.half * scale;
    entry.half = 0;
  }
  draws_ += half_length_;
  half_length_ = 0;
  ++halves_;
}

void Tally::add(const Tally& other) {
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    entries_[k].sum += other.entries_[k].sum;
    entries_[k].batch_squares += other.entries_[k].batch_squares;
    entries_[k].half_squares += other.entries_[k].half_squares;
  }
  draws_ += other.draws_;
  batches_ += other.batches_;
  halves_ += other.halves_;
}

void Tally::summarise(const FactorGraph& graph, GibbsResult& result) const {
  constexpr double rounding = 1e-6;  // Of a probability that was summed in float.
  const auto draws = static_cast<double>(draws_);
  // What happens less than once in all the draws may have been missed.
  const double unseen = std::max(1 / draws, rounding);
  const auto degrees_of_freedom = [](std::size_t groups) {
    return static_cast<double>(std::max<std::size_t>(groups, 2) - 1);
  };
  result.variables = variable_rows(graph);
  result.standard_errors = result.variables;
  result.effective_samples = draws;
  double worst_ratio = 0;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    const auto row = std::span(entries_).subspan(result.variables.start(v), graph.num_states(v));
    double total = 0;
    for (const Entry& entry : row) total += entry.sum;
    for (std::size_t s = 0; s < row.size(); ++s) {
      const double p = result.variables[v][s] = row[s].sum / total;
      if (row.size() == 1) continue;
      const auto variance_of_means = [&, mean = row[s].sum / draws](double squares) {
        return std::max(0.0, squares / draws - mean * mean);
      };
      const double variance = p * (1 - p) + rounding;
      const double error = variance_of_means(row[s].batch_squares) / degrees_of_freedom(batches_);
      result.standard_errors[v][s] = std::min(0.5, std::sqrt(error + unseen * unseen));
      result.standard_error = std::max(result.standard_error, result.standard_errors[v][s]);
      if (error > 0)
        result.effective_samples = std::min(result.effective_samples, variance / error);

      // R-hat^2 = 1 + (the variance between halves) / (the variance within them).
      const double between = variance_of_means(row[s].half_squares);
      worst_ratio = std::max(worst_ratio, between / std::max(variance - between, rounding));
    }
  }
  result.r_hat =
      std::sqrt(1 + worst_ratio * static_cast<double>(halves_) / degrees_of_freedom(halves_));
}

}  // namespace sepset::sampling
