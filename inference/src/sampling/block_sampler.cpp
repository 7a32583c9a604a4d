// Sweeps block by block, in double: messages go up each tree, then draws and marginals come down.

#include <cmath>

#include "local/kernels.hpp"
#include "sampling/block_plan.hpp"
#include "sampling/sampler.hpp"
#include "sepset/graph/incidence.hpp"

namespace sepset::sampling {
namespace {

using Node = BlockPlan::Node;

struct Blocks {
  const FactorGraph& graph;
  std::vector<BlockPlan> plans;  // Each sweep takes one at random.
  std::vector<double> peaks;     // Of each factor; of a unary, its part of their sum's peak.
};

class BlockWalker final : public Walker {
 public:
  explicit BlockWalker(const Blocks& blocks)
      : blocks_(blocks), states_(blocks.graph.num_variables()), sums_(variable_rows(blocks.graph)) {
    std::size_t most = 0;
    for (const BlockPlan& plan : blocks.plans) most = std::max(most, plan.most_block_entries);
    tables_.resize(most);
    rows_.resize(most);
    weights_.resize(most + lanes_, 0.0);
  }

  void set(const Assignment& assignment) override { states_ = assignment; }
  void get(Assignment& assignment) const override { assignment = states_; }

  void sweep(Random& random, const Softening& softening, bool record) override {
    plan_ = &blocks_.plans[random.below(blocks_.plans.size())];
    std::size_t begin = 0;
    for (const std::size_t end : plan_->partition.block_ends) {
      const std::span<const Node> block(&plan_->nodes[begin], end - begin);
      for (std::size_t k = begin; k < end; ++k) collect_terms(k, softening);
      for (std::size_t k = block.size(); k-- > 0;) {
        condition(block[k], k > 0);
        if (k > 0) send_up(block[k], block[block[k].parent]);
      }
      for (std::size_t k = begin; k < end; ++k) draw(k, random);
      for (std::size_t k = 0; k < block.size() && record; ++k) {
        if (k > 0) make_joint(block[k], block[block[k].parent]);
        add_marginal(block[k]);
      }
      begin = end;
    }
  }

  void drain(std::span<double> sums) override {
    std::ranges::transform(sums, sums_.values(), sums.begin(), std::plus());
    std::ranges::fill(sums_.values(), 0);
  }

  [[nodiscard]] double log_ratio(const Softening& from, const Softening& to) const override {
    const FactorGraph& graph = blocks_.graph;
    double total = 0;
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      const auto [scope, table] = graph.factor(f);

      const double entry = table[graph.entry(f, states_)] - blocks_.peaks[f];
      total +=
          scope.size() > 1 ? to(entry) - from(entry) : (to.unary_scale - from.unary_scale) * entry;
    }
    return total;
  }

 private:
  std::span<double> table_of(const Node& node) {
    return {&tables_[node.table], std::size_t{node.rows} * node.states};
  }

  void collect_terms(std::size_t k, const Softening& softening) {
    const std::span<double> table = table_of(plan_->nodes[k]);
    std::ranges::fill(table, 0);
    auto outsider = plan_->outsiders[k].begin();
    for (const BlockPlan::Term& term : plan_->terms[k]) {
      const double* slice = term.log_potentials;
      for (const auto end = outsider + term.num_outsiders; outsider != end; ++outsider) {
        slice += states_[outsider->variable] * outsider->stride;
      }
      const std::span<const std::size_t> offsets = plan_->maps[term.map];
      const Softening soften = term.joins ? softening : softening.for_unary();
      const double peak = blocks_.peaks[term.factor];
      for (std::size_t e = 0; e < table.size(); ++e) table[e] += soften(slice[offsets[e]] - peak);
    }
  }

  // Turns each row of logs into a distribution, or zeros. Its log sum is left in rows_, on request.
  void condition(const Node& node, bool with_log_sums) {
    const std::span<double> table = table_of(node);
    const std::size_t states = node.states;
    for (std::size_t r = 0; r < node.rows; ++r) {
      rows_[r] = std::ranges::max(table.subspan(r * states, states));
      const double shift = rows_[r] == forbidden ? 0 : rows_[r];
      for (std::size_t e = r * states; e < (r + 1) * states; ++e) weights_[e] = table[e] - shift;
    }
    exponentiate(table.size());
    for (std::size_t r = 0; r < node.rows; ++r) {
      double total = 0;
      for (std::size_t e = r * states; e < (r + 1) * states; ++e) total += weights_[e];
      const double scale = total > 0 ? 1 / total : 0;
      for (std::size_t e = r * states; e < (r + 1) * states; ++e) table[e] = weights_[e] * scale;
      if (with_log_sums && total > 1) rows_[r] += std::log(total);
    }
  }

