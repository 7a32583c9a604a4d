#include "sepset/graph/named_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

std::span<const std::string> names_of_states(const NamedGraph& named, Variable variable) {
  if (named.state_names.empty()) return {};
  return named.state_names[variable];
}

std::optional<std::uint32_t> index_below(std::size_t count, std::string_view text) {
  const long long index = parse_integer(text).value_or(-1);
  if (index < 0 || static_cast<std::size_t>(index) >= count) return std::nullopt;
  return static_cast<std::uint32_t>(index);
}

// The end of a message: what could have been written in place of `wanted`.
std::string choices(std::span<const std::string> names, std::size_t count,
                    std::string_view wanted) {
  constexpr std::size_t most_shown = 20;
  if (count == 0) return "There are none.";
  if (names.empty()) return fmt::format("They are numbered from 0 to {}.", count - 1);
  std::string text = "They are ";
  for (std::size_t k = 0; k < std::min(count, most_shown); ++k) {
    text += (k > 0 ? ", " : "") + in_quotes(names[k]);
  }
  text += count > most_shown ? fmt::format(" and {} more.", count - most_shown) : ".";
  const auto alike = std::ranges::find(names, ascii_lower(wanted), ascii_lower);
  if (alike != names.end()) text += fmt::format(" Did you mean {}?", in_quotes(*alike));
  return text;
}

}  // namespace

std::string NamedGraph::name(Variable variable) const {
  return variable_names.empty() ? std::to_string(variable) : variable_names[variable];
}

std::string NamedGraph::name(Variable variable, State state) const {
  const auto names = names_of_states(*this, variable);
  return names.empty() ? std::to_string(state) : names[state];
}

Variable NamedGraph::variable(std::string_view name) const { return VariableIndex(*this).at(name); }

std::vector<Variable> NamedGraph::variables(std::span<const std::string> names) const {
  const VariableIndex index(*this);
  std::vector<Variable> found(names.size());
  std::ranges::transform(names, found.begin(), [&](const auto& name) { return index.at(name); });
  return found;
}

std::optional<State> NamedGraph::find_state(Variable variable, std::string_view name) const {
  const auto names = names_of_states(*this, variable);
  if (names.empty()) return index_below(graph.num_states(variable), name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<State>(found - names.begin());
}

State NamedGraph::state(Variable variable, std::string_view name) const {
  if (const auto found = find_state(variable, name)) return *found;
  throw Error(
      fmt::format("{} is not among the states of variable {}. {}", in_quotes(name),
                  in_quotes(this->name(variable)),
                  choices(names_of_states(*this, variable), graph.num_states(variable), name)));
}

VariableIndex::VariableIndex(const NamedGraph& named) : named_(&named) {
  for (std::size_t v = 0; v < named.variable_names.size(); ++v) {
    if (names_.intern(named.variable_names[v]) == v) continue;
    throw Error(fmt::format("two variables are named {}.", in_quotes(named.variable_names[v])));
  }
}

std::optional<Variable> VariableIndex::find(std::string_view name) const {
  if (names_.empty()) return index_below(named_->graph.num_variables(), name);
  const StringTable::Id id = names_.find(name);
  if (id == StringTable::missing) return std::nullopt;
  return id;
}

Variable VariableIndex::at(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  throw Error(fmt::format("{} is not among the variables. {}", in_quotes(name),
                          choices(named_->variable_names, named_->graph.num_variables(), name)));
}

}  // namespace sepset
