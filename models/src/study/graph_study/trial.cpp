#include "graph_study/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph_study/design.hpp"
#include "sepset/graph/structure/elimination.hpp"
#include "sepset/graph/support/strings.hpp"
#include "stopwatch.hpp"

namespace sepset {
namespace {

struct Ending {
  std::string status = "ok";
  std::string cause;
};

Ending attempt(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const Cancelled&) {
    throw;
  } catch (const OutOfTime& error) {
    return {"timed out", error.what()};
  } catch (const OverBudget& error) {
    return {"too large", error.what()};
  } catch (const std::bad_alloc&) {
    return {"failed", "out of memory."};
  } catch (const std::exception& error) {
    return {"failed", error.what()};
  }
}

// The total variation distance of each variable's marginal: the mean, and the largest.
void compare_marginals(const Marginals& found, const Marginals& exact, Record& outcome) {
  if (found.empty() || exact.empty()) return;
  double total = 0;
  double largest = 0;
  for (std::size_t v = 0; v < exact.size(); ++v) {
    double distance = 0;
    for (std::size_t s = 0; s < exact[v].size(); ++s)
      distance += std::abs(found[v][s] - exact[v][s]) / 2;
    total += distance;
    largest = std::max(largest, distance);
  }
  outcome.set("marginal_error", total / static_cast<double>(exact.size()));
  outcome.set("max_marginal_error", largest);
}

void compare_logs(const std::string& key, std::optional<double> found, std::optional<double> exact,
                  Record& outcome) {
  if (found) outcome.set(key, *found);
  if (exact) outcome.set("exact_" + key, *exact);
  // Both are -inf if the evidence is impossible.
  if (found && exact) outcome.set(key + "_gap", *found == *exact ? 0 : std::abs(*found - *exact));
}

void describe_result(const InferResult& result, Record& outcome) {
  outcome.update({{"engine", name_of(result.method)},
                  {"quality", name_of(result.guarantee)},
                  {"converged", result.converged}});
  for (const auto& [name, value] : result.details) {
    if (name == "iterations") outcome.set(name, std::llround(value));
  }
  if (result.upper_bound) outcome.set("upper_bound", *result.upper_bound);
}

}  // namespace

Trial::Trial(const StudyGraph& source, std::uint64_t seed, Task task, const Budget& budget)
    : seed_(seed) {
  if (const auto* given = std::get_if<GivenGraph>(&source)) {
    graph_ = given->graph;
    evidence_ = given->evidence;
  } else {
    trouble_ = attempt([&] {
                 graph_ =
                     std::make_shared<FactorGraph>(draw(std::get<GeneratedGraph>(source), seed));
               }).cause;
    if (!graph_) return;
  }
  measures_ = {{"variables", graph_->num_variables()}, {"factors", graph_->num_factors()}};
  attempt(
      [&] { measures_.set("width", find_elimination_order(*graph_, {.budget = budget}).width); });
  const InferOptions options{
      .task = task, .method = Method::exact, .evidence = evidence_, .budget = budget};
  const Ending ending = attempt([&] { exact_ = infer(*graph_, options); });
  if (ending.status != "ok") trouble_ = "no exact answer: " + ending.cause;
}

Record Trial::run(InferOptions options) const {
  if (!graph_) return {{"status", "failed"}, {"note", printable(trouble_)}};
  options.evidence = evidence_;
  options.seed = seed_;
  InferResult result;
  const Stopwatch stopwatch;
  const Ending ending = attempt([&] { result = infer(*graph_, options); });
  const double seconds = stopwatch.seconds();

  Record outcome = measures_;
  outcome.set("status", ending.status);
  // A quick refusal must not pass for speed.
  if (ending.status == "ok" || ending.status == "timed out") outcome.set("seconds", seconds);
  std::vector<std::string> notes = std::move(result.notes);
  if (ending.status == "ok") {
    const bool is_final = result.converged && result.guarantee == Guarantee::exact;
    if (!is_final && seconds >= options.budget.seconds) {
      outcome.set("status", "timed out");
      notes.emplace_back("this is the answer that it had at the time limit.");
    }
    describe_result(result, outcome);
  } else {
    notes.push_back(ending.cause);
  }
  compare_marginals(result.variables, exact_.variables, outcome);
  compare_logs("log_z", result.log_partition, exact_.log_partition, outcome);
  compare_logs("log_score", result.log_score, exact_.log_score, outcome);
  if (!trouble_.empty()) notes.push_back(trouble_);
  if (!notes.empty()) outcome.set("note", printable(fmt::to_string(fmt::join(notes, " "))));
  return outcome;
}

}  // namespace sepset
