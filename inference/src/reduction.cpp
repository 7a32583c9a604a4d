#include "reduction.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "local/open_graph.hpp"
#include "sepset/graph/domains.hpp"
#include "tables/axes.hpp"

namespace sepset {
namespace {

constexpr std::uint32_t none = Reduction::none;

// What is left of a factor: its reduced scope, and where the entries over that are in its table.
struct Remnant {
  void find(const Reduction& reduction, const FactorGraph& original, Scope full_scope) {
    scope.clear();
    entries.assign(1, 0);
    for (const Variable v : full_scope) {
      local::extend_entries(entries, original.num_states(v), reduction.open_states[v]);
      if (reduction.images[v] != none) scope.push_back(reduction.images[v]);
    }
  }

  std::vector<Variable> scope;
  std::vector<std::size_t> entries;
};

// If table(outer, state, inner) = own(state) + rest(outer, inner), adds `own` to `unary` and leaves
// `rest` in the table.
bool split_off(std::vector<double>& table, std::size_t stride, std::span<double> unary) {
  const std::size_t period = stride * unary.size();
  const auto pivot = static_cast<std::size_t>(
      std::ranges::find_if(table, [](double x) { return x != forbidden; }) - table.begin());
  // Huge entries, such as stand-ins for -inf, would swallow the digits of the others.
  constexpr double largest = 1000;
  if (pivot % period >= stride || std::abs(table[pivot]) > largest) return false;
  const auto own = [&](std::size_t state) { return table[pivot + state * stride] - table[pivot]; };
  for (std::size_t state = 1; state < unary.size(); ++state) {
    const double gap = own(state);
    if (std::abs(gap) > largest) return false;
    for (std::size_t outer = 0; outer < table.size(); outer += period) {
      for (std::size_t k = outer; k < outer + stride; ++k) {
        const double entry = table[k + state * stride];
        if (entry != table[k] + gap && std::abs(entry - table[k] - gap) > 1e-14) return false;
      }
    }
  }
  for (std::size_t state = 0; state < unary.size(); ++state) unary[state] += own(state);
  std::size_t size = 0;
  for (std::size_t outer = 0; outer < table.size(); outer += period) {
    for (std::size_t k = outer; k < outer + stride; ++k) table[size++] = table[k];
  }
  table.resize(size);
  return true;
}

// Factors over the reduced variables, before those within others are merged into them. Piece v is
// the unary factor of variable v.
class Pieces {
 public:
  explicit Pieces(Reduction& reduction) : reduction_(&reduction) {
    for (Variable v = 0; v < reduction.graph.num_variables(); ++v) {
      scopes_.add_row(1, v);
      tables_.add_row(reduction.graph.num_states(v));
    }
  }

  // Returns the piece that it became or joined, or none for a constant.
  std::uint32_t add(std::vector<Variable>& scope, std::vector<double>& table, bool keep_scope) {
    std::size_t stride = 1;
    for (std::size_t k = scope.size(); k-- > 0 && scope.size() > 1 && !keep_scope;) {
      if (split_off(table, stride, tables_[scope[k]])) {
        scope.erase(scope.begin() + static_cast<std::ptrdiff_t>(k));
      } else {
        stride *= tables_[scope[k]].size();
      }
    }
    if (scope.empty()) {
      reduction_->log_constant += table[0];
      return none;
    }
    if (scope.size() == 1) {
      std::ranges::transform(tables_[scope[0]], table, tables_[scope[0]].begin(), std::plus());
      return scope[0];
    }
    scopes_.add_row(scope);
    tables_.add_row(table);
    return static_cast<std::uint32_t>(scopes_.size() - 1);
  }

  // Fills the reduced graph, and returns the factor that holds each piece.
  std::vector<std::uint32_t> merge() {
    FactorGraph& graph = reduction_->graph;
    Ragged<Variable> scopes;
    const std::vector<std::uint32_t> hosts = choose_hosts(scopes);
    Ragged<double> tables;
    tables.reserve(scopes.size(), tables_.values().size());
    for (std::size_t f = 0; f < scopes.size(); ++f) {
      tables.add_row(static_cast<std::size_t>(joint_states(graph, scopes[f])));
    }
    EntryMap entry_map;
    for (std::size_t piece = 0; piece < hosts.size(); ++piece) {
      const auto table = tables[hosts[piece]];
      const auto entries = entry_map(graph, scopes[hosts[piece]], scopes_[piece]);
      const auto part = tables_[piece];
      for (std::size_t k = 0; k < table.size(); ++k) table[k] += part[entries[k]];
    }
    tables_ = {};
    std::vector<Variable> scope;
    for (std::size_t f = 0; f < scopes.size(); ++f) {
      scope.assign(scopes[f].begin(), scopes[f].end());
      graph.add_factor(scope, graph.add_table(tables[f]));
    }
    reduction_->homes.assign(hosts.begin(), hosts.begin() + std::ssize(reduction_->homes));
    return hosts;
  }

