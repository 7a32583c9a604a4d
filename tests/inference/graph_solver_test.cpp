#include "sepset/inference/graph_solver.hpp"

#include <cmath>

#include "inference/graph_cases.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "support/catch.hpp"

namespace sepset::test::graph_cases {
namespace {

template <class T>
constexpr double precision = std::is_same_v<T, float> ? 2e-5 : 1e-11;

template <class T>
struct Answer : GraphSolution {
  std::vector<T> out;

  [[nodiscard]] double distance(const auto& expected) const {
    return max_abs_difference(out, expected);
  }
};

// One solver serves all tests, so that whatever it wrongly keeps between graphs shows.
template <class T>
GraphSolver<T>& solver() {
  static GraphSolver<T> kept;
  return kept;
}

template <class T>
Answer<T> solve(const GraphStructure& structure, const std::vector<T>& potentials,
                const GraphSolverOptions& options, WarmStart* warm = nullptr) {
  std::vector<T> out(potentials.size(), junk);
  const GraphSolution solution = solver<T>().marginals(structure, potentials, out, options, warm);
  return {solution, std::move(out)};
}

template <class T>
void check_exact(const Case<T>& made, GraphMethod method, double tolerance) {
  const GraphStructure structure(made.shape);
  const GraphSolverOptions options{.method = method};
  Assignment best(structure.num_variables());
  if (enumerate_log_partition(made.graph) == forbidden) {
    CHECK_THROWS_AS(solve(structure, made.potentials, options), Impossible);
    CHECK_THROWS_AS(solver<T>().marginals(structure, made.potentials, {}, options), Impossible);
    CHECK_THROWS_AS(solver<T>().best(structure, made.potentials, best, options), Impossible);
    return;
  }
  const MarginalsResult truth = enumerate_marginals(made.graph);
  const Answer<T> answer = solve(structure, made.potentials, options);
  CHECK(answer.guarantee == Guarantee::exact);
  CHECK(std::abs(answer.log_partition - truth.log_partition) < tolerance);
  CHECK(answer.distance(made.laid_out(truth)) < tolerance);
  CHECK(std::abs(solver<T>().marginals(structure, made.potentials, {}, options).log_partition -
                 truth.log_partition) < tolerance);
  const double score = solver<T>().best(structure, made.potentials, best, options).log_partition;
  CHECK(std::abs(score - made.graph.log_score(best)) < tolerance);
  CHECK(std::abs(score - enumerate_map(made.graph).log_score) < tolerance);
}

}  // namespace

TEMPLATE_TEST_CASE("A graph solver's exact answers match enumeration", "[graph_solver]", float,
                   double) {
  for (std::uint64_t seed = 0; seed < 144; ++seed) {
    CAPTURE(seed);
    const Recipe recipe{.cycles = seed % 4 == 3 ? 3U : 0U,
                        .triples = seed % 3 == 2,
                        .strength = std::array{2.0, 30.0, 900.0}[seed / 12 % 3],
                        .zeros = seed % 72 < 36 ? 0 : 0.15};
    const auto method = std::array{GraphMethod::bethe, GraphMethod::tree_reweighted,
                                   GraphMethod::exact, GraphMethod::exact}[seed % 4];
    check_exact(random_case<TestType>(seed, recipe), method, precision<TestType> * recipe.strength);
  }
}

TEMPLATE_TEST_CASE("A graph solver reaches the fixed points of the one-shot engines",
                   "[graph_solver]", float, double) {
  using T = TestType;
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    CAPTURE(seed);
    const Case<T> made = random_case<T>(
        seed, {.cycles = 3, .triples = seed % 3 == 0, .zeros = seed % 4 < 2 ? 0 : 0.05});
    if (enumerate_log_partition(made.graph) == forbidden) continue;
    const bool is_bethe = seed % 2 == 0;
    const GraphStructure structure(made.shape);
    const LoopyBpOptions once{
        .budget = {.threads = 1}, .tolerance = 1e-12, .factor_marginals = true};
    const LoopyBpResult expected =
        is_bethe ? loopy_bp(made.graph, once) : tree_reweighted_bp(made.graph, once);
    REQUIRE(expected.converged);
    const Answer<T> answer =
        solve(structure, made.potentials,
              {.method = is_bethe ? GraphMethod::bethe : GraphMethod::tree_reweighted,
               .max_iterations = 1000,
               .tolerance = precision<T> / 10});
    CHECK(answer.converged);
    CHECK(std::abs(answer.log_partition - expected.log_partition) < 100 * precision<T>);
    CHECK(answer.distance(made.laid_out(expected)) < 100 * precision<T>);
  }
}

