#include <numeric>

#include "sepset/graph/support/random.hpp"
#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/sparse_chain_solver.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

constexpr std::size_t num_labels = 3;

// A random graph with scores that a float holds exactly, and its answers by enumeration.
struct RandomChain {
  RandomChain(std::size_t states, std::size_t positions, double spread, std::uint64_t seed)
      : length(positions), link_between(states, std::vector<int>(states, -1)) {
    Random random(seed);
    const auto score = [&] {
      return random.below(12) == 0 ? forbidden : std::round(random.uniform(-64, 64) * spread) / 64;
    };
    draw_graph(states, random);
    for (std::size_t k = 0; k < graph.links.size(); ++k) links.push_back(score());
    for (const StateGraph::Table& table : graph.tables) {
      std::ranges::generate(tables.emplace_back(length * padded(table.size)), score);
    }
    Path path;
    enumerate(path, 0);
    std::ranges::sort(paths, std::greater(), &ScoredPath::log_score);
    double sum = 0;
    for (const ScoredPath& each : paths) sum += std::exp(each.log_score - paths[0].log_score);
    log_partition = paths.empty() ? forbidden : paths[0].log_score + std::log(sum);
    for (ScoredPath& each : paths) each.probability = std::exp(each.log_score - log_partition);
  }

  void draw_graph(std::size_t states, Random& random) {
    graph.num_junctions = 2;
    graph.tables = {{num_labels}, {19}};
    for (State s = 0; s < states; ++s) {
      const auto junction = static_cast<std::uint32_t>(random.below(3));
      graph.junctions.push_back(junction == 2 ? StateGraph::no_junction : junction);
      graph.may_start.push_back(random.below(4) > 0);
      graph.may_end.push_back(random.below(4) > 0);
      for (auto& [size, entries] : graph.tables) entries.push_back(random.below(size));
    }
    for (std::size_t tries = 0; tries < 4 * states; ++tries) {
      const auto from = static_cast<std::uint32_t>(random.below(8) == 0 ? states + random.below(2)
                                                                        : random.below(states));
      const auto to = static_cast<State>(random.below(states));
      std::vector<State> served;
      for (State s = 0; s < states; ++s) {
        if (from < states ? s == from : graph.junctions[s] == from - states) served.push_back(s);
      }
      if (std::ranges::any_of(served, [&](State s) { return link_between[s][to] >= 0; })) continue;
      for (const State s : served) link_between[s][to] = static_cast<int>(graph.links.size());
      graph.links.push_back({from, to});
    }
  }

  [[nodiscard]] std::size_t place(std::size_t table, std::size_t t, State state) const {
    return t * padded(graph.tables[table].size) + graph.tables[table].entries[state];
  }

  void enumerate(Path& path, double score) {
    if (score == forbidden) return;
    if (path.size() == length) {
      if (graph.may_end[path.back()]) paths.push_back({path, score});
      return;
    }
    for (State s = 0; s < graph.num_states(); ++s) {
      if (path.empty() ? !graph.may_start[s] : link_between[path.back()][s] < 0) continue;
      double next = score + (path.empty() ? 0 : links[link_between[path.back()][s]]);
      for (std::size_t k = 0; k < tables.size(); ++k) next += tables[k][place(k, path.size(), s)];
      path.push_back(s);
      enumerate(path, next);
      path.pop_back();
    }
  }

  template <class T>
  void load(SparseChainSolver<T>& solver) const {
    solver.set_link_scores(std::vector<T>(links.begin(), links.end()));
    const std::vector<T> first(tables[0].begin(), tables[0].end());
    const std::vector<T> second(tables[1].begin(), tables[1].end());
    solver.load(length, std::vector<std::span<const T>>{first, second});
  }

  std::size_t length;
  StateGraph graph;
  std::vector<std::vector<int>> link_between;
  std::vector<double> links;
  std::vector<std::vector<double>> tables;
  std::vector<ScoredPath> paths;  // All that are allowed, best first.
  double log_partition;
};

template <class T>
void check_marginals(const RandomChain& chain, SparseChainSolver<T>& solver, double tolerance) {
  for (std::size_t k = 0; k < chain.tables.size(); ++k) {
    std::vector<double> expected(chain.tables[k].size(), 0);
    std::vector<bool> is_possible(expected.size());
    for (const ScoredPath& path : chain.paths) {
      for (std::size_t t = 0; t < chain.length; ++t) {
        expected[chain.place(k, t, path.labels[t])] += path.probability;
        is_possible[chain.place(k, t, path.labels[t])] = true;
      }
    }
    std::vector<T> found(expected.size(), -1);
    solver.table_marginals(k, found);
    CHECK(max_abs_difference(found, expected) < tolerance);
    double impossible = 0;
    for (std::size_t j = 0; j < found.size(); ++j) impossible += is_possible[j] ? 0 : found[j];
    CHECK(impossible == 0);
  }

  std::vector<double> taken(chain.links.size(), 0);
  double avoids_label_0 = 0;  // After the first position.
  for (const auto& [path, score, probability] : chain.paths) {
    for (std::size_t t = 1; t < chain.length; ++t)
      taken[chain.link_between[path[t - 1]][path[t]]] += probability;
    const auto has_label_0 = [&](State s) { return chain.graph.label(s) == 0; };
    if (std::none_of(path.begin() + 1, path.end(), has_label_0)) avoids_label_0 += probability;
  }
  std::vector<T> found(taken.size(), -1);
  solver.link_marginals(found);
  CHECK(max_abs_difference(found, taken) < 4 * tolerance);
  std::vector<std::uint8_t> allowed((chain.length - 1) * num_labels, 1);
  for (std::size_t at = 0; at < allowed.size(); at += num_labels) allowed[at] = 0;
  CHECK_THAT(solver.probability(1, allowed), WithinAbs(avoids_label_0, tolerance));
}

