#include "files/network.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

struct Visit {
  Variable variable;
  std::size_t parents_seen = 0;
};

// `path` runs from child to parent, and its last variable has `parent` as a parent.
std::string cycle_text(const NamedGraph& named, std::span<const Visit> path, Variable parent) {
  constexpr std::size_t most_shown = 10;
  std::string text = in_quotes(named.name(parent));
  for (std::size_t k = 0; path[path.size() - 1 - k].variable != parent; ++k) {
    text += " -> " + (k < most_shown ? in_quotes(named.name(path[path.size() - 1 - k].variable))
                                     : std::string("..."));
    if (k == most_shown) break;
  }
  return text + " -> " + in_quotes(named.name(parent));
}

// Depth first, from children to parents.
std::optional<NetworkFault> find_cycle(const NamedGraph& named,
                                       std::span<const std::size_t> factor_of) {
  enum class Mark : char { unseen, on_path, done };
  std::vector<Mark> marks(factor_of.size(), Mark::unseen);
  std::vector<Visit> path;
  const auto enter = [&](Variable variable) {
    if (marks[variable] != Mark::unseen) return;
    marks[variable] = Mark::on_path;
    path.push_back({variable});
  };
  for (Variable start = 0; start < factor_of.size(); ++start) {
    for (enter(start); !path.empty();) {
      const Variable child = path.back().variable;
      const Variable parent =
          named.graph.factor(factor_of[child]).scope[path.back().parents_seen++];
      if (parent == child) {  // The end of the scope.
        marks[child] = Mark::done;
        path.pop_back();
      } else if (marks[parent] == Mark::on_path) {
        return NetworkFault{factor_of[child], fmt::format("the arcs {} form a cycle.",
                                                          cycle_text(named, path, parent))};
      } else {
        enter(parent);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_rounded_distribution(std::span<const double> row, double sum) {
  const double error = std::abs(sum - 1);
  constexpr double slack = 1e-9;
  if (error <= 0.001 + slack) return true;
  // More must be explained by entries that were rounded to two or three decimals: 0.33 0.33 0.33.
  const auto explained_by = [&](double scale) {
    const auto is_whole = [&](double p) {
      return std::abs(p * scale - std::rint(p * scale)) < slack;
    };
    return error + slack < 0.5 * static_cast<double>(row.size()) / scale &&
           std::ranges::all_of(row, is_whole);
  };
  return error <= 0.02 + slack && (explained_by(100) || explained_by(1000));
}

std::optional<NetworkFault> find_structure_fault(const NamedGraph& named) {
  const FactorGraph& graph = named.graph;
  std::vector<std::size_t> factor_of(graph.num_variables(), none);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto scope = graph.factor(f).scope;
    if (scope.empty()) return NetworkFault{f, fmt::format("factor {} has no variable.", f)};
    if (std::exchange(factor_of[scope.back()], f) == none) continue;
    return NetworkFault{f, fmt::format("variable {} has a second probability table.",
                                       in_quotes(named.name(scope.back())))};
  }
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    if (factor_of[v] != none) continue;
    return NetworkFault{
        {}, fmt::format("variable {} has no probability table.", in_quotes(named.name(v)))};
  }
  return find_cycle(named, factor_of);
}

std::optional<NetworkFault> find_network_fault(const NamedGraph& named) {
  if (auto fault = find_structure_fault(named)) return fault;
  std::vector<double> row;
  for (std::size_t f = 0; f < named.graph.num_factors(); ++f) {
    const auto [scope, table] = named.graph.factor(f);
    row.resize(named.graph.num_states(scope.back()));
    for (std::size_t r = 0; r * row.size() < table.size(); ++r) {
      for (std::size_t k = 0; k < row.size(); ++k) row[k] = std::exp(table[r * row.size() + k]);
      const double sum = std::reduce(row.begin(), row.end());
      if (is_rounded_distribution(row, sum)) continue;
      const auto parents = scope.first(scope.size() - 1);
      return NetworkFault{
          f, fmt::format("the probabilities of {}{} add up to {:.6g}, not 1.",
                         in_quotes(named.name(scope.back())),
                         parents.empty() ? "" : " given " + row_label(named, parents, r), sum)};
    }
  }
  return std::nullopt;
}

std::string row_label(const NamedGraph& named, std::span<const Variable> parents, std::size_t row) {
  std::vector<std::string> names(parents.size());
  for (std::size_t k = parents.size(); k-- > 0;) {
    const std::size_t states = named.graph.num_states(parents[k]);
    names[k] = printable(named.name(parents[k], static_cast<State>(row % states)));
    row /= states;
  }
  return fmt::format("({})", fmt::join(names, ", "));
}

}  // namespace sepset
