#include <cmath>

#include "sepset/graph/support/random.hpp"
#include "sepset/learning/graph/training.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// An 8 by 8 grid with a field on each spin and a coupling on each edge, each a group of its own.
class IsingGrid {
 public:
  IsingGrid() {
    schema_.add_kind(2);
    for (Variable v = 0; v < size; ++v) add_factor({v}, 0.3);
    for (Variable v = 0; v < size; ++v) {
      if (v % side + 1 < side) add_factor({v, v + 1}, 0.5);
      if (v + side < size) add_factor({v, v + side}, 0.5);
    }
  }

  // By a Gibbs sampler of its own.
  GraphExamples draw(std::size_t samples) {
    GraphExamples examples;
    examples.add_graph();
    examples.add_variables(0, size);
    for (GroupId f = 0; f < scopes_.size(); ++f) examples.add_factor(f, scopes_[f]);
    for (int k = 0; k < 100; ++k) sweep();
    for (std::size_t k = 0; k < samples; ++k) {
      for (int i = 0; i < 4; ++i) sweep();
      examples.add_labels(states_);
    }
    return examples;
  }

  // The root mean square error of the fields and couplings.
  [[nodiscard]] double error(const GraphExamples& examples, GraphLoss loss) const {
    const GraphTrainingResult result = train_graph_crf(schema_, examples, {.loss = loss});
    CHECK(result.converged());
    double squares = 0;
    for (GroupId f = 0; f < truth_.size(); ++f) {
      const auto weight = [&](ListView<State> states) {
        return result.weights.weight(f, GraphWeights::bias, states);
      };
      squares +=
          std::pow((f < size ? weight({1}) - weight({0}) : weight({0, 0})) / 2 - truth_[f], 2);
    }
    return std::sqrt(squares / static_cast<double>(truth_.size()));
  }

 private:
  static constexpr Variable side = 8;
  static constexpr Variable size = side * side;

  void add_factor(const std::vector<Variable>& scope, double largest) {
    const bool is_edge = scope.size() == 2;
    schema_.add_group({.kinds = std::vector<KindId>(scope.size(), 0),
                       .tying = is_edge ? Tying::potts : Tying::none});
    scopes_.push_back(scope);
    truth_.push_back(random_.uniform(-largest, largest));
    if (!is_edge) return;
    neighbours_[scope[0]].emplace_back(scope[1], truth_.back());
    neighbours_[scope[1]].emplace_back(scope[0], truth_.back());
  }

  void sweep() {
    for (Variable v = 0; v < size; ++v) {
      double field = truth_[v];
      for (const auto& [u, coupling] : neighbours_[v])
        field += states_[u] == 1 ? coupling : -coupling;
      states_[v] = random_.uniform() * (1 + std::exp(-2 * field)) < 1 ? 1 : 0;
    }
  }

  Random random_{1};
  GraphSchema schema_;
  std::vector<std::vector<Variable>> scopes_;
  std::vector<double> truth_;
  std::vector<std::vector<std::pair<Variable, double>>> neighbours_{size};
  Assignment states_ = Assignment(size, 0);
};

TEST_CASE("The weights of an Ising grid are recovered ever better from more samples",
          "[graph-crf]") {
  IsingGrid grid;
  const GraphExamples few = grid.draw(250);
  const GraphExamples many = grid.draw(4000);
  for (const GraphLoss loss :
       {GraphLoss::pseudo_likelihood, GraphLoss::contrastive_divergence, GraphLoss::exact}) {
    CAPTURE(name_of(loss));
    const double error = grid.error(many, loss);
    CHECK(error < 0.025);
    CHECK(grid.error(few, loss) > 3 * error);  // In theory, 4 times.
  }
}

TEST_CASE("The errors on an Ising grid, for the manual", "[.ising-figures]") {
  IsingGrid grid;
  for (const std::size_t samples : {100, 1000, 10000, 100000}) {
    const GraphExamples examples = grid.draw(samples);
    for (const GraphLoss loss : {GraphLoss::exact, GraphLoss::bethe, GraphLoss::pseudo_likelihood,
                                 GraphLoss::contrastive_divergence}) {
      WARN(samples << " samples, " << name_of(loss) << ": " << grid.error(examples, loss));
    }
  }
}

}  // namespace
}  // namespace sepset::test
