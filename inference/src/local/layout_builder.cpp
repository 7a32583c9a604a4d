// Lays out a FactorGraph.

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "local/layout.hpp"
#include "sepset/graph/incidence.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/inference/results.hpp"

namespace sepset::local {
namespace {

constexpr std::size_t largest_wide_table = 1024;  // Spare lanes would waste too much on more.
constexpr std::size_t work_per_message = 30;      // The exponential, the logarithm and so on.

// Numbers distinct keys as they come.
class Numbering {
 public:
  std::uint32_t operator()(const std::vector<std::uint32_t>& key) {
    if (numbers_.empty() || !std::ranges::equal(latest_->first, key, std::equal_to())) {
      latest_ = numbers_.try_emplace(key, static_cast<std::uint32_t>(numbers_.size())).first;
    }
    return latest_->second;
  }

 private:
  std::map<std::vector<std::uint32_t>, std::uint32_t> numbers_;
  decltype(numbers_)::iterator latest_;
};

}  // namespace

class Layout::Builder {
 public:
  Builder(Layout& layout, const FactorGraph& graph, const LayoutOptions& options)
      : layout_(layout), graph_(graph), options_(options) {
    find_kinds();
    reserve();
    // A table is stored when it is added, so one that lies before another's has been seen, or is
    // at least out of order. Only those are worth looking up.
    const double* furthest = nullptr;
    may_be_shared_.resize(graph.num_factors());
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      const double* const table = graph.factor(f).log_potentials.data();
      may_be_shared_[f] = furthest != nullptr && table <= furthest;
      if (!may_be_shared_[f]) furthest = table;
    }
    layout.places_.resize(graph.num_variables());
  }

  void add_class(std::span<const Variable> members) {
    members_.assign(members.begin(), members.end());
    if (members.size() > 1) {
      std::ranges::stable_sort(members_, {}, [&](Variable v) { return kinds_[v]; });
    }
    for (std::span<const Variable> rest = members_; !rest.empty();) {
      std::size_t alike = 1;
      const std::size_t most = fits_wide_block(rest[0]) ? std::min(rest.size(), options_.lanes) : 1;
      while (alike < most && kinds_[rest[alike]] == kinds_[rest[0]]) ++alike;
      if (4 * alike < options_.lanes) alike = 1;
      add_block(rest.first(alike));
      rest = rest.subspan(alike);
    }
    layout_.class_starts_.push_back(static_cast<std::uint32_t>(layout_.blocks_.size()));
  }

  // Until now the links have named variables.
  void finish() {
    layout_.link_steps_.resize(layout_.link_sites_.size());
    for (std::size_t k = 0; k < layout_.link_sites_.size(); ++k) {
      const auto v = static_cast<Variable>(layout_.link_sites_[k]);
      layout_.link_sites_[k] = static_cast<std::int32_t>(layout_.site(v));
      layout_.link_steps_[k] = static_cast<std::int32_t>(layout_.block_of(v).width);
    }
    check_size();
  }

 private:
  // Sorts each variable's factors by shape. Variables of one kind can share a block.
  void find_kinds() {
    const Ragged<std::uint32_t> all_factors = factors_of_variables(graph_);
    factors_.reserve(all_factors.size(), all_factors.values().size());
    kinds_.reserve(all_factors.size());
    Numbering kinds;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> shaped;
    std::vector<std::uint32_t> key;
    for (Variable v = 0; v < graph_.num_variables(); ++v) {
      shaped.clear();
      for (const std::uint32_t f : all_factors[v]) {
        const auto scope = graph_.factor(f).scope;
        if (scope.size() > 1) shaped.emplace_back(shape_of(scope, v), f);
      }
      std::ranges::sort(shaped);
      key.assign(1, states_of(v));
      const std::span<std::uint32_t> row = factors_.add_row(shaped.size());
      for (std::size_t k = 0; k < shaped.size(); ++k) {
        key.push_back(shaped[k].first);
        row[k] = shaped[k].second;
      }
      kinds_.push_back(kinds(key));
    }
  }