TEST_CASE("Each approximation's marginals are the gradient of its log Z", "[graph_solver]") {
  const auto method =
      GENERATE(GraphMethod::bethe, GraphMethod::tree_reweighted, GraphMethod::mean_field);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(method, seed);
    Case<double> made = random_case<double>(seed, {.cycles = 3, .triples = seed % 2 == 0});
    const GraphStructure structure(made.shape);
    const GraphSolverOptions options{.method = method, .max_iterations = 2000, .tolerance = 1e-11};
    WarmStart warm;
    const Answer<double> answer = solve(structure, made.potentials, options, &warm);
    const double truth = enumerate_log_partition(made.graph);
    if (method == GraphMethod::tree_reweighted) CHECK(answer.log_partition > truth - 1e-9);
    if (method == GraphMethod::mean_field) CHECK(answer.log_partition < truth + 1e-9);

    constexpr double step = 1e-5;
    Random random(seed);
    std::vector<double> behind = made.potentials;
    double slope = 0;
    for (std::size_t k = 0; k < behind.size(); ++k) {
      const double direction = random.uniform(-1, 1);
      made.potentials[k] += step * direction;
      behind[k] -= step * direction;
      slope += direction * answer.out[k];
    }
    const double rise = solve(structure, made.potentials, options, &warm).log_partition -
                        solve(structure, behind, options, &warm).log_partition;
    CHECK(std::abs(rise / (2 * step) - slope) < 1e-6);
  }
}

TEMPLATE_TEST_CASE("A warm start saves iterations and changes no answer", "[graph_solver]", float,
                   double) {
  const auto method =
      GENERATE(GraphMethod::bethe, GraphMethod::tree_reweighted, GraphMethod::mean_field);
  const State states = GENERATE(2, 20);
  CAPTURE(method, states);
  const Case<TestType> made = ladder<TestType>(40, states, states + 1, 1, 0.8);
  const GraphStructure structure(made.shape);
  const GraphSolverOptions options{.method = method, .max_iterations = 500, .tolerance = 1e-5};
  const auto cold = solve(structure, made.potentials, options);
  WarmStart warm;
  (void)solve(structure, ladder<TestType>(40, states, states + 1, 1, 0.7).potentials, options,
              &warm);
  CHECK(solve(structure, made.potentials, options, &warm).distance(cold.out) < 1e-3);
  const auto again = solve(structure, made.potentials, options, &warm);
  CHECK(again.converged);
  CHECK(again.iterations <= 2);
  CHECK(cold.iterations > 2);
}

TEST_CASE("Clamps that break all cycles make belief propagation exact", "[graph_solver]") {
  // At the higher strength scaled probabilities underflow.
  const double strength = GENERATE(1.0, 1000.0);
  const Case<double> made = ladder<double>(4, 3, 2, 5, strength);
  std::vector<double> clamped = made.potentials;
  for (const Variable v : {1, 3}) clamped[v * made.shape.stride] = forbidden;
  for (const Variable v : {1, 3}) clamped[v * made.shape.stride + 2] = forbidden;
  const GraphStructure structure(made.shape);
  const auto exact = solve(structure, clamped, {});
  CHECK(exact.out[made.shape.stride + 1] == 1);
  for (const auto method : {GraphMethod::bethe, GraphMethod::tree_reweighted}) {
    WarmStart warm;
    (void)solve(structure, made.potentials, {.method = method}, &warm);
    const auto answer = solve(structure, clamped, {.method = method, .tolerance = 0}, &warm);
    CHECK(std::abs(answer.log_partition - exact.log_partition) < 1e-9);
    CHECK(answer.distance(exact.out) < 1e-9);
  }
}

