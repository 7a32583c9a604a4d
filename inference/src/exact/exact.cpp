#include "sepset/inference/exact.hpp"

#include <fmt/core.h>

#include "exact/compiled_graph.hpp"

namespace sepset {
namespace {

CompiledGraph& restarted(CompiledGraph& compiled) {
  compiled.restart_clock();
  return compiled;
}

}  // namespace

JunctionTree::JunctionTree(const FactorGraph& graph, const ExactOptions& options)
    : compiled_(std::make_unique<CompiledGraph>(graph, options, Pass::distribute)) {}
JunctionTree::JunctionTree(JunctionTree&&) noexcept = default;
JunctionTree& JunctionTree::operator=(JunctionTree&&) noexcept = default;
JunctionTree::~JunctionTree() = default;

void JunctionTree::set_potentials(const FactorGraph& graph) {
  restarted(*compiled_).set_graph(graph);
}

double JunctionTree::log_partition(const Evidence& evidence) {
  return restarted(*compiled_).log_partition(evidence);
}

MarginalsResult JunctionTree::marginals(const Evidence& evidence) {
  return restarted(*compiled_).marginals(evidence);
}

MapResult JunctionTree::map(const Evidence& evidence) {
  return restarted(*compiled_).map(evidence);
}

std::vector<Assignment> JunctionTree::samples(std::size_t count, std::uint64_t seed,
                                              const Evidence& evidence) {
  return restarted(*compiled_).samples(count, seed, evidence);
}

const ExactCost& JunctionTree::cost() const { return compiled_->cost(); }

double exact_log_partition(const FactorGraph& graph, const ExactOptions& options) {
  return CompiledGraph(graph, options, Pass::collect).log_partition({});
}

MarginalsResult exact_marginals(const FactorGraph& graph, const ExactOptions& options) {
  return CompiledGraph(graph, options, Pass::distribute).marginals({});
}

MapResult exact_map(const FactorGraph& graph, const ExactOptions& options) {
  return CompiledGraph(graph, options, Pass::decode).map({});
}

std::vector<Assignment> exact_samples(const FactorGraph& graph, std::size_t count,
                                      const ExactOptions& options) {
  return CompiledGraph(graph, options, Pass::decode).samples(count, options.seed, {});
}

// It is the marginal of a factor that changes nothing.
std::vector<double> joint_marginal(const FactorGraph& graph, const std::vector<Variable>& variables,
                                   const ExactOptions& options) {
  check_query(graph, variables);
  const double size = joint_states(graph, variables);
  constexpr double copies = 8;
  if (copies * sizeof(double) * size > options.budget.bytes()) {
    throw Error(fmt::format(
        "the joint distribution of {} variables would need {} of memory, and the budget is {}.",
        variables.size(), format_bytes(copies * sizeof(double) * size),
        format_bytes(options.budget.bytes())));
  }
  FactorGraph extended = graph;
  const std::size_t factor =
      extended.add_factor(variables, std::vector<double>(static_cast<std::size_t>(size)));
  ExactOptions with_factors = options;
  with_factors.factor_marginals = true;
  const Marginals marginals = exact_marginals(extended, with_factors).factors;
  return {marginals[factor].begin(), marginals[factor].end()};
}

MapResult marginal_map(const FactorGraph& graph, const std::vector<Variable>& query,
                       const ExactOptions& options) {
  check_query(graph, query);
  const MapResult all = CompiledGraph(graph, options, Pass::decode, query).map({});
  MapResult result{.assignment = Assignment(query.size()), .log_score = all.log_score};
  for (std::size_t k = 0; k < query.size(); ++k) result.assignment[k] = all.assignment[query[k]];
  return result;
}

}  // namespace sepset
