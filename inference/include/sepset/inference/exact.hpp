#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/support/budget.hpp"
#include "sepset/inference/results.hpp"

// Exact inference on any graph. Log Z is variable elimination; the other answers also go back down
// the junction tree that the elimination builds. Zeros and evidence are propagated first, and the
// search for a plan takes a share of the time that the plan will. Tables that exceed the budget's
// memory are computed again when needed, or shrunk by conditioning on some variables.
namespace sepset {

struct ExactCost {
  std::size_t width = 0;  // The most variables in a clique, less one.
  double bytes = 0;
  double seconds = 0;           // A rough forecast.
  std::size_t conditioned = 0;  // How many variables are conditioned on to save memory.
};

struct ExactOptions {
  Evidence evidence;
  Budget budget;
  double max_forecast =
      3600;  // Seconds. A plan that would take longer is refused, as is one beyond the time limit.
  bool factor_marginals = false;
  std::vector<Variable> order;  // To eliminate in this order, instead of searching for one.
  double expected_queries = 1;  // More of them pay for a longer search.
  std::uint64_t seed = 0;
  std::function<void(const ExactCost&)> on_plan;  // Called before the plan is carried out.
};

// No plan fits the budget.
class TooLarge : public OverBudget {
 public:
  TooLarge(const std::string& message, const ExactCost& needed)
      : OverBudget(message), cost(needed) {}
  ExactCost cost;
};

// Compiled once, it answers many queries, one at a time. The options' evidence holds for all of
// them, and their time limit for each.
class JunctionTree {
 public:
  // It refers to the graph, which must outlive it or be replaced through set_potentials.
  explicit JunctionTree(const FactorGraph& graph, const ExactOptions& options = {});
  explicit JunctionTree(FactorGraph&& graph, const ExactOptions& options = {}) = delete;
  JunctionTree(JunctionTree&&) noexcept;
  JunctionTree& operator=(JunctionTree&&) noexcept;
  ~JunctionTree();

  // Goes over to another graph. If only the potentials differ, and their zeros and independences
  // are the same, the plan is kept.
  void set_potentials(const FactorGraph& graph);
  void set_potentials(FactorGraph&& graph) = delete;

  [[nodiscard]] double log_partition(const Evidence& evidence = {});
  [[nodiscard]] MarginalsResult marginals(const Evidence& evidence = {});
  [[nodiscard]] MapResult map(const Evidence& evidence = {});
  [[nodiscard]] std::vector<Assignment> samples(std::size_t count, std::uint64_t seed,
                                                const Evidence& evidence = {});

  [[nodiscard]] const ExactCost& cost() const;  // Of marginals().

 private:
  std::unique_ptr<class CompiledGraph> compiled_;
};

[[nodiscard]] double exact_log_partition(const FactorGraph& graph,
                                         const ExactOptions& options = {});
[[nodiscard]] MarginalsResult exact_marginals(const FactorGraph& graph,
                                              const ExactOptions& options = {});
[[nodiscard]] MapResult exact_map(const FactorGraph& graph, const ExactOptions& options = {});
// Fewer than `count` if the time runs out.
[[nodiscard]] std::vector<Assignment> exact_samples(const FactorGraph& graph, std::size_t count,
                                                    const ExactOptions& options = {});

// The joint distribution of some variables. The last runs fastest.
[[nodiscard]] std::vector<double> joint_marginal(const FactorGraph& graph,
                                                 const std::vector<Variable>& variables,
                                                 const ExactOptions& options = {});

// The likeliest states of the query's variables, in its order, when the others are summed out. The
// score is the log of that sum.
[[nodiscard]] MapResult marginal_map(const FactorGraph& graph, const std::vector<Variable>& query,
                                     const ExactOptions& options = {});

}  // namespace sepset
