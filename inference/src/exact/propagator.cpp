#include "exact/propagator.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "sepset/graph/domains.hpp"

namespace sepset {

Propagator::Propagator(const Reduction& reduction, Plan plan, Pass planned_pass,
                       const ThreadPool& pool)
    : reduction_(&reduction),
      plan_(std::move(plan)),
      contractor_(reduction.graph, pool),
      tables_(plan_.tree.size()) {
  schedules_[static_cast<std::size_t>(planned_pass)] = std::move(plan_.schedule);
  const FactorGraph& graph = reduction.graph;
  std::vector<std::uint32_t> leaves(graph.num_factors());
  for (std::uint32_t k = 0; k < plan_.tree.size(); ++k) {
    tables_[k] = {.scope = plan_.tree.scopes[k], .data = unit_.data()};
    if (plan_.tree.nodes[k].factor != ContractionTree::none) leaves[plan_.tree.nodes[k].factor] = k;
  }
  messages_ = tables_;
  factor_starts_.resize(graph.num_factors() + 1);
  std::vector<Variable> scope;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    scope.clear();
    std::ranges::copy_if(plan_.conditioned, std::back_inserter(scope), [&](Variable v) {
      return std::ranges::binary_search(graph.factor(f).scope, v);
    });
    std::ranges::copy(plan_.tree.scopes[leaves[f]], std::back_inserter(scope));
    factor_scopes_.add_row(scope);
    factor_starts_[f + 1] = factor_starts_[f] + graph.factor(f).log_potentials.size();
  }
  factors_.assign(factor_starts_.back() + table_padding, 0);
}

void Propagator::load(Semiring semiring, Rounding rounding, const Evidence& evidence) {
  const FactorGraph& graph = reduction_->graph;
  EntryMap entry_map;
  const auto table_of = [&](std::size_t f) {
    return std::span(&factors_[factor_starts_[f]], &factors_[factor_starts_[f + 1]]);
  };
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const FactorGraph::Factor factor = graph.factor(f);
    std::ranges::transform(entry_map(graph, factor_scopes_[f], factor.scope), table_of(f).begin(),
                           [&](std::size_t entry) { return factor.log_potentials[entry]; });
  }
  for (const auto& [v, log_likelihoods] : evidence.likelihoods) {
    const auto table = table_of(reduction_->homes[v]);
    const auto states = entry_map(graph, factor_scopes_[reduction_->homes[v]], {&v, 1});
    for (std::size_t k = 0; k < table.size(); ++k) table[k] += log_likelihoods[states[k]];
  }
  log_shift_ = 0;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const double peak = std::ranges::max(table_of(f));
    if (peak == forbidden) continue;
    for (double& entry : table_of(f)) entry -= peak;
    log_shift_ += peak;
  }
  semiring_ = semiring;
  unit_[0] = semiring == Semiring::scaled ? 1 : 0;
  contractor_.start_rounding(rounding);
  if (semiring == Semiring::scaled)
    contractor_.exponentiate({factors_.data(), factor_starts_.back()});
  beliefs_.clear();
  log_belief_unit_ = forbidden;
}

void Propagator::enter_case(const Assignment& states) {
  const FactorGraph& graph = reduction_->graph;
  for (std::uint32_t k = 0; k < plan_.tree.size(); ++k) {
    const std::uint32_t f = plan_.tree.nodes[k].factor;
    if (f == ContractionTree::none) continue;
    std::size_t offset = factor_starts_[f];
    std::size_t block = factor_starts_[f + 1] - offset;
    for (const Variable v :
         factor_scopes_[f].first(factor_scopes_[f].size() - tables_[k].scope.size())) {
      block /= graph.num_states(v);
      offset += block * states[std::ranges::find(plan_.conditioned, v) - plan_.conditioned.begin()];
    }
    tables_[k].data = &factors_[offset];
  }
}

void Propagator::for_each_case(const Evidence& evidence,
                               const std::function<void(const Assignment&)>& visit) {
  Assignment states;
  std::optional<Domains> domains;
  if (!plan_.conditioned.empty()) domains.emplace(reduction_->graph, evidence);
  const auto branch = [&](const auto& self) -> void {
    if (domains && !domains->consistent()) return;
    if (!domains || states.size() == plan_.conditioned.size()) {
      enter_case(states);
      return visit(states);
    }
    const Variable v = plan_.conditioned[states.size()];
    const std::size_t removals = domains->trail().size();
    for (State state = 0; state < reduction_->graph.num_states(v); ++state) {
      states.push_back(state);
      domains->assign(v, state);
      self(self);
      domains->undo(removals);
      states.pop_back();
    }
  };
  branch(branch);
}

