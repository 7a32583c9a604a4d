#include "graph_study/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "jobs.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

template <class T>
void set_if_given(Record& record, std::string_view key, const std::optional<T>& value) {
  if (!value) return;
  if constexpr (std::is_enum_v<T>) {
    record.set(key, name_of(*value));
  } else {
    record.set(key, *value);
  }
}

std::string_view own_name(const StudyMethod& method) {
  return method.name.empty() ? name_of(method.method) : method.name;
}

// A repeated run would count as more evidence than it is.
void require_distinct(const std::ranges::range auto& items, std::string_view kind,
                      const auto& describe) {
  std::set<std::string> seen;
  for (const auto& item : items) {
    const auto [text, is_new] = seen.insert(describe(item));
    if (!is_new) throw Error(fmt::format("\"{}\" has this twice: {}.", kind, printable(*text)));
  }
}

}  // namespace

bool has_sides(Shape shape) { return shape == Shape::grid || shape == Shape::torus; }

bool has_probability(Shape shape) {
  return shape == Shape::erdos_renyi || shape == Shape::small_world;
}

bool has_degree(Shape shape) {
  return shape == Shape::k_tree || shape == Shape::regular || shape == Shape::scale_free ||
         has_probability(shape);
}

FactorGraph draw(GeneratedGraph graph, std::uint64_t seed) {
  graph.topology.seed = graph.potentials.seed = seed;
  return generate_graph(graph.topology, graph.potentials);
}

Record settings_of(const StudyGraph& graph) {
  if (const auto* given = std::get_if<GivenGraph>(&graph)) {
    Record settings = {{"graph", given->name}};
    if (!given->evidence_name.empty()) settings.set("evidence", given->evidence_name);
    return settings;
  }
  const auto& [topology, potentials] = std::get<GeneratedGraph>(graph);
  Record settings = {{"graph", name_of(topology.shape)}, {"size", topology.size}};
  set_if_given(settings, "columns", topology.columns);
  const bool is_by_probability = topology.shape == Shape::erdos_renyi && topology.probability;
  if (has_degree(topology.shape) && !is_by_probability) settings.set("degree", topology.degree);
  set_if_given(settings, "probability", topology.probability);
  return settings.update({{"potentials", name_of(potentials.potential)},
                          {"states", potentials.states},
                          {"interaction", name_of(potentials.interaction)},
                          {"coupling", potentials.coupling},
                          {"field", potentials.field}});
}

Record settings_of(const StudyMethod& method) {
  const Tuning& tuning = method.tuning;
  Record settings = {{"method", name_of(method.method)}};
  set_if_given(settings, "max_iterations", tuning.max_iterations);
  set_if_given(settings, "tolerance", tuning.tolerance);
  set_if_given(settings, "schedule", tuning.schedule);
  set_if_given(settings, "damping", tuning.damping);
  set_if_given(settings, "max_table", tuning.max_table);
  set_if_given(settings, "scheme", tuning.scheme);
  set_if_given(settings, "chains", tuning.chains);
  set_if_given(settings, "sweeps", tuning.sweeps);
  set_if_given(settings, "burn_in", tuning.burn_in);
  set_if_given(settings, "thinning", tuning.thinning);
  set_if_given(settings, "samples", method.samples);
  set_if_given(settings, "time_limit", method.time_limit);
  return settings;
}

std::vector<std::string> names_of(const std::vector<StudyMethod>& methods) {
  std::vector<std::string> names;
  for (const StudyMethod& method : methods) {
    std::vector<Record> namesakes;
    for (const StudyMethod& other : methods) {
      if (own_name(other) == own_name(method)) namesakes.push_back(settings_of(other));
    }
    const std::string own = in_words(with_keys(settings_of(method), varying_keys(namesakes)));
    names.push_back(own.empty() ? std::string(own_name(method))
                                : fmt::format("{} ({})", own_name(method), own));
  }
  return names;
}

std::string in_words(const Record& settings) {
  std::vector<std::string> words;
  for (const auto& [key, value] : settings) {
    if (!value.is_missing()) words.push_back(key + " " + value.text());
  }
  return fmt::to_string(fmt::join(words, ", "));
}

std::vector<std::string> varying_keys(const std::vector<Record>& records) {
  std::vector<std::string> keys = keys_of(records);
  std::erase_if(keys, [&](const std::string& key) {
    return std::ranges::all_of(records,
                               [&](const Record& other) { return other[key] == records[0][key]; });
  });
  return keys;
}

Record with_keys(const Record& record, const std::vector<std::string>& keys) {
  Record chosen;
  for (const std::string& key : keys) chosen.set(key, record[key]);
  return chosen;
}

InferOptions options_of(const StudyMethod& method, const GraphStudy& study) {
  // Annealing has no marginals, but its log Z can be compared with that of the others.
  const bool is_sum_only = method.method == Method::ais && study.task == Task::marginals;
  return {.task = is_sum_only ? Task::log_partition : study.task,
          .method = method.method,
          .budget = {.seconds = method.time_limit.value_or(study.time_limit),
                     .memory = study.memory,
                     .threads = 1},
          .samples = method.samples,
          .tuning = method.tuning};
}

void check_task(Task task) {
  if (task > Task::map)
    throw Error(fmt::format("a study's task is marginals, logz or map, not {}.", name_of(task)));
}

void check_graph(const GeneratedGraph& graph) {
  static_cast<void>(make_topology(graph.topology));
  static_cast<void>(with_potentials({.num_variables = 1}, graph.potentials));
}

// The engines know their own rules, so each is tried for a moment on a small loop.
void check_method(const StudyMethod& method, const GraphStudy& study) {
  InferOptions options = options_of(method, study);
  require_range("the time limit", options.budget.seconds, 1e-6, 1e9);
  options.budget = {.seconds = 0.002, .threads = 1};
  const Shape shape = method.method == Method::tree ? Shape::chain : Shape::complete;
  try {
    static_cast<void>(
        infer(generate_graph({.shape = shape, .size = 3}, {.interaction = Interaction::attractive}),
              options));
  } catch (const OutOfTime&) {
    return;
  } catch (const OverBudget&) {
    return;
  }
}

void check_size(double graphs, double seeds, double methods) {
  require_range("the number of methods", methods, 1, GraphStudy::max_methods);
  const double runs = graphs * seeds * methods;
  if (runs >= 1 && runs <= GraphStudy::max_runs) return;
  throw Error(fmt::format("{} graphs, {} seeds and {} methods make {} runs; a study has 1 to {}.",
                          graphs, seeds, methods, runs, GraphStudy::max_runs));
}

void check_study(const GraphStudy& study) {
  check_task(study.task);
  check_size(study.graphs.size(), study.seeds.empty() ? study.repeats : study.seeds.size(),
             study.methods.size());
  require_range("the time limit of the exact answer", study.exact_time_limit, 1e-6, 1e9);
  require_distinct(study.graphs, "graphs",
                   [](const StudyGraph& graph) { return in_words(settings_of(graph)); });
  require_distinct(names_of(study.methods), "methods", std::identity());
  require_distinct(study.seeds, "seeds", [](std::uint64_t seed) { return std::to_string(seed); });
  for (const StudyMethod& method : study.methods) check_method(method, study);
  for (const StudyGraph& graph : study.graphs) {
    if (const auto* given = std::get_if<GivenGraph>(&graph)) {
      if (!given->graph) throw Error(fmt::format("{} has no graph.", in_quotes(given->name)));
      check_evidence(*given->graph, given->evidence);
    } else {
      check_graph(std::get<GeneratedGraph>(graph));
    }
  }
}

}  // namespace sepset