TEST_CASE("Damping brings most frustrated graphs to a fixed point", "[graph_solver]") {
  constexpr Variable size = 8;
  std::size_t settled = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Case<double> made(std::vector<State>(size, 3), seed, 2.5);
    for (Variable v = 1; v < size; ++v) {
      for (Variable u = 0; u < v; ++u) made.add({u, v}, false);
    }
    const auto answer =
        solve(GraphStructure(made.shape), made.potentials,
              {.method = GraphMethod::bethe, .max_iterations = 1000, .tolerance = 1e-8});
    if (!answer.converged) continue;
    ++settled;
    // There each table's rows sum to the marginals of its first variable.
    double largest = 0;
    for (std::size_t f = 0; f < made.shape.offsets.size(); ++f) {
      for (std::size_t i = 0; i < 3; ++i) {
        const double* const row = &answer.out[made.shape.offsets[f] + i * made.shape.stride];
        const double own = answer.out[made.shape.scopes[f][0] * made.shape.stride + i];
        largest = std::max(largest, std::abs(row[0] + row[1] + row[2] - own));
      }
    }
    CHECK(largest < 1e-6);
  }
  CHECK(settled >= 39);  // Without damping it is 36.
}

TEST_CASE("A hub whose neighbours disagree loses nothing to underflow", "[graph_solver]") {
  constexpr std::size_t leaves = 2000;
  const std::size_t stride = padded(2);
  GraphShape shape{.stride = stride, .num_states = std::vector<State>(leaves + 1, 2)};
  const std::size_t table = (leaves + 1) * stride;
  std::vector<float> potentials(table + 2 * stride);
  potentials[table] = potentials[table + stride + 1] = 3;
  for (Variable v = 1; v <= leaves; ++v) {
    shape.add_factor({0, v}, table);
    potentials[v * stride + (v <= leaves / 2 ? 0 : 1)] = 2;
  }
  const auto answer = solve(GraphStructure(shape), potentials, {});
  const double pair = std::log(std::exp(5) + 1) + std::log(std::exp(3) + std::exp(2));
  CHECK(std::abs(answer.log_partition - (std::log(2) + pair * leaves / 2)) < 0.05);
  CHECK(std::abs(answer.out[0] - 0.5) < 0.01);
}

TEST_CASE("Max-product around cycles gives an allowed assignment, mostly the best",
          "[graph_solver]") {
  std::size_t tried = 0;
  std::size_t found = 0;
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    const Case<float> made = random_case<float>(
        seed, {.cycles = 4, .triples = seed % 4 == 0, .zeros = seed % 3 == 0 ? 0.2 : 0});
    if (enumerate_log_partition(made.graph) == forbidden) continue;
    Assignment best(made.graph.num_variables());
    const double score =
        solver<float>()
            .best(GraphStructure(made.shape), made.potentials, best, {.method = GraphMethod::bethe})
            .log_partition;
    CHECK(std::abs(score - made.graph.log_score(best)) < 1e-9);
    ++tried;
    found += score > enumerate_map(made.graph).log_score - 1e-5 ? 1 : 0;
  }
  CHECK(10 * found >= 8 * tried);
}

TEST_CASE("Persistent Gibbs chains approach the marginals", "[graph_solver]") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    const Case<float> made = random_case<float>(
        seed,
        {.cycles = 2, .triples = seed % 2 == 0, .strength = 0.7, .zeros = seed < 3 ? 0 : 0.04});
    if (enumerate_log_partition(made.graph) == forbidden) continue;
    const MarginalsResult truth = enumerate_marginals(made.graph);
    const GraphStructure structure(made.shape);
    const GraphSolverOptions options{.method = GraphMethod::gibbs, .chains = 5, .sweeps = 40};
    WarmStart warm;
    constexpr int calls = 50;
    Answer<float> mean{{}, std::vector<float>(made.potentials.size())};
    for (int call = 0; call < calls; ++call) {
      WarmStart copy = warm;
      const auto answer = solve(structure, made.potentials, options, &warm);
      if (call == 1) CHECK(solve(structure, made.potentials, options, &copy).out == answer.out);
      for (std::size_t k = 0; k < mean.out.size(); ++k) mean.out[k] += answer.out[k] / calls;
      mean.log_partition += answer.log_partition / calls;
    }
    CHECK(mean.distance(made.laid_out(truth)) < 0.06);
    CHECK(mean.log_partition < truth.log_partition);
    CHECK(mean.log_partition > forbidden);
  }
}

