#include "sepset/learning/hmm/observations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {

std::size_t HmmObservations::num_observed() const {
  if (values.empty()) return symbols.size() - std::ranges::count(symbols, missing_symbol);
  std::size_t count = 0;
  for (std::size_t at = 0; at < values.size(); at += dimensions) {
    const auto is_missing = [](double value) { return std::isnan(value); };
    count += std::ranges::all_of(values.subspan(at, dimensions), is_missing) ? 0 : 1;
  }
  return count;
}

std::string HmmObservations::describe(std::size_t sequence) const {
  if (names.empty() || names[sequence].empty()) return fmt::format("sequence {}", sequence + 1);
  return fmt::format("sequence {} ({})", sequence + 1, in_quotes(names[sequence]));
}

void HmmObservations::check_shape() const {
  if (starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts)) {
    throw Error("the starts of the sequences must rise from 0.");
  }
  if (!symbols.empty() && (dimensions != 1 || !values.empty())) {
    throw Error(fmt::format("symbols come in one column and without numbers, not in {} with {}.",
                            dimensions, values.size()));
  }
  if (dimensions == 0 || values.size() % dimensions != 0) {
    throw Error(fmt::format("{} numbers do not make rows of {}.", values.size(), dimensions));
  }
  const auto require = [&](std::size_t count, std::string_view what) {
    if (count == size()) return;
    throw Error(fmt::format("the lengths of the sequences add up to {}, but there are {} {}.",
                            size(), count, what));
  };
  require(symbols.size() + values.size() / dimensions, "observations");
  if (!known_states.empty()) require(known_states.size(), "known or unknown states");
  if (!names.empty() && names.size() != num_sequences()) {
    throw Error(fmt::format("there are {} names for {} sequences.", names.size(), num_sequences()));
  }
}

std::vector<std::size_t> starts_of(std::span<const std::size_t> lengths) {
  std::vector<std::size_t> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  return starts;
}

}  // namespace sepset
