#include "sepset/inference/minimum_cut.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cut/edge_terms.hpp"
#include "cut/two_labels.hpp"
#include "local/open_graph.hpp"

namespace sepset {

class CutSolver::Engine {
 public:
  virtual ~Engine() = default;
  virtual void set_gap(Variable variable, double gap) = 0;
  virtual void set_costs(const UnaryCosts& unary) = 0;
  virtual void add_pair_costs(Variable p, Variable q, cut::PairCosts costs) = 0;
  virtual Assignment& solve() = 0;
};

namespace cut {
namespace {

enum class Use { once, again };

// A node's excess is its gap, the cost of label 1 less that of label 0, plus all that it has
// received from edges and flow. Keeping the latter apart lets an infinite gap be taken back.
template <class Topology>
class Cut final : public CutSolver::Engine {
 public:
  Cut(const Grid& grid, const Topology& lattice, Budget budget, Use use)
      : Cut(lattice, std::move(budget), use) {
    load_edges(grid, topology_, network_, pool_);
    keep_shares();
    set_costs(grid.unary);
  }
  Cut(const GraphEnergy& energy, Budget budget, Use use)
      : Cut(energy.topology(), std::move(budget), use) {
    load_edges(energy, network_);
    keep_shares();
    for (Node v = 0; v < size(); ++v) put_gap(v, energy.unary(v, 1) - energy.unary(v, 0));
  }

  void set_gap(Variable variable, double gap) override {
    check_variable(variable);
    put_gap(variable, gap);
    note_change(variable);
  }

  void set_costs(const UnaryCosts& unary) override {
    if (unary.num_labels() > 2 || std::cmp_not_equal(unary.shape().pixels(), size())) {
      throw Error(
          fmt::format("there are costs for {} labels at {} pixels, but the cut has 2 and {}.",
                      unary.num_labels(), unary.shape().pixels(), size()));
    }
    has_trees_ = false;
    for_each_row_of_gaps(unary, pool_, [&](Node node, std::span<const double> gaps) {
      for (const double gap : gaps) put_gap(node++, gap);
    });
  }

  void add_pair_costs(Variable p, Variable q, PairCosts costs) override {
    const Arc arc = arc_between(p, q);
    const double scale = std::max({std::abs(costs.c01), std::abs(costs.c10)});
    costs.c01 += network_.residual[arc];
    costs.c10 += network_.residual[arc ^ 1];
    const auto terms = exact_terms(costs, scale);
    if (!terms) {
      throw NoGraphCut(
          fmt::format("the edge between variables {} and {} would not be submodular.", p, q));
    }
    network_.residual[arc] = terms->onward;
    network_.residual[arc ^ 1] = terms->back;
    for (const auto& [v, share] : {std::pair(p, terms->lower), std::pair(q, terms->upper)}) {
      network_.excess[v] += share;
      network_.received[v] += share;
      note_change(v);
    }
  }

  Assignment& solve() override {
    const Deadline deadline(budget_);
    const std::vector<StoredNode> changed = std::exchange(changed_, {});
    if (std::exchange(has_trees_, false)) {
      for (const Node node : changed) check_possible(node);
      network_.resume(changed, deadline);
    } else {
      for (Node node = 0; node < size(); ++node) check_possible(node);
      network_.solve(Start::both_sides, pool_, deadline);
    }
    has_trees_ = true;
    labels_.resize(size());
    for (Node node = 0; node < size(); ++node) labels_[node] = network_.bit(node);
    return labels_;
  }

 private:
  Cut(const Topology& topology, Budget budget, Use use)
      : budget_(std::move(budget)),
        pool_(budget_.threads),
        topology_(fitting(topology, budget_)),
        network_(topology_) {
    if (use == Use::again) network_.received.resize(size());
  }
  static Topology fitting(Topology topology, const Budget& budget) {
    Network<Topology>::check_size(topology, 0, budget);
    return topology;
  }

  [[nodiscard]] Node size() const { return static_cast<Node>(topology_.num_nodes()); }

