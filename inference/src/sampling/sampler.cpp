#include "sampling/sampler.hpp"

#include <fmt/core.h>

#include "local/potentials.hpp"
#include "sepset/graph/table_memo.hpp"

namespace sepset::sampling {

std::unique_ptr<Sampler> make_sampler(const FactorGraph& graph, GibbsScheme scheme,
                                      const Budget& budget, const ThreadPool& pool,
                                      std::uint64_t seed, const local::Arrangements* kept) {
  if (scheme == GibbsScheme::automatic || scheme == GibbsScheme::colours) {
    constexpr double widest_spread_in_float = 500;  // Rounding then moves a log by 1.5e-5 at most.
    if (local::largest_spread(graph) <= widest_spread_in_float) {
      return colour_sampler(graph, budget, pool, kept);
    }
    scheme = GibbsScheme::single_site;
  }
  return block_sampler(graph, scheme, budget, seed);
}

Ragged<double> summed_unaries(const FactorGraph& graph) {
  Ragged<double> sums = variable_rows(graph);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    if (scope.size() != 1) continue;
    std::ranges::transform(sums[scope[0]], table, sums[scope[0]].begin(), std::plus());
  }
  return sums;
}

bool has_zeros(const FactorGraph& graph) {
  TableMemo forbids([](auto table) { return std::ranges::find(table, forbidden) != table.end(); });
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    if (forbids(graph.factor(f).log_potentials)) return true;
  }
  return false;
}

void check_count(std::string_view what, std::size_t count, std::size_t most) {
  if (count >= 1 && count <= most) return;
  throw Error(fmt::format("{} is {}, but must be from 1 to {}.", what, count, most));
}

}  // namespace sepset::sampling
