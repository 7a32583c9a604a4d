// Times the sweeps of a local engine on a grid with a random table on each edge, and prints JSON.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/inference/gibbs.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"

namespace {

using namespace sepset;

struct Request {
  Budget budget;
  std::size_t sweeps;
  std::function<void(std::size_t, double)> after_sweep;
};
using Engine = std::function<Marginals(const FactorGraph&, const Request&)>;

Engine bp(BpSchedule schedule, bool single_precision) {
  return [=](const FactorGraph& graph, const Request& request) {
    return loopy_bp(graph, {.budget = request.budget,
                            .schedule = schedule,
                            .max_iterations = request.sweeps,
                            .tolerance = 0,
                            .damping = 0,
                            .single_precision = single_precision,
                            .progress = request.after_sweep})
        .variables;
  };
}

Marginals fields(const FactorGraph& graph, const Request& request) {
  return mean_field(graph, {.budget = request.budget,
                            .max_iterations = request.sweeps,
                            .tolerance = 0,
                            .progress = request.after_sweep})
      .variables;
}

Engine one_chain(GibbsScheme scheme) {
  return [=](const FactorGraph& graph, const Request& request) {
    return gibbs(graph, {.budget = request.budget,
                         .scheme = scheme,
                         .chains = 1,
                         .sweeps = request.sweeps,
                         .burn_in = 0,
                         .progress = request.after_sweep})
        .variables;
  };
}

std::map<std::string, Engine> engines() {
  return {{"bp-parallel-float32", bp(BpSchedule::parallel, true)},
          {"bp-sequential-float32", bp(BpSchedule::sequential, true)},
          {"bp-sequential-float64", bp(BpSchedule::sequential, false)},
          {"gibbs", one_chain(GibbsScheme::colours)},
          {"gibbs-trees", one_chain(GibbsScheme::trees)},
          {"mean-field", fields}};
}

// Writes row(0) ... row(count - 1) as raw numbers of type T.
template <class T>
void write_rows(const std::filesystem::path& path, std::size_t count, auto row) {
  OutputFile file(path);
  std::vector<T> numbers;
  for (std::size_t k = 0; k < count; ++k) {
    numbers.assign(row(k).begin(), row(k).end());
    file.write({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)});
  }
  file.commit();
}

// The generator puts each variable's factor before those of the edges.
void write_for_peer(const FactorGraph& graph, const Marginals& beliefs,
                    const std::filesystem::path& folder) {
  const std::size_t n = graph.num_variables();
  const std::size_t edges = graph.num_factors() - n;
  write_rows<float>(folder / "unary", n, [&](auto v) { return graph.factor(v).log_potentials; });
  write_rows<Variable>(folder / "edges", edges, [&](auto e) { return graph.factor(n + e).scope; });
  write_rows<float>(folder / "tables", edges,
                    [&](auto e) { return graph.factor(n + e).log_potentials; });
  write_rows<float>(folder / "beliefs", n, [&](auto v) { return beliefs[v]; });
}

void measure(const std::vector<std::string>& arguments) {
  const Engine engine = engines().at(arguments[0]);
  const FactorGraph graph =
      generate_graph({.size = std::stoul(arguments[1]), .columns = std::stoul(arguments[2])},
                     {.potential = Potential::random, .states = std::stoul(arguments[3])});

  using Clock = std::chrono::steady_clock;
  const auto seconds_since = [](Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  const Clock::time_point start = Clock::now();
  Clock::time_point latest = start;
  std::vector<double> times;
  const auto after_sweep = [&](std::size_t /*sweeps*/, double /*residual*/) {
    times.push_back(seconds_since(latest));
    latest = Clock::now();
  };
  const Marginals beliefs =
      engine(graph, {{.threads = std::stoul(arguments[4])}, std::stoul(arguments[5]), after_sweep});
  const double seconds = seconds_since(start);

  const double first = times.at(0);  // It includes the set-up.
  std::ranges::sort(times);
  fmt::print(R"({{"sweep": {}, "set_up": {}, "total": {}, "sweeps": {}}})"
             "\n",
             times[(times.size() - 1) / 2], first, seconds, times.size());
  if (arguments.size() > 6) write_for_peer(graph, beliefs, arguments[6]);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() >= 6 && engines().contains(arguments[0])) {
    measure(arguments);
    return 0;
  }
  std::fputs("usage: sweeps ENGINE ROWS COLUMNS LABELS THREADS SWEEPS [FOLDER]\nengines:\n",
             stderr);
  for (const auto& [name, engine] : engines()) fmt::print(stderr, "  {}\n", name);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sweeps: %s\n", error.what());
  return 1;
}