  void keep_shares() {
    for (Node v = 0; v < std::ssize(network_.received); ++v)
      network_.received[v] = network_.excess[v];
  }
  void put_gap(Node node, double gap) {
    network_.excess[node] =
        gap + (network_.received.empty() ? network_.excess[node] : network_.received[node]);
  }
  void check_possible(Node node) const {
    if (std::isnan(network_.excess[node])) throw Impossible();  // Both labels cost +inf.
  }
  // After many changes it is quicker to grow new trees than to mend the old.
  void note_change(Variable variable) {
    has_trees_ = has_trees_ && std::ssize(changed_) < 16 + size() / 16;
    if (has_trees_) changed_.push_back(static_cast<StoredNode>(variable));
  }

  void check_variable(Variable variable) const {
    if (variable < size()) return;
    throw Error(fmt::format("there is no variable {}: the cut has {}, from 0.", variable, size()));
  }
  [[nodiscard]] Arc arc_between(Variable p, Variable q) const {
    check_variable(p);
    check_variable(q);
    const std::optional<Arc> arc = topology_.arc_between(p, q);
    if (!arc) throw Error(fmt::format("there is no edge between variables {} and {}.", p, q));
    return *arc;
  }

  Budget budget_;
  ThreadPool pool_;
  Topology topology_;
  Network<Topology> network_;
  bool has_trees_ = false;
  std::vector<StoredNode> changed_;
  Assignment labels_;
};

using EnginePointer = std::unique_ptr<CutSolver::Engine>;

EnginePointer make_engine(const FactorGraph& graph, const Budget& budget, Use use) {
  const GraphEnergy energy(graph);
  check_two_labels(energy);
  return std::make_unique<Cut<Adjacency>>(energy, budget, use);
}

EnginePointer make_engine(const Grid& grid, const Budget& budget, Use use) {
  grid.check();
  check_two_labels(grid);
  if (grid.compatibility.forbids()) return make_engine(to_factor_graph(grid), budget, use);
  return with_lattice(grid.shape(), grid.neighbourhood, [&]<class L>(const L& lattice) {
    return EnginePointer(std::make_unique<Cut<L>>(grid, lattice, budget, use));
  });
}

}  // namespace
}  // namespace cut

MapResult minimum_cut(const FactorGraph& graph, const CutOptions& options) {
  const local::OpenGraph open(graph, options.evidence);
  Assignment labels = std::move(make_engine(open.graph(), options.budget, cut::Use::once)->solve());
  const double log_score = open.graph().log_score(labels);
  return {.assignment = open.original_assignment(std::move(labels)), .log_score = log_score};
}

GridLabelling minimum_cut(const Grid& grid, const Budget& budget) {
  Assignment labels = std::move(make_engine(grid, budget, cut::Use::once)->solve());
  const double energy = grid.energy(labels, budget.threads);
  return {.labels = std::move(labels), .energy = energy};
}

CutSolver::CutSolver(const Grid& grid, const Budget& budget)
    : engine_(make_engine(grid, budget, cut::Use::again)) {}
CutSolver::CutSolver(const FactorGraph& graph, const Budget& budget)
    : engine_(make_engine(graph, budget, cut::Use::again)) {}
CutSolver::CutSolver(CutSolver&&) noexcept = default;
CutSolver& CutSolver::operator=(CutSolver&&) noexcept = default;
CutSolver::~CutSolver() = default;

void CutSolver::set_costs(Variable variable, double cost_of_0, double cost_of_1) {
  const double gap = cost_of_1 - cost_of_0;
  if (std::isnan(gap) || std::min(cost_of_0, cost_of_1) == -unlimited) {
    throw Error(
        fmt::format("variable {} is given the costs {} and {}. One must be finite, and the "
                    "other finite or +inf.",
                    variable, cost_of_0, cost_of_1));
  }
  engine_->set_gap(variable, gap);
}

void CutSolver::set_costs(const UnaryCosts& unary) { engine_->set_costs(unary); }

void CutSolver::add_pair_costs(Variable p, Variable q,
                               const std::array<std::array<double, 2>, 2>& costs) {
  if (!std::isfinite(costs[0][0] + costs[0][1] + costs[1][0] + costs[1][1])) {
    throw Error(fmt::format("a cost added between variables {} and {} is not finite.", p, q));
  }
  engine_->add_pair_costs(p, q, {costs[0][0], costs[0][1], costs[1][0], costs[1][1]});
}

const Assignment& CutSolver::solve() { return engine_->solve(); }

}  // namespace sepset