  void exponentiate(std::size_t count) {
    if (count < 2 * lanes_) {
      for (double& x : std::span(weights_).first(count))
        x = x == 0 ? 1 : x < -705 ? 0 : std::exp(x);
      return;
    }
    const auto padded = std::span(weights_).first((count + lanes_ - 1) / lanes_ * lanes_);
    std::ranges::fill(padded.subspan(count), 0);
    local::message_kernels<double>().exponentiate(padded);
  }

  void send_up(const Node& node, const Node& parent) {
    const std::span<double> table = table_of(parent);
    const std::span<const std::size_t> rows = plan_->maps[node.parent_map];
    for (std::size_t e = 0; e < table.size(); ++e) table[e] += rows_[rows[e]];
  }

  void draw(std::size_t k, Random& random) {
    const Node& node = plan_->nodes[k];
    const std::span<const Variable> family = plan_->partition.families[k];
    std::size_t row = 0;
    for (const Variable u : family.first(family.size() - 1)) {
      row = row * blocks_.graph.num_states(u) + states_[u];
    }
    states_[node.variable] =
        static_cast<State>(random.choose(table_of(node).subspan(row * node.states, node.states)));
  }

  // p(family) = p(parents) p(variable | parents), where the parent's table is already joint.
  void make_joint(const Node& node, const Node& parent) {
    const std::span<const double> joint = table_of(parent);
    const std::span<const std::size_t> rows = plan_->maps[node.parent_map];
    std::fill_n(rows_.begin(), node.rows, 0);
    for (std::size_t e = 0; e < joint.size(); ++e) rows_[rows[e]] += joint[e];
    for (std::size_t r = 0; r < node.rows; ++r) {
      for (double& p : table_of(node).subspan(r * node.states, node.states)) p *= rows_[r];
    }
  }

  void add_marginal(const Node& node) {
    const double* joint = table_of(node).data();
    for (std::size_t r = 0; r < node.rows; ++r) {
      for (double& sum : sums_[node.variable]) sum += *joint++;
    }
  }

  const Blocks& blocks_;
  const BlockPlan* plan_ = nullptr;
  std::size_t lanes_ = local::layout_options<double>({}).lanes;
  Assignment states_;
  Marginals sums_;
  Buffer<double> tables_;
  Buffer<double> rows_;  // A number for each row of one table.
  Buffer<double> weights_;
};

class BlockSampler final : public Sampler {
 public:
  BlockSampler(const FactorGraph& graph, GibbsScheme scheme, const Budget& budget,
               std::uint64_t seed)
      : scheme_(scheme), blocks_{graph, {}, std::vector<double>(graph.num_factors())} {
    const Ragged<double> unaries = summed_unaries(graph);
    for (std::size_t f = 0; f < graph.num_factors(); ++f) {
      const auto [scope, table] = graph.factor(f);
      const std::span<const double> whole = scope.size() == 1 ? unaries[scope[0]] : table;
      blocks_.peaks[f] = table[std::ranges::max_element(whole) - whole.begin()];
    }
    const Ragged<std::uint32_t> factors_of = factors_of_variables(graph);
    if (scheme == GibbsScheme::single_site) {
      blocks_.plans.emplace_back(graph, factors_of, single_sites(graph));
      return;
    }
    // Variables that one partition separates are together in another.
    constexpr std::size_t most_plans = 32;
    const double room = std::min(budget.bytes() / 2, 8e6);
    Random random(seed);
    for (double bytes = 0; blocks_.plans.size() < (bytes < room ? most_plans : 2);) {
      throw_if_cancelled(budget.stop);
      bytes += blocks_.plans.emplace_back(graph, factors_of, grow_trees(graph, factors_of, random))
                   .bytes();
    }
  }

  [[nodiscard]] GibbsScheme scheme() const override { return scheme_; }
  [[nodiscard]] double cost() const override { return blocks_.plans.front().cost; }
  [[nodiscard]] std::unique_ptr<Walker> walker(const ThreadPool* /*pool*/) const override {
    return std::make_unique<BlockWalker>(blocks_);
  }

 private:
  GibbsScheme scheme_;
  Blocks blocks_;
};

}  // namespace

std::unique_ptr<Sampler> block_sampler(const FactorGraph& graph, GibbsScheme scheme,
                                       const Budget& budget, std::uint64_t seed) {
  return std::make_unique<BlockSampler>(graph, scheme, budget, seed);
}

}  // namespace sepset::sampling
