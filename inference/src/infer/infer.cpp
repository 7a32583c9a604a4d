#include "sepset/inference/infer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "infer/methods.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

struct MethodFacts {
  std::string_view name;
  std::string_view takes;  // Its tasks and its options.
};

constexpr std::array<MethodFacts, 17> methods = {{
    {"auto", "marginals logz map mmap sample factors"},
    {"exact", "marginals logz map mmap sample factors"},
    {"enumeration", "marginals logz map factors"},
    {"tree", "marginals logz map factors"},
    {"bp", "marginals logz map factors max-iterations tolerance schedule damping"},
    {"trw", "marginals logz factors max-iterations tolerance schedule damping"},
    {"mean-field", "marginals logz factors max-iterations tolerance"},
    {"join-graph", "marginals logz factors max-iterations tolerance max-table"},
    {"mini-buckets", "marginals logz factors max-iterations tolerance max-table"},
    {"importance", "marginals logz samples tolerance max-table"},
    {"gibbs", "marginals sample factors tolerance scheme chains sweeps burn-in thinning"},
    {"ais", "logz tolerance scheme chains sweeps"},
    {"trws", "map max-iterations tolerance"},
    {"cut", "map"},
    {"expansion", "map max-iterations"},
    {"swap", "map max-iterations"},
    {"search", "map mmap"},
}};

bool takes(const MethodFacts& method, std::string_view word) {
  Fields words;
  split_on_blanks(method.takes, words);
  return std::ranges::count(words, word) > 0;
}

void require(Method method, std::string_view kind, std::string_view word) {
  if (takes(methods[static_cast<std::size_t>(method)], word)) return;
  std::vector<std::string_view> others;
  for (const MethodFacts& other : methods) {
    if (takes(other, word)) others.push_back(other.name);
  }
  throw Error(fmt::format("the method {} has no {} {}. These have: {}.", name_of(method), kind,
                          word, fmt::join(others, ", ")));
}

void check_options(const InferOptions& options) {
  require(options.method, "task", name_of(options.task));
  const Tuning& tuning = options.tuning;
  const std::pair<std::string_view, bool> given[] = {
      {"factors", options.factor_marginals},
      {"samples", options.samples && options.task != Task::sample},
      {"max-iterations", tuning.max_iterations.has_value()},
      {"tolerance", tuning.tolerance.has_value()},
      {"schedule", tuning.schedule.has_value()},
      {"damping", tuning.damping.has_value()},
      {"max-table", tuning.max_table.has_value()},
      {"scheme", tuning.scheme.has_value()},
      {"chains", tuning.chains.has_value()},
      {"sweeps", tuning.sweeps.has_value()},
      {"burn-in", tuning.burn_in.has_value()},
      {"thinning", tuning.thinning.has_value()}};
  for (const auto& [name, is_given] : given) {
    if (is_given) require(options.method, "option", name);
  }
}

}  // namespace

std::string_view name_of(Task task) {
  constexpr std::array names = {"marginals", "logz", "map", "mmap", "sample"};
  return names[static_cast<std::size_t>(task)];
}

std::string_view name_of(Method method) { return methods[static_cast<std::size_t>(method)].name; }

InferResult infer(const FactorGraph& graph, const InferOptions& options) {
  InferOptions chosen = options;
  // These two families do those tasks under another name.
  if (options.method == Method::gibbs && options.task == Task::log_partition)
    chosen.method = Method::ais;
  if (options.method == Method::trw && options.task == Task::map) chosen.method = Method::trws;
  check_options(chosen);
  try {
    InferResult result = run_method(graph, chosen);
    if (options.task == Task::sample && result.samples.size() < options.samples) {
      result.notes.push_back(
          fmt::format("there was time for only {} samples.", result.samples.size()));
    }
    if (options.task != Task::marginals) result.variables = result.standard_errors = {};
    return result;
  } catch (const Impossible&) {
    if (options.task != Task::log_partition) throw;
    return {.method = chosen.method == Method::automatic ? Method::exact : chosen.method,
            .log_partition = forbidden};
  }
}

}  // namespace sepset