TEST_CASE("Threads share a structure", "[graph_solver]") {
  const Case<float> made = ladder<float>(20, 3, 4, 2, 1);
  const GraphStructure structure(made.shape);
  std::vector<double> values(8);
  const GraphSolverOptions options{.method = GraphMethod::tree_reweighted};
  ThreadPool(4).for_each(values.size(), [&](std::size_t k) {
    values[k] =
        GraphSolver<float>().marginals(structure, made.potentials, {}, options).log_partition;
  });
  CHECK(values ==
        std::vector(values.size(), solve(structure, made.potentials, options).log_partition));
}

TEST_CASE("A structure knows what exact inference costs", "[graph_solver]") {
  const GraphStructure narrow(ladder<float>(30, 2, 2, 0, 1).shape);
  CHECK(!narrow.is_forest());
  CHECK(narrow.exact_cost().width == 2);

  Case<float> clique(std::vector<State>(60, 2), 0, 1);
  for (Variable v = 1; v < 60; ++v) clique.add({0, v});
  CHECK(GraphStructure(clique.shape).is_forest());
  CHECK(GraphStructure(clique.shape).exact_cost().width == 1);
  for (Variable u = 1; u < 60; ++u) {
    for (Variable v = u + 1; v < 60; ++v) clique.add({u, v});
  }
  const GraphStructure wide(clique.shape);
  CHECK(wide.exact_cost().width == 59);
  CHECK(wide.exact_cost().seconds > 1e6);
  CHECK_THROWS_AS(solve(wide, clique.potentials, {}), OverBudget);
}

TEST_CASE("A graph solver refuses what does not fit, and takes an empty graph", "[graph_solver]") {
  const std::size_t stride = padded(3);
  const auto with = [&](ListView<Variable> scope, std::size_t row) {
    GraphShape shape{.stride = stride, .num_states = {2, 3, 3}};
    shape.add_factor({0, 1}, 3 * stride);
    shape.add_factor(scope, row * stride);
    return GraphStructure(shape);
  };
  CHECK_THROWS_WITH(with({1, 3}, 5), Says("factor 1 names variable 3"));
  CHECK_THROWS_WITH(with({1, 1}, 5), Says("twice"));
  CHECK_THROWS_WITH(with({1, 2}, 2), Says("factor 1 has its table at"));
  CHECK_THROWS_WITH(with({1, 2}, 3), Says("overlap"));
  CHECK_THROWS_WITH(with({0, 2}, 4), Says("overlap"));
  CHECK_THROWS_WITH(GraphStructure({.stride = stride, .num_states = {0}}), Says("0 states"));

  const GraphStructure structure = with({0, 1}, 3);
  const auto method = GENERATE(GraphMethod::exact, GraphMethod::bethe, GraphMethod::tree_reweighted,
                               GraphMethod::mean_field, GraphMethod::gibbs);
  CAPTURE(method);
  CHECK_THROWS_WITH(solve(structure, std::vector<float>(4 * stride), {method}), Says("needs"));
  for (const std::size_t place : {stride + 2, 4 * stride + 1}) {
    for (const double value : {junk, unlimited}) {
      std::vector<float> potentials(5 * stride);
      potentials[place] = static_cast<float>(value);
      CHECK_THROWS_WITH(solve(structure, potentials, {method}), Says("finite or -inf"));
    }
  }
  std::stop_source source;
  source.request_stop();
  CHECK_THROWS_AS(solve(structure, std::vector<float>(5 * stride),
                        {.method = method, .stop = source.get_token()}),
                  Cancelled);
  CHECK(solve(GraphStructure({.stride = stride}), std::vector<float>(), {method}).log_partition ==
        0);
}

}  // namespace sepset::test::graph_cases