template <class T>
void check_paths(const RandomChain& chain, SparseChainSolver<T>& solver, double tolerance) {
  const std::vector<ScoredPath> found = solver.best_paths(12);
  REQUIRE(found.size() == std::min<std::size_t>(chain.paths.size(), 12));
  for (std::size_t k = 0; k < found.size(); ++k) {
    const auto same = std::ranges::find(chain.paths, found[k].labels, &ScoredPath::labels);
    REQUIRE(same != chain.paths.end());
    CHECK(same->log_score == chain.paths[k].log_score);
    CHECK(found[k].log_score == same->log_score);
    CHECK_THAT(found[k].probability, WithinAbs(same->probability, tolerance));
    CHECK(std::ranges::count(found, found[k].labels, &ScoredPath::labels) == 1);
  }
  Path best(chain.length);
  solver.viterbi(best);
  CHECK(best == found[0].labels);
}

// The spreads reach from no underflow, through some that is harmless, to much in either type.
TEMPLATE_TEST_CASE("The sparse chain solver matches enumeration", "[inference][sparse]", float,
                   double) {
  const std::size_t states = GENERATE(1U, 3U, 8U, 17U, 40U);
  const double spread = GENERATE(1, 12, 40, 600);
  const double tolerance = std::is_same_v<TestType, float> ? 2e-6 * (4 + spread) : 1e-11;
  for (std::size_t seed = 0; seed < 8; ++seed) {
    CAPTURE(states, spread, seed);
    const RandomChain chain(states, 1 + seed % (states > 8 ? 4 : 6), spread, seed + 100 * states);
    SparseChainSolver<TestType> solver(chain.graph);
    chain.load(solver);
    if (chain.paths.empty()) {
      CHECK(solver.log_partition() == forbidden);
      CHECK_THROWS_AS(solver.best_paths(1), Impossible);
      CHECK_THROWS_AS(solver.probability(0, {}), Impossible);
      continue;
    }
    CHECK_THAT(solver.log_partition(), WithinAbs(chain.log_partition, 4 * tolerance));
    check_marginals(chain, solver, tolerance);
    check_paths(chain, solver, 4 * tolerance);
  }
}

// Two states that never mix. The second falls out of the range of both sweeps, and yet wins.
TEST_CASE("A path that underflows from both sides still counts", "[inference][sparse]") {
  const StateGraph graph{.junctions = {StateGraph::no_junction, StateGraph::no_junction},
                         .links = {{0, 0}, {1, 1}},
                         .tables = {{2, {0, 1}}},
                         .may_start = {true, true},
                         .may_end = {true, true}};
  const std::vector<float> leads = {-40, -40, -40, 0, 50, 50, 50, 50, 50, 0, -40, -40, -40};
  std::vector<float> scores(leads.size() * padded(2), 0);
  for (std::size_t t = 0; t < leads.size(); ++t) scores[t * padded(2) + 1] = leads[t];
  SparseChainSolver<float> solver(graph);
  solver.load(leads.size(), std::vector<std::span<const float>>{scores});
  CHECK_THAT(solver.log_partition(), WithinAbs(std::log1p(std::exp(10)), 1e-4));
}

TEST_CASE("The sparse chain solver takes long, empty and faulty chains", "[inference][sparse]") {
  StateGraph graph{.num_junctions = 1,
                   .junctions = {0, 0},
                   .links = {{2, 0}, {2, 1}},
                   .tables = {{2, {1, 0}}},
                   .may_start = {true, true},
                   .may_end = {true, true}};
  SparseChainSolver<float> solver(graph);
  constexpr std::size_t length = 20'000;
  std::vector<float> scores(length * padded(2), 0);
  const auto load = [&](std::size_t size) {
    solver.load(size, std::vector<std::span<const float>>{scores});
  };
  load(length);
  CHECK_THAT(solver.log_partition(), WithinRel(length * std::log(2), 1e-6));
  std::vector<float> taken(2);
  solver.link_marginals(taken);
  CHECK_THAT(taken[0], WithinRel((length - 1) / 2.0, 1e-5));
  CHECK(solver.best_paths(1)[0].labels == Path(length, 1));  // The state of the lowest label.

  CHECK_THROWS_WITH(load(length + 1), Says("a table's scores need"));
  scores[0] = std::nanf("");
  CHECK_THROWS_WITH(load(length), Says("NaN"));
  scores.clear();
  load(0);
  CHECK(solver.log_partition() == 0);
  CHECK(solver.best_paths(3).size() == 1);
  graph.links.push_back({3, 0});
  CHECK_THROWS_WITH(SparseChainSolver<float>(graph), Says("that it does not have"));
}

}  // namespace
}  // namespace sepset::test
