#include "sepset/graph/structure/markov_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"
#include "structure/joint_table.hpp"

namespace sepset {
namespace {

using Set = std::vector<Variable>;

Set all_but(const Network& network, const Set& some, const Set& others) {
  Set rest;
  for (Variable v = 0; v < network.num_variables(); ++v) {
    if (std::ranges::count(some, v) + std::ranges::count(others, v) == 0) rest.push_back(v);
  }
  return rest;
}

std::optional<Independence> pairwise_violation(const JointTable& joint, const Network& network) {
  for (Variable a = 0; a < network.num_variables(); ++a) {
    for (Variable b = a + 1; b < network.num_variables(); ++b) {
      if (network.adjacent(a, b)) continue;
      Independence statement{{a}, {b}, all_but(network, {a}, {b})};
      if (!joint.is_independent(statement)) return statement;
    }
  }
  return std::nullopt;
}

// That a set is independent of the rest, given its blanket, if that is false.
std::optional<Independence> blanket_violation(const JointTable& joint, const Network& network,
                                              const Set& set) {
  const Set blanket = markov_blanket(network, set);
  Independence statement{set, all_but(network, set, blanket), blanket};
  if (statement.second.empty() || joint.is_independent(statement)) return std::nullopt;
  return statement;
}

std::optional<Independence> local_violation(const JointTable& joint, const Network& network) {
  for (Variable v = 0; v < network.num_variables(); ++v) {
    if (auto violation = blanket_violation(joint, network, {v})) return violation;
  }
  return std::nullopt;
}

// Every separation follows from a blanket statement by decomposition and weak union: that of the
// variables which its first set can reach.
std::optional<Independence> global_violation(const JointTable& joint, const Network& network) {
  const std::size_t n = network.num_variables();
  if (std::ldexp(joint.size(), static_cast<int>(n)) > 0x1p32) {
    throw Error(fmt::format(
        "the distribution has zeros and does not factorise, so the global property needs a pass "
        "over its {} states for each of 2^{} sets; the limit is 2^32 in all.",
        joint.size(), n));
  }
  Set set;
  for (std::uint64_t members = 1; members < std::uint64_t{1} << n; ++members) {
    joint.check_time();
    set.clear();
    for (Variable v = 0; v < n; ++v) {
      if ((members >> v & 1) != 0) set.push_back(v);
    }
    if (auto violation = blanket_violation(joint, network, set)) return violation;
  }
  return std::nullopt;
}

}  // namespace

bool is_independent(const FactorGraph& distribution, const Independence& statement,
                    const MarkovOptions& options) {
  statement.check(distribution.num_variables());
  return JointTable(distribution, options).is_independent(statement);
}

MarkovViolations markov_violations(const FactorGraph& distribution, const Network& network,
                                   const MarkovOptions& options) {
  const Deadline deadline(options.budget);
  const JointTable joint(distribution, options);
  joint.check(network);
  if (const auto local = local_violation(joint, network)) {
    return {.pairwise = pairwise_violation(joint, network), .local = local, .global = local};
  }
  if (joint.positive()) return {};
  if (factorise(distribution, network, {options.tolerance, deadline.rest()}).factors) return {};
  return {.global = global_violation(joint, network)};
}

}  // namespace sepset
