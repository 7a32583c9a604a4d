#include "sepset/graph/structure/cliques.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// Visits what `clique` becomes with one or more of the candidates, which are adjacent to all of it.
bool extend(const Network& network, std::vector<Variable>& clique,
            std::span<const Variable> candidates, const CliqueVisitor& visit) {
  std::vector<Variable> common;
  for (const Variable v : candidates) {
    auto fewer = network.neighbours(v);
    auto more = candidates;
    if (fewer.size() > more.size()) std::swap(fewer, more);
    common.clear();
    std::ranges::copy_if(fewer, std::back_inserter(common),
                         [&](Variable u) { return u > v && std::ranges::binary_search(more, u); });
    clique.push_back(v);
    if (!visit(clique) || !extend(network, clique, common, visit)) return false;
    clique.pop_back();
  }
  return true;
}

std::vector<Variable> up_to(std::size_t count) {
  std::vector<Variable> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Ragged<Variable> collect(decltype(for_each_clique) search, const Network& network,
                         const CliqueOptions& options) {
  const double memory = options.budget.bytes();
  Ragged<Variable> found;
  const auto keep = [&](std::span<const Variable> clique) {
    if (found.size() == options.max_cliques) {
      throw Error(fmt::format("there are more than {} cliques, which is the limit.", found.size()));
    }
    // A growing list and its sorted copy take up to three times its size.
    const std::size_t bytes =
        3 * (found.values().size_bytes() + sizeof(std::size_t) * found.size());
    if (static_cast<double>(bytes) > memory) {
      throw Error(fmt::format("the cliques need more than {} of memory.", format_bytes(memory)));
    }
    found.add_row(clique);
    return true;
  };
  if (!search(network, keep, options.budget)) {
    throw Error(fmt::format("the time ran out after {} cliques.", found.size()));
  }
  std::vector<Variable> order = up_to(found.size());
  std::ranges::sort(order, std::ranges::lexicographical_compare,
                    [&](Variable k) { return found[k]; });
  Ragged<Variable> sorted;
  sorted.reserve(found.size(), found.values().size());
  for (const Variable k : order) sorted.add_row(found[k]);
  return sorted;
}

}  // namespace

bool for_each_clique(const Network& network, const CliqueVisitor& visit, const Budget& budget) {
  const Deadline deadline(budget);
  std::size_t count = 0;
  const auto visit_in_time = [&](std::span<const Variable> clique) {
    return (count++ % 256 != 0 || !deadline.passed()) && visit(clique);
  };
  std::vector<Variable> clique;
  return extend(network, clique, up_to(network.num_variables()), visit_in_time);
}

Ragged<Variable> all_cliques(const Network& network, const CliqueOptions& options) {
  return collect(for_each_clique, network, options);
}

Ragged<Variable> maximal_cliques(const Network& network, const CliqueOptions& options) {
  return collect(for_each_maximal_clique, network, options);
}

}  // namespace sepset