  // Room that is never touched costs nothing, but growing an array touches its memory again.
  void reserve() {
    const std::size_t ends = factors_.values().size();
    layout_.blocks_.reserve(graph_.num_variables());
    layout_.work_before_.reserve(graph_.num_variables() + 1);
    layout_.variables_.reserve(2 * graph_.num_variables());
    layout_.slots_.reserve(ends);
    layout_.links_.reserve(ends);
    layout_.factors_.reserve(2 * ends);
    layout_.link_sites_.reserve(2 * ends);
  }

  // Names the numbers of states of the scope's other variables.
  std::uint32_t shape_of(std::span<const Variable> scope, Variable v) {
    shape_.clear();
    for (const Variable u : scope) {
      if (u != v) shape_.push_back(states_of(u));
    }
    return shapes_(shape_);
  }

  [[nodiscard]] std::uint32_t states_of(Variable v) const {
    return static_cast<std::uint32_t>(graph_.num_states(v));
  }

  [[nodiscard]] double weight_of(std::uint32_t f) const {
    return options_.weights.empty() ? 1 : options_.weights[f];
  }

  [[nodiscard]] bool fits_wide_block(Variable v) const {
    return states_of(v) <= options_.widest_states &&
           std::ranges::all_of(factors_[v], [&](std::uint32_t f) {
             return graph_.factor(f).log_potentials.size() <= largest_wide_table;
           });
  }

  void add_block(std::span<const Variable> members) {
    Sizes& sizes = layout_.sizes_;
    const std::size_t lanes = options_.lanes;
    const std::size_t width = members.size() > 1 ? lanes : 1;
    const std::size_t states = states_of(members[0]);
    Block block{
        .states = static_cast<std::uint32_t>(states),
        .width = static_cast<std::uint32_t>(width),
        .size = static_cast<std::uint32_t>(members.size()),
        .first_site = static_cast<std::uint32_t>(sizes.sites),
        .first_slot = static_cast<std::uint32_t>(layout_.slots_.size()),
        .num_slots = static_cast<std::uint32_t>(factors_[members[0]].size()),
        .row = static_cast<std::uint32_t>(sizes.rows),
        .row_length = static_cast<std::uint32_t>((states * width + lanes - 1) / lanes * lanes)};
    for (std::uint32_t lane = 0; lane < width; ++lane) {
      const Variable v = members[std::min(lane, block.size - 1)];
      layout_.variables_.push_back(v);
      if (lane >= block.size) continue;
      layout_.places_[v] = {static_cast<std::uint32_t>(layout_.blocks_.size()),
                            block.first_site + lane};
    }
    std::size_t work = work_per_message;
    for (std::size_t k = 0; k < block.num_slots; ++k) {
      const Slot& slot = add_slot(block, k);
      work += (slot.rows + work_per_message) * (block.row_length / lanes);
    }
    sizes.sites += width;
    sizes.rows += block.row_length;
    sizes.longest_row = std::max<std::size_t>(sizes.longest_row, block.row_length);
    sizes.most_slot_numbers =
        std::max(sizes.most_slot_numbers, std::size_t{block.num_slots} * block.row_length);
    layout_.blocks_.push_back(block);
    layout_.work_before_.push_back(layout_.work_before_.back() + work);
  }

