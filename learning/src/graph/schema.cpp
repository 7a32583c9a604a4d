#include "sepset/learning/graph/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

bool only_rewards_agreement(Tying tying) {
  return tying == Tying::diagonal || tying == Tying::potts;
}

void check_group(const GraphSchema& schema, const FactorGroup& group) {
  constexpr double most_entries = 1e7;
  constexpr std::size_t most_features = 4'000'000'000;
  const auto fault = [&](std::string_view cause) {
    return Error(fmt::format("group {} {}.", in_quotes(group.name), cause));
  };
  if (group.kinds.empty()) throw fault("has no variables; list the kind of each in its scope");
  double entries = 1;
  for (const KindId kind : group.kinds) {
    if (kind >= schema.num_states.size()) {
      throw fault(fmt::format("names kind {}, but there are {}", kind, schema.num_states.size()));
    }
    entries *= static_cast<double>(schema.num_states[kind]);
  }
  if (entries > most_entries) {
    throw fault(
        fmt::format("has a table of {:.3g} entries; the limit is {:.0e}", entries, most_entries));
  }
  if (group.num_features > most_features) {
    throw fault(fmt::format("has {} features; the limit is {}", group.num_features, most_features));
  }
  const bool is_uniform =
      std::ranges::count(group.kinds, group.kinds[0]) == std::ssize(group.kinds);
  if (group.tying > Tying::potts) throw fault("has an unknown tying");
  if (group.tying != Tying::none && (group.kinds.size() < 2 || !is_uniform)) {
    throw fault(
        fmt::format("is {}, which needs two or more variables of one kind", name_of(group.tying)));
  }
  for (const std::uint32_t entry : group.forbidden_entries) {
    if (entry < entries) continue;
    throw fault(fmt::format("forbids entry {}, but its table has {}", entry, entries));
  }
}

}  // namespace

std::string_view name_of(Tying tying) {
  constexpr std::array names = {"none", "symmetric", "diagonal", "potts"};
  return names.at(static_cast<std::size_t>(tying));
}

std::size_t GraphSchema::num_rows(GroupId group) const {
  if (only_rewards_agreement(groups[group].tying)) return 1;
  const std::vector<KindId>& kinds = groups[group].kinds;
  std::size_t rows = 1;
  for (std::size_t k = 0; k + 1 < kinds.size(); ++k) rows *= num_states[kinds[k]];
  return rows;
}

std::size_t GraphSchema::num_columns(GroupId group) const {
  return groups[group].tying == Tying::potts ? 1 : num_states[groups[group].kinds.back()];
}

GraphSchema::Cell GraphSchema::cell(GroupId group, std::span<const State> states) const {
  const FactorGroup& factors = groups[group];
  if (only_rewards_agreement(factors.tying)) {
    if (std::ranges::count(states, states[0]) < std::ssize(states)) return {0, num_columns(group)};
    return {0, factors.tying == Tying::potts ? 0 : states[0]};
  }
  std::vector<State> sorted;
  if (factors.tying == Tying::symmetric && !std::ranges::is_sorted(states)) {
    sorted.assign(states.begin(), states.end());
    std::ranges::sort(sorted);
    states = sorted;
  }
  std::size_t row = 0;
  for (std::size_t k = 0; k + 1 < states.size(); ++k) {
    row = row * num_states[factors.kinds[k]] + states[k];
  }
  return {row, states.back()};
}

std::vector<State> GraphSchema::states_of(GroupId group, Cell cell) const {
  const FactorGroup& factors = groups[group];
  std::vector<State> states(factors.kinds.size(), static_cast<State>(cell.column));
  if (only_rewards_agreement(factors.tying)) return states;
  for (std::size_t k = states.size() - 1; k-- > 0; cell.row /= num_states[factors.kinds[k]]) {
    states[k] = static_cast<State>(cell.row % num_states[factors.kinds[k]]);
  }
  return states;
}

void GraphSchema::check() const {
  for (std::size_t kind = 0; kind < num_states.size(); ++kind) {
    if (num_states[kind] >= 1 && num_states[kind] <= max_states) continue;
    throw Error(fmt::format("kind {} has {} states, but must have from 1 to {}.", kind,
                            num_states[kind], max_states));
  }
  for (const FactorGroup& group : groups) check_group(*this, group);
}

}  // namespace sepset