 private:
  // From the largest piece down, each joins the smallest factor that covers it, or founds one.
  std::vector<std::uint32_t> choose_hosts(Ragged<Variable>& scopes) const {
    std::vector<std::uint32_t> pieces(scopes_.size());
    std::iota(pieces.begin(), pieces.end(), 0);
    std::ranges::stable_sort(pieces, std::greater(), [&](auto p) { return tables_[p].size(); });
    std::vector<std::uint32_t> counts(reduction_->homes.size());
    for (const Variable v : scopes_.values()) ++counts[v];
    Ragged<std::uint32_t> factors_of;
    for (std::uint32_t& count : counts) factors_of.add_row(std::exchange(count, 0));

    std::vector<std::uint32_t> hosts(pieces.size(), none);
    std::vector<Variable> scope;
    for (const std::uint32_t piece : pieces) {
      scope.assign(scopes_[piece].begin(), scopes_[piece].end());
      std::ranges::sort(scope);
      const Variable rarest = std::ranges::min(scope, {}, [&](Variable v) { return counts[v]; });
      for (std::size_t k = counts[rarest]; k-- > 0 && hosts[piece] == none;) {
        const std::uint32_t f = factors_of[rarest][k];
        if (std::ranges::includes(scopes[f], scope)) hosts[piece] = f;
      }
      if (hosts[piece] != none) continue;
      hosts[piece] = static_cast<std::uint32_t>(scopes.size());
      for (const Variable v : scopes.add_row(scope)) factors_of[v][counts[v]++] = hosts[piece];
    }
    return hosts;
  }

  Reduction* reduction_;
  Ragged<Variable> scopes_;
  Ragged<double> tables_;
};

}  // namespace

Reduction reduce(const FactorGraph& graph, const Evidence& evidence, bool keep_scopes) {
  const Domains domains(graph, evidence);
  if (!domains.consistent()) return {.log_constant = forbidden};
  Reduction reduction;
  reduction.images.reserve(graph.num_variables());
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    const auto open = reduction.open_states.add_row(domains.count(v));
    for (State state = 0, k = 0; k < open.size(); ++state) {
      if (domains.allows(v, state)) open[k++] = state;
    }
    reduction.images.push_back(open.size() > 1 ? reduction.graph.add_variable(open.size()) : none);
  }
  reduction.homes.resize(reduction.graph.num_variables());

  Pieces pieces(reduction);
  Remnant remnant;
  std::vector<double> table;
  const auto add = [&](Scope scope, std::span<const double> log_potentials) {
    remnant.find(reduction, graph, scope);
    table.resize(remnant.entries.size());
    for (std::size_t k = 0; k < table.size(); ++k) table[k] = log_potentials[remnant.entries[k]];
    return pieces.add(remnant.scope, table, keep_scopes);
  };
  reduction.hosts.resize(graph.num_factors());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    reduction.hosts[f] = add(graph.factor(f).scope, graph.factor(f).log_potentials);
  }
  for (const auto& [v, log_likelihoods] : evidence.likelihoods) add({&v, 1}, log_likelihoods);

  const std::vector<std::uint32_t> hosts = pieces.merge();
  for (std::uint32_t& host : reduction.hosts) host = host == none ? none : hosts[host];
  return reduction;
}

Assignment Reduction::expand(std::span<const State> assignment) const {
  Assignment expanded(images.size());
  for (std::size_t v = 0; v < images.size(); ++v) {
    expanded[v] = open_states[v][images[v] == none ? 0 : assignment[images[v]]];
  }
  return expanded;
}

Marginals Reduction::variable_marginals(const Marginals& factors) const {
  Marginals variables = variable_rows(graph);
  EntryMap entry_map;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    const auto states = entry_map(graph, graph.factor(homes[v]).scope, {&v, 1});
    const auto marginal = variables[v];
    for (std::size_t k = 0; k < states.size(); ++k) marginal[states[k]] += factors[homes[v]][k];
  }
  return variables;
}

Marginals Reduction::expand_variables(const FactorGraph& original, const Marginals& variables,
                                      double if_settled) const {
  Marginals expanded = variable_rows(original);
  for (std::size_t v = 0; v < images.size(); ++v) {
    for (std::size_t k = 0; k < open_states[v].size(); ++k) {
      expanded[v][open_states[v][k]] = images[v] == none ? if_settled : variables[images[v]][k];
    }
  }
  return expanded;
}

Marginals Reduction::expand_factors(const FactorGraph& original, const Marginals& factors) const {
  Marginals expanded = factor_rows(original);
  Remnant remnant;
  EntryMap entry_map;
  for (std::size_t f = 0; f < hosts.size(); ++f) {
    remnant.find(*this, original, original.factor(f).scope);
    const auto marginal = expanded[f];
    if (hosts[f] == none) {
      marginal[remnant.entries[0]] = 1;
      continue;
    }
    const auto entries = entry_map(graph, graph.factor(hosts[f]).scope, remnant.scope);
    const auto joint = factors[hosts[f]];
    for (std::size_t k = 0; k < joint.size(); ++k)
      marginal[remnant.entries[entries[k]]] += joint[k];
  }
  return expanded;
}

std::vector<Evidence::Likelihood> Reduction::translate(const Evidence& evidence,
                                                       double& log_weight) const {
  std::vector<Evidence::Likelihood> likelihoods;
  const auto add = [&](Variable v, auto log_likelihood) {
    if (images[v] == none) {
      log_weight += log_likelihood(open_states[v][0]);
      return;
    }
    auto& values = likelihoods.emplace_back(images[v]).log_likelihoods;
    std::ranges::transform(open_states[v], std::back_inserter(values), log_likelihood);
  };
  for (const auto& seen : evidence.observations) {
    add(seen.variable, [&](State state) { return state == seen.state ? 0 : forbidden; });
  }
  for (const auto& seen : evidence.likelihoods) {
    add(seen.variable, [&](State state) { return seen.log_likelihoods[state]; });
  }
  return likelihoods;
}

}  // namespace sepset
