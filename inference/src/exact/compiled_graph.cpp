#include "exact/compiled_graph.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "log_sum.hpp"
#include "sepset/graph/structure/elimination.hpp"

namespace sepset {
namespace {

bool have_same_structure(const FactorGraph& a, const FactorGraph& b) {
  if (a.num_variables() != b.num_variables() || a.num_factors() != b.num_factors()) return false;
  for (Variable v = 0; v < a.num_variables(); ++v) {
    if (a.num_states(v) != b.num_states(v)) return false;
  }
  for (std::size_t f = 0; f < a.num_factors(); ++f) {
    if (!std::ranges::equal(a.factor(f).scope, b.factor(f).scope)) return false;
  }
  return true;
}

std::vector<Variable> images_of(const Reduction& reduction, std::span<const Variable> variables) {
  std::vector<Variable> images;
  for (const Variable v : reduction.images.empty() ? variables.first(0) : variables) {
    if (reduction.images[v] != Reduction::none) images.push_back(reduction.images[v]);
  }
  return images;
}

}  // namespace

CompiledGraph::CompiledGraph(const FactorGraph& graph, ExactOptions options, Pass pass,
                             std::optional<std::vector<Variable>> query)
    : options_(std::move(options)),
      pass_(pass),
      query_(std::move(query)),
      deadline_(options_.budget),
      pool_(options_.budget.threads) {
  set_graph(graph);
}

void CompiledGraph::set_graph(const FactorGraph& graph) {
  if (deadline_.passed()) throw OutOfTime();
  Reduction reduction = reduce(graph, options_.evidence, options_.factor_marginals);
  std::optional<Plan> plan;
  if (!propagator_ || !have_same_structure(reduction.graph, reduction_.graph)) {
    PlanRequest request{.pass = pass_,
                        .queries = options_.expected_queries,
                        .max_forecast = options_.max_forecast,
                        .seed = options_.seed};
    if (query_) request.query = images_of(reduction, *query_);
    if (!options_.order.empty()) {
      request.order = images_of(reduction, measure_order(graph, options_.order).variables);
    }
    if (request.query && request.order) {
      std::ranges::stable_partition(
          *request.order, [&](Variable v) { return std::ranges::count(*request.query, v) == 0; });
    }
    plan = make_plan(reduction.graph, request, deadline_, pool_);
    if (options_.on_plan) options_.on_plan(plan->cost);
  }
  graph_ = &graph;
  reduction_ = std::move(reduction);
  if (plan) propagator_ = std::make_unique<Propagator>(reduction_, std::move(*plan), pass_, pool_);
}

// Returns what is to be added to the reduced graph's log scores.
double CompiledGraph::enter(const Evidence& evidence) {
  check_evidence(*graph_, evidence);
  throw_if_cancelled(options_.budget.stop);
  double log_weight = reduction_.log_constant;
  if (log_weight != forbidden) evidence_.likelihoods = reduction_.translate(evidence, log_weight);
  return log_weight;
}

double CompiledGraph::sum_cases() {
  double log_sum = forbidden;
  propagator_->for_each_case(evidence_, [&](const Assignment& /*states*/) {
    log_sum = log_add(log_sum, propagator_->collect(deadline_));
  });
  return log_sum;
}

// `sum` does its job and returns the greatest value that it found for log Z. It first runs on
// scaled weights, rounding tiny ones up. If rounding them down gives the same, they did not matter.
void CompiledGraph::without_underflow(const std::function<double()>& sum) {
  propagator_->load(Semiring::scaled, Rounding::up, evidence_);
  const double upper = sum();
  if (upper == forbidden || !propagator_->has_rounded()) return;
  propagator_->load(Semiring::scaled, Rounding::down, evidence_);
  const double lower = sum_cases();
  if (lower != forbidden && upper - lower < 1e-10 + 1e-15 * std::abs(lower)) {
    return propagator_->load(Semiring::scaled, Rounding::up, evidence_);
  }
  propagator_->load(Semiring::log_sum, Rounding::up, evidence_);
  sum();
}

double CompiledGraph::log_partition(const Evidence& evidence) {
  const double log_weight = enter(evidence);
  if (log_weight == forbidden) return forbidden;
  double log_sum = forbidden;
  without_underflow([&] { return log_sum = sum_cases(); });
  return log_weight + log_sum;
}

MarginalsResult CompiledGraph::marginals(const Evidence& evidence) {
  const double log_weight = enter(evidence);
  if (log_weight == forbidden) throw Impossible();
  double log_sum = forbidden;
  Marginals factors;
  without_underflow([&] {
    log_sum = forbidden;
    propagator_->for_each_case(evidence_, [&](const Assignment& /*states*/) {
      log_sum = log_add(log_sum, propagator_->distribute(deadline_));
    });
    if (log_sum == forbidden) throw Impossible();
    double largest = log_sum;
    factors = propagator_->take_beliefs(largest);
    return largest;
  });
  return {.log_partition = log_weight + log_sum,
          .variables = reduction_.expand_variables(*graph_, reduction_.variable_marginals(factors)),
          .factors = options_.factor_marginals ? reduction_.expand_factors(*graph_, factors)
                                               : Marginals()};
}

double CompiledGraph::decode_case(const Assignment& states, Decoder& decoder) {
  for (std::size_t k = 0; k < states.size(); ++k) {
    std::ranges::fill(decoder.states(propagator_->plan().conditioned[k]), states[k]);
  }
  propagator_->enter_case(states);
  const double log_value = propagator_->decode(decoder, deadline_);
  if (log_value == forbidden) throw Impossible();
  return log_value;
}

MapResult CompiledGraph::map(const Evidence& evidence) {
  const double log_weight = enter(evidence);
  if (log_weight == forbidden) throw Impossible();
  propagator_->load(Semiring::log_max, Rounding::up, evidence_);
  Assignment best_case(cost().conditioned);
  double best = forbidden;
  propagator_->for_each_case(evidence_, [&](const Assignment& states) {
    const double value = states.empty() ? forbidden : propagator_->collect(deadline_);
    if (value > best) best_case = states;
    best = std::max(best, value);
  });
  Random unused(0);
  Decoder decoder(reduction_.graph, 1, unused, pool_);
  best = decode_case(best_case, decoder);
  return {.assignment = reduction_.expand(decoder.assignment(0)), .log_score = log_weight + best};
}

std::vector<Assignment> CompiledGraph::samples(std::size_t count, std::uint64_t seed,
                                               const Evidence& evidence) {
  if (enter(evidence) == forbidden) throw Impossible();
  require_memory(
      sizeof(State) * static_cast<double>(count) * static_cast<double>(graph_->num_variables() + 8),
      "the samples");
  Ragged<State> cases;
  std::vector<double> log_sums;  // Of each case and those before it.
  without_underflow([&] {
    cases = {};
    log_sums.clear();
    double log_sum = forbidden;
    propagator_->for_each_case(evidence_, [&](const Assignment& states) {
      cases.add_row(states);
      log_sums.push_back(log_sum = log_add(log_sum, propagator_->collect(deadline_)));
    });
    if (log_sum == forbidden) throw Impossible();
    return log_sum;
  });

  Random random(seed);
  const std::size_t batch = 1024 + (std::size_t{1} << 24) / (graph_->num_variables() + 8);
  std::vector<Assignment> samples;
  try {
    while (samples.size() < count) {
      const std::size_t size = std::min(batch, count - samples.size());
      std::ranges::move(draw(size, cases, log_sums, random), std::back_inserter(samples));
    }
  } catch (const OutOfTime&) {
    if (samples.empty()) throw;
  }
  return samples;
}

std::vector<Assignment> CompiledGraph::draw(std::size_t count, const Ragged<State>& cases,
                                            std::span<const double> log_sums, Random& random) {
  std::map<std::size_t, std::vector<std::size_t>> draws_by_case;
  for (std::size_t i = 0; i < count; ++i) {
    const double level = log_sums.back() + std::log1p(-random.uniform());
    const auto chosen = std::ranges::lower_bound(log_sums, level) - log_sums.begin();
    draws_by_case[static_cast<std::size_t>(chosen)].push_back(i);
  }
  std::vector<Assignment> samples(count);
  for (const auto& [chosen, draws] : draws_by_case) {
    Decoder decoder(reduction_.graph, draws.size(), random, pool_);
    decode_case({cases[chosen].begin(), cases[chosen].end()}, decoder);
    for (std::size_t k = 0; k < draws.size(); ++k) {
      samples[draws[k]] = reduction_.expand(decoder.assignment(k));
    }
  }
  return samples;
}

}  // namespace sepset
