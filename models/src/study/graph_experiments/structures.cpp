#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/pending/disjoint_sets.hpp>

#include "graph_experiments/family.hpp"
#include "graph_study/results.hpp"
#include "jobs.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/exact.hpp"
#include "sepset/learning/field/potentials.hpp"
#include "sepset/learning/field/structure.hpp"
#include "sepset/models/study/graph_experiments.hpp"
#include "sepset/models/study/summary.hpp"

namespace sepset {
namespace {

// Kruskal's, on the edges in random order.
Topology spanning_tree(Topology graph, std::uint64_t seed) {
  Random(seed).shuffle(std::span(graph.edges));
  boost::disjoint_sets_with_storage<> joined(graph.num_variables);
  Topology tree{graph.num_variables};
  for (const Edge edge : graph.edges) {
    if (joined.find_set(edge.first) == joined.find_set(edge.second)) continue;
    joined.union_set(edge.first, edge.second);
    tree.edges.push_back(edge);
  }
  return tree;
}

// A square, of which the last rows may be short.
Topology grid_on(std::size_t variables) {
  Topology grid = make_topology(
      {.shape = Shape::grid, .size = static_cast<std::size_t>(std::ceil(std::sqrt(variables)))});
  std::erase_if(grid.edges, [&](Edge edge) { return edge.second >= variables; });
  grid.num_variables = variables;
  return grid;
}

Topology edges_of(FittedStructure model, const Network& truth, const Samples& samples,
                  std::uint64_t seed, const StructureRun& run) {
  const std::size_t variables = truth.num_variables();
  switch (model) {
    case FittedStructure::chain:
      return make_topology({.shape = Shape::chain, .size = variables});
    case FittedStructure::tree:
      return spanning_tree(truth.topology(), seed);
    case FittedStructure::grid:
      return grid_on(variables);
    case FittedStructure::complete:
      return make_topology({.shape = Shape::complete, .size = variables});
    case FittedStructure::truth:
      return truth.topology();
    case FittedStructure::chow_liu:
      return chow_liu(samples, run);
    case FittedStructure::neighbourhood:
      return select_neighbourhoods(samples, {}, run);
    default:
      return {variables};
  }
}

Record score_edges(const Topology& found, const Network& truth) {
  const auto right = std::ranges::count_if(
      found.edges, [&](Edge edge) { return truth.adjacent(edge.first, edge.second); });
  const auto share_of = [&](std::size_t all) {
    return all == 0 ? Value() : Value(static_cast<double>(right) / static_cast<double>(all));
  };
  return {{"edges", found.edges.size()},
          {"true_edges", truth.num_edges()},
          {"false_edges", std::ssize(found.edges) - right},
          {"recall", share_of(truth.num_edges())},
          {"precision", share_of(found.edges.size())}};
}

std::vector<Record> run_once(const StructuresOptions& options, const GeneratedGraph& source,
                             std::size_t count, std::uint64_t seed, const std::stop_token& stop) {
  const Budget budget{.threads = 1, .stop = stop};
  const Budget brief{.seconds = 60, .threads = 1, .stop = stop};
  const FactorGraph graph = draw(source, seed);
  const Network truth(graph);
  const auto sample = [&](std::size_t size, std::uint64_t part) {
    const ExactOptions exact{.budget = budget, .max_forecast = 60, .seed = seed_of(seed, part)};
    return samples_of(graph, exact_samples(graph, size, exact));
  };
  const Samples training = sample(count, 1);
  const Samples test = sample(options.test_samples, 2);
  const double best = mean_log_likelihood(graph, test, budget).value_or(NAN);

  std::vector<Record> rows;
  for (const FittedStructure model : options.models) {
    const Topology edges = edges_of(model, truth, training, seed_of(seed, 3), {1, stop});
    const FieldFit fit = fit_field(pairwise_graph(training, edges), training,
                                   {.fit = {.l2 = options.l2, .threads = 1, .stop = stop}});
    const double held_out = mean_log_likelihood(fit.graph, test, brief).value_or(NAN);
    rows.push_back(Record{{"samples", count},
                          {"seed", seed},
                          {"model", name_of(model)},
                          {"loss", name_of(fit.loss)},
                          {"converged", fit.converged()},
                          {"log_likelihood", held_out},
                          {"true_log_likelihood", best},
                          {"divergence", best - held_out}}
                       .update(score_edges(edges, truth)));
  }
  return rows;
}

void add_parts(const std::vector<Record>& means, Report& report) {
  const std::string caption = "Means over the true graphs, with 95 % intervals.";
  const auto chart = [&](const char* title, Axis y, const char* key, double scale) {
    return Chart{title,
                 caption,
                 {"Training samples", true},
                 std::move(y),
                 series_of(means, "model", "samples", key, scale)};
  };
  report.parts = {
      Paragraph{"Each run draws a random field, and exact samples of it. A model's divergence is "
                "how far its held-out log-likelihood falls short of the true field's, for each "
                "sample. It estimates the Kullback-Leibler divergence."},
      chart("Divergence from the true field", {"Nats a sample", true}, "divergence", 1),
      chart("Held-out log-likelihood", {"Nats a sample"}, "log_likelihood", 1),
      chart("True edges found", {"Share of the true edges, %", false, 0, 102}, "recall", 100),
      chart("False edges", {"Edges that the true graph lacks", false, 0}, "false_edges", 1),
      ResultTable{"By samples and model",
                  caption,
                  {{"samples", "Samples"},
                   {"model", "Model"},
                   {"divergence", "Divergence", NumberStyle::fixed},
                   {"recall", "True edges found, %", NumberStyle::percent},
                   {"false_edges", "False edges"}},
                  means}};
}

void add_finding(const std::vector<Record>& means, std::size_t samples, Report& report) {
  std::vector<std::string> clauses;
  std::vector<Record> models = rows_with(means, {{"samples", samples}});
  std::erase_if(models, [](const Record& row) { return std::isnan(row["divergence"].number()); });
  std::ranges::stable_sort(models, {},
                           [](const Record& row) { return row["divergence"].number(); });
  clauses.reserve(models.size());
  for (const Record& row : models)
    clauses.push_back(fmt::format("{} {:.3g}", row["model"].text(), row["divergence"].number()));
  if (clauses.empty()) return;
  report.findings.push_back(fmt::format("With {} samples, the divergences in nats are: {}.",
                                        samples, fmt::join(clauses, ", ")));
}

}  // namespace

std::string_view name_of(FittedStructure structure) {
  constexpr std::array names = {"none",     "chain", "tree",     "grid",
                                "complete", "true",  "chow-liu", "neighbourhood"};
  return names.at(static_cast<std::size_t>(structure));
}

Report structures_experiment(const StructuresOptions& options, const StudyRun& run) {
  std::vector<std::size_t> counts = options.samples;
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  require_range("the number of sample sizes", counts.size(), 1, 100);
  require_range("the number of models", options.models.size(), 1, 100);
  require_range("the size", options.size, 2, 1e4);
  require_range("the states", options.states, 2, 100);
  require_range("the runs", options.runs, 1, 1e4);
  for (const std::size_t count : {counts.front(), counts.back(), options.test_samples})
    require_range("the samples", count, 2, std::floor(1e8 / options.size));
  const GeneratedGraph source = member_of(options.family, options.size, options.coupling, options);
  check_graph(source);

  Report report{.title = "Models fitted on graphs other than the true one"};
  report.settings = settings_of(StudyGraph(source));
  report.settings.update({{"test_samples", options.test_samples},
                          {"l2", options.l2},
                          {"runs", options.runs},
                          {"seed", run.seed}});
  report.rows = collect_rows(counts.size() * options.runs, run, [&](std::size_t job) {
    return run_once(options, source, counts[job / options.runs],
                    seed_of(run.seed, job % options.runs), run.stop);
  });
  std::vector<Record> means = summarise(report.rows, {"samples", "model"},
                                        {"divergence", "log_likelihood", "recall", "false_edges"});
  limit_intervals(means, "recall", 1);
  limit_intervals(means, "false_edges", unlimited);
  add_parts(means, report);
  add_finding(means, counts.front(), report);
  if (counts.size() > 1) add_finding(means, counts.back(), report);
  for (const FittedStructure model : {FittedStructure::chow_liu, FittedStructure::neighbourhood}) {
    for (const Record& row :
         rows_with(means, {{"samples", counts.back()}, {"model", name_of(model)}})) {
      if (std::isnan(row["recall"].number())) continue;
      report.findings.push_back(fmt::format(
          "With {} samples, {} finds {:.0f} % of the true edges and {:.2g} false ones, on average.",
          counts.back(), name_of(model), 100 * row["recall"].number(),
          row["false_edges"].number()));
    }
  }
  return report;
}

}  // namespace sepset
