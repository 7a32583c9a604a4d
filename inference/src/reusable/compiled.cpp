#include "reusable/compiled.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "local/forests.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset::reusable {
namespace {

constexpr std::size_t most_numbers = std::numeric_limits<std::int32_t>::max();

void check_variables(const GraphShape& shape) {
  if (shape.stride == 0 || shape.stride != padded(shape.stride)) {
    throw Error(fmt::format("the stride is {}, but must be a padded size, such as {}.",
                            shape.stride, padded(std::max<std::size_t>(shape.stride, 1))));
  }
  for (Variable v = 0; v < shape.num_states.size(); ++v) {
    if (shape.num_states[v] >= 1 && shape.num_states[v] <= shape.stride) continue;
    throw Error(fmt::format("variable {} has {} states, but must have from 1 to the stride, {}.", v,
                            shape.num_states[v], shape.stride));
  }
}

void check_factor(const GraphShape& shape, std::size_t f) {
  const std::span<const Variable> scope = shape.scopes[f];
  if (scope.empty()) throw Error(fmt::format("factor {} has no variables.", f));
  double entries = 1;
  for (const Variable v : scope) {
    if (v >= shape.num_states.size()) {
      throw Error(fmt::format("factor {} names variable {}, but there are only {} variables.", f, v,
                              shape.num_states.size()));
    }
    if (std::ranges::count(scope, v) > 1) {
      throw Error(fmt::format("factor {} names variable {} twice.", f, v));
    }
    entries *= shape.num_states[v];
  }
  if (entries > most_numbers) {
    throw Error(
        fmt::format("factor {} has {:.3g} entries; the limit is {}.", f, entries, most_numbers));
  }
  const std::size_t rows_end = shape.num_states.size() * shape.stride;
  if (shape.offsets[f] % shape.stride != 0 || shape.offsets[f] < rows_end) {
    throw Error(fmt::format(
        "factor {} has its table at {}, but must have it at a multiple of {} from {} on.", f,
        shape.offsets[f], shape.stride, rows_end));
  }
}

}  // namespace

Compiled::Compiled(const GraphShape& shape)
    : stride(shape.stride),
      num_potentials(shape.num_states.size() * shape.stride),
      num_states(shape.num_states),
      factors_(shape.scopes.size() + 1),
      scopes_(shape.scopes.values().begin(), shape.scopes.values().end()) {
  check_variables(shape);
  if (shape.offsets.size() != num_factors()) {
    throw Error(
        fmt::format("there are {} scopes but {} offsets.", num_factors(), shape.offsets.size()));
  }
  if (scopes_.size() > most_numbers) {
    throw Error(fmt::format("the scopes hold {} variables in all; the limit is {}.", scopes_.size(),
                            most_numbers));
  }
  local::Forest forest(num_states.size());
  bool is_pairwise = true;
  for (std::size_t f = 0; f < num_factors(); ++f) {
    check_factor(shape, f);
    factors_[f + 1].scope = static_cast<std::uint32_t>(shape.scopes.start(f + 1));
    is_forest = is_forest && forest.try_add(scope(f));
    is_pairwise = is_pairwise && scope(f).size() <= 2;
  }
  find_tables(shape);
  if (is_pairwise) pairs = pairwise::make_plan(shape, is_forest);
}

void Compiled::check_length(std::size_t length) const {
  if (length >= num_potentials) return;
  throw Error(
      fmt::format("there are {} potentials, but the graph needs {}.", length, num_potentials));
}

void Compiled::find_tables(const GraphShape& shape) {
  std::vector<std::uint32_t> order(num_factors());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t f) { return shape.offsets[f]; });
  const auto states_of = [&](Variable v) { return num_states[v]; };
  std::uint32_t owner = 0;
  for (const std::uint32_t f : order) {
    if (shape.offsets[f] >= num_potentials) {
      Table table{.offset = shape.offsets[f], .rows = 1, .columns = states_of(scope(f).back())};
      for (const Variable v : scope(f).first(scope(f).size() - 1)) table.rows *= states_of(v);
      tables.push_back(table);
      num_potentials = table.offset + table.rows * stride;
      owner = f;
    } else if (shape.offsets[f] != tables.back().offset ||
               !std::ranges::equal(scope(f), scope(owner), {}, states_of, states_of)) {
      throw Error(fmt::format(
          "the tables of factors {} and {} overlap, but differ in their offset or their shape.",
          owner, f));
    }
    factors_[f].table = static_cast<std::uint32_t>(tables.size() - 1);
  }
}

}  // namespace sepset::reusable