double Propagator::collect(const Deadline& deadline) {
  return run(Pass::collect, nullptr, deadline);
}

double Propagator::decode(Decoder& decoder, const Deadline& deadline) {
  return run(Pass::decode, &decoder, deadline);
}

double Propagator::distribute(const Deadline& deadline) {
  beliefs_.resize(factor_starts_.back());
  return run(Pass::distribute, nullptr, deadline);
}

double Propagator::log_value(const Table& table) const {
  if (semiring_ != Semiring::scaled) return table.peak;
  return std::log(table.peak) + std::numbers::ln2 * static_cast<double>(table.exponent);
}

double Propagator::run(Pass pass, Decoder* decoder, const Deadline& deadline) {
  const ContractionTree& tree = plan_.tree;
  auto& schedule = schedules_[static_cast<std::size_t>(pass)];
  if (!schedule)
    schedule = make_schedule(tree, TreeCosts(reduction_->graph, tree), pass, plan_.room);
  make_room(arena_, static_cast<std::size_t>(schedule->entries));
  const double zero = semiring_ == Semiring::scaled ? 0 : forbidden;

  for (const auto& [kind, k, parent, offset] : schedule->steps) {
    const ContractionTree::Node& node = tree.nodes[k];
    if (kind == Pass::collect) {
      tables_[k].data = &arena_[offset];
      contractor_.contract(node.always_sums ? Semiring::log_sum : semiring_, tables_[k],
                           tables_[node.left], tables_[node.right], deadline);
      if (tables_[k].peak == zero) return forbidden;
      if (k == tree.root() && pass == Pass::distribute) rescale_beliefs(log_value(tables_[k]));
    } else if (decoder != nullptr) {
      if (deadline.passed()) throw OutOfTime();
      decoder->extend(semiring_, tables_[k].scope, tables_[node.left], tables_[node.right]);
    } else if (!node.is_leaf() || node.factor != ContractionTree::none) {
      const std::uint32_t sibling = tree.nodes[parent].left + tree.nodes[parent].right - k;
      messages_[k].data = &arena_[offset];
      contractor_.contract(semiring_, messages_[k], messages_[parent], tables_[sibling], deadline);
      if (node.is_leaf()) add_belief(k);
    }
  }
  return log_shift_ + log_value(tables_[tree.root()]);
}

void Propagator::rescale_beliefs(double log_total) {
  if (log_total < log_belief_unit_ + 20) return;
  const double ratio = std::exp(log_belief_unit_ - log_total);
  for (double& belief : beliefs_) belief *= ratio;
  log_belief_unit_ = log_total;
}

void Propagator::add_belief(std::uint32_t leaf) {
  const double* const factor = tables_[leaf].data;
  const Table& message = messages_[leaf];
  const std::span beliefs(&beliefs_[static_cast<std::size_t>(factor - factors_.data())],
                          static_cast<std::size_t>(joint_states(reduction_->graph, message.scope)));
  if (semiring_ == Semiring::scaled) {
    const double scale =
        std::exp(std::numbers::ln2 * static_cast<double>(message.exponent) - log_belief_unit_);
    for (std::size_t k = 0; k < beliefs.size(); ++k)
      beliefs[k] += factor[k] * message.data[k] * scale;
  } else {
    for (std::size_t k = 0; k < beliefs.size(); ++k) {
      beliefs[k] += std::exp(factor[k] + message.data[k] - log_belief_unit_);
    }
  }
}

Marginals Propagator::take_beliefs(double& largest_log_sum) {
  const FactorGraph& graph = reduction_->graph;
  Marginals marginals = factor_rows(graph);
  EntryMap entry_map;
  double largest_sum = 0;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto entries = entry_map(graph, factor_scopes_[f], graph.factor(f).scope);
    const std::span beliefs(&beliefs_[factor_starts_[f]], entries.size());
    const double sum = std::reduce(beliefs.begin(), beliefs.end());
    const auto marginal = marginals[f];
    for (std::size_t k = 0; k < entries.size(); ++k) marginal[entries[k]] = beliefs[k] / sum;
    largest_sum = std::isnan(sum) ? unlimited : std::max(largest_sum, sum);
  }
  largest_log_sum =
      std::max(largest_log_sum, std::log(largest_sum) + log_belief_unit_ + log_shift_);
  return marginals;
}

}  // namespace sepset