  const Slot& add_slot(const Block& block, std::size_t k) {
    Sizes& sizes = layout_.sizes_;
    const Variable* const variables = layout_.variables(block);
    const FactorGraph::Factor first = graph_.factor(factors_[variables[0]][k]);
    Slot slot{.table = sizes.tables,
              .rows = static_cast<std::uint32_t>(first.log_potentials.size() / block.states),
              .message = static_cast<std::uint32_t>(sizes.messages),
              .first_lane = static_cast<std::uint32_t>(layout_.factors_.size()),
              .first_link = static_cast<std::uint32_t>(layout_.links_.size()),
              .num_links = static_cast<std::uint16_t>(first.scope.size() - 1),
              .owns_table = true};
    const std::size_t first_link_lane = layout_.link_sites_.size();
    for (const Variable u : first.scope) {
      if (u == variables[0]) continue;
      layout_.links_.push_back(
          {states_of(u), static_cast<std::uint32_t>(layout_.link_sites_.size())});
      layout_.link_sites_.resize(layout_.link_sites_.size() + block.width);
    }
    const std::size_t position = position_in(first.scope, variables[0]);
    const double weight = weight_of(factors_[variables[0]][k]);
    bool one_table = true;
    for (std::size_t lane = 0; lane < block.width; ++lane) {
      const std::uint32_t f = factors_[variables[lane]][k];
      const FactorGraph::Factor factor = graph_.factor(f);
      layout_.factors_.push_back(f);
      std::size_t at = first_link_lane + lane;
      for (const Variable u : factor.scope) {
        if (u == variables[lane]) continue;
        layout_.link_sites_[at] = static_cast<std::int32_t>(u);
        at += block.width;
      }
      one_table = one_table && may_be_shared_[f] && factor.scope[position] == variables[lane] &&
                  factor.log_potentials.data() == first.log_potentials.data() &&
                  weight_of(f) == weight;
    }
    if (one_table) {
      const auto [copy, is_new] =
          shared_tables_.try_emplace({first.log_potentials.data(), position,
                                      shape_of(first.scope, variables[0]), block.width, weight},
                                     slot.table);
      slot.table = copy->second;
      slot.owns_table = is_new;
    }
    if (slot.owns_table) sizes.tables += first.log_potentials.size() * block.width;
    sizes.messages += options_.whole_messages ? block.row_length : block.message_length();
    sizes.most_table_rows = std::max(sizes.most_table_rows, std::size_t{slot.rows} * block.width);
    return layout_.slots_.emplace_back(slot);
  }

  void check_size() const {
    const Sizes& sizes = layout_.sizes_;
    constexpr std::size_t limit = std::numeric_limits<std::int32_t>::max();
    const std::size_t longest =
        std::max({sizes.messages, sizes.rows, sizes.most_table_rows, layout_.link_sites_.size()});
    if (longest > limit) {
      throw Error(fmt::format("the graph's messages would hold {} numbers; the limit is {}.",
                              longest, limit));
    }
    const auto bytes =
        static_cast<double>((sizes.tables + sizes.messages + sizes.rows) * options_.number_bytes);
    if (const auto allowed = static_cast<double>(options_.memory); allowed > 0 && bytes > allowed) {
      throw OverBudget(
          fmt::format("the tables and messages would need {} of memory; the limit is {}.",
                      format_bytes(bytes), format_bytes(allowed)));
    }
    require_memory(bytes, "the tables and messages");
  }

  Layout& layout_;
  const FactorGraph& graph_;
  const LayoutOptions& options_;
  Ragged<std::uint32_t> factors_;  // Of each variable, in the order of its slots.
  std::vector<std::uint32_t> kinds_;
  std::vector<bool> may_be_shared_;
  Numbering shapes_;
  // By the table, the variable's position, the shape, the width and the weight.
  std::map<std::tuple<const double*, std::size_t, std::uint32_t, std::uint32_t, double>,
           std::size_t>
      shared_tables_;
  std::vector<std::uint32_t> shape_;
  std::vector<Variable> members_;
};

Layout::Layout(const FactorGraph& graph, const Ragged<Variable>& classes,
               const LayoutOptions& options)
    : lanes_(options.lanes), num_factors_(graph.num_factors()) {
  Builder builder(*this, graph, options);
  for (std::size_t k = 0; k < classes.size(); ++k) builder.add_class(classes[k]);
  builder.finish();
}

}  // namespace sepset::local
