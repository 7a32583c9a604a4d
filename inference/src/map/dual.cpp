#include "map/dual.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sepset/graph/incidence.hpp"

namespace sepset::map {
namespace {

using local::Block;
using local::Slot;

// Each variable is in the class after the last of its lower neighbours: on a grid, a diagonal.
// Going class by class then gives the same messages as going variable by variable.
Ragged<Variable> wavefronts(const FactorGraph& graph) {
  const Ragged<std::uint32_t> factors = factors_of_variables(graph);
  std::vector<std::uint32_t> next_front(graph.num_factors());
  std::vector<std::uint32_t> fronts(graph.num_variables());
  std::vector<std::uint32_t> counts;
  for (Variable v = 0; v < fronts.size(); ++v) {
    for (const std::uint32_t f : factors[v]) fronts[v] = std::max(fronts[v], next_front[f]);
    for (const std::uint32_t f : factors[v]) next_front[f] = fronts[v] + 1;
    if (fronts[v] == counts.size()) counts.push_back(0);
    ++counts[fronts[v]];
  }
  Ragged<Variable> classes;
  for (std::uint32_t& count : counts) classes.add_row(std::exchange(count, 0));
  for (Variable v = 0; v < fronts.size(); ++v) classes[fronts[v]][counts[fronts[v]]++] = v;
  return classes;
}

local::LayoutOptions dual_layout_options(const Budget& budget) {
  local::LayoutOptions options = local::layout_options<double>(budget);
  options.whole_messages = true;
  return options;
}

}  // namespace

Dual::Dual(const FactorGraph& graph, const Budget& budget)
    : graph_(graph),
      pool_(budget.threads),
      layout_(graph, wavefronts(graph), dual_layout_options(budget)),
      potentials_(local::load_potentials<double>(graph, layout_, pool_)),
      addresses_(layout_.message_addresses()),
      shares_up_(find_shares(Direction::up)),
      shares_down_(find_shares(Direction::down)),
      messages_(layout_.sizes().messages, 0.0),
      states_(layout_.sizes().sites),
      workspaces_(pool_.size(), local::Workspace<double>(layout_)) {}

// A factor with a variable ahead gets 1 / max(such factors, the others). Sites rise with the class.
Buffer<double> Dual::find_shares(Direction direction) const {
  Buffer<double> shares;
  shares.reserve(addresses_.size());
  for (const Block& block : layout_.blocks()) {
    const std::span<const Slot> slots = layout_.slots(block);
    shares.resize(shares.size() + slots.size() * block.width);
    for (std::size_t lane = 0; lane < block.width; ++lane) {
      const auto is_ahead = [&](const local::Link& link) {
        const bool is_higher = std::cmp_greater(layout_.link_sites(link)[lane], block.first_site);
        return is_higher == (direction == Direction::up);
      };
      double ahead = 0;
      for (const Slot& slot : slots) {
        shares[slot.first_lane + lane] = std::ranges::any_of(layout_.links(slot), is_ahead) ? 1 : 0;
        ahead += shares[slot.first_lane + lane];
      }
      const double parts = std::max(ahead, block.num_slots - ahead);
      for (const Slot& slot : slots) shares[slot.first_lane + lane] /= parts;
    }
  }
  return shares;
}

double Dual::sweep(Direction direction, DualKernels::Visit visit) {
  const bool up = direction == Direction::up;
  const double* const previous_shares = (up ? shares_down_ : shares_up_).data();
  const DualView view{.layout = &layout_,
                      .unary = potentials_.unary.data(),
                      .tables = potentials_.tables.data(),
                      .bands = potentials_.bands_or_null(),
                      .addresses = addresses_.data(),
                      .shares = (up ? shares_up_ : shares_down_).data(),
                      .previous_shares = has_swept_ ? previous_shares : nullptr,
                      .messages = messages_.data(),
                      .states = states_.data()};
  std::vector<double> totals(pool_.size());
  const local::Layout::Task task = [&](std::size_t part, std::span<const Block> blocks) {
    totals[part] += visit(view, blocks, workspaces_[part]);
  };
  const std::size_t classes = layout_.num_classes();
  for (std::size_t k = 0; k < classes; ++k) {
    layout_.in_parallel(pool_, layout_.blocks(up ? k : classes - 1 - k), task);
  }
  has_swept_ = true;
  return std::accumulate(totals.begin(), totals.end(), potentials_.constant);
}

double Dual::iterate() {
  sweep(Direction::up, dual_kernels().update);
  return sweep(Direction::down, dual_kernels().update);
}

Assignment Dual::decode() {
  std::ranges::fill(states_, -1);
  sweep(Direction::up, dual_kernels().decode);
  Assignment assignment(graph_.num_variables());
  for (Variable v = 0; v < assignment.size(); ++v) {
    assignment[v] = static_cast<State>(states_[layout_.site(v)]);
  }
  return assignment;
}

double rounding_error(double log_score) {
  return log_score == forbidden ? 0 : 1e-9 + 1e-12 * std::abs(log_score);
}

bool close_gap(MapResult& result) {
  const double gap = result.upper_bound.value_or(unlimited) - result.log_score;
  if (gap > rounding_error(result.log_score)) return false;
  result.upper_bound = result.log_score + std::max(gap, 0.0);
  result.guarantee = Guarantee::exact;
  result.converged = true;
  return true;
}

}  // namespace sepset::map
