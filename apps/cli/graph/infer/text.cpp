#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "graph/infer/command.hpp"
#include "sepset/graph/support/csv.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/strings.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

std::string summary(const InferResult& result) {
  Table table("l");
  table.add({"method", std::string(name_of(result.method))});
  table.add({"quality", std::string(name_of(result.guarantee))});
  if (result.guarantee != Guarantee::exact)
    table.add({"converged", result.converged ? "yes" : "no"});
  const auto add_log = [&](const char* name, std::optional<double> value,
                           std::optional<double> error) {
    if (!value) return;
    table.add({name, fmt::format("{:.6f}{}  (log10 {:.6f})", *value,
                                 error ? fmt::format(" ± {:.2g}", *error) : "",
                                 *value / std::numbers::ln10)});
  };
  add_log("log Z", result.log_partition, result.log_partition_error);
  add_log("log score", result.log_score, std::nullopt);
  add_log("upper bound", result.upper_bound, std::nullopt);
  for (const auto& [key, value] : result.details) {
    std::string name(key);
    std::ranges::replace(name, '_', ' ');
    table.add({name, key == "table_bytes" ? format_bytes(value)
                     : value >= 100       ? fmt::format("{:.0f}", value)
                                          : fmt::format("{:.4g}", value)});
  }
  return table.text();
}

std::string probability(double value) { return fmt::format("{:.6g}", value); }

std::string marginals(const Answer& answer) {
  const InferResult& result = answer.result;
  Table table("l");
  for (const Variable v : answer.shown) {
    for (State state = 0; state < result.variables[v].size(); ++state) {
      std::vector row = {answer.named.name(v), answer.named.name(v, state),
                         probability(result.variables[v][state])};
      if (!result.standard_errors.empty()) {
        row.push_back(fmt::format("± {:.2g}", result.standard_errors[v][state]));
      }
      table.add(std::move(row));
    }
  }
  return table.text();
}

std::string joint_table(const NamedGraph& named, std::span<const Variable> scope,
                        std::span<const double> joint) {
  Table table("l");
  std::vector<std::string> row(scope.size() + 1, "probability");
  for (std::size_t k = 0; k < scope.size(); ++k) row[k] = named.name(scope[k]);
  table.add(row);
  for (std::size_t entry = 0; entry < joint.size(); ++entry) {
    for (std::size_t k = scope.size(), rest = entry; k-- > 0;
         rest /= named.graph.num_states(scope[k])) {
      row[k] = named.name(scope[k], static_cast<State>(rest % named.graph.num_states(scope[k])));
    }
    row.back() = probability(joint[entry]);
    table.add(row);
  }
  return table.text();
}

std::string assignment(const Answer& answer) {
  Table table("l");
  for (std::size_t k = 0; k < answer.shown.size(); ++k) {
    const Variable v = answer.shown[k];
    table.add({answer.named.name(v), answer.named.name(v, answer.state(k))});
  }
  return table.text();
}

std::string samples(const Answer& answer) {
  std::string text;
  Ragged<std::string> cells;
  for (const Variable v : answer.shown) {
    const auto row = cells.add_row(answer.named.graph.num_states(v));
    for (State state = 0; state < row.size(); ++state)
      row[state] = csv_cell(answer.named.name(v, state));
    if (cells.size() > 1) text += ',';
    text += csv_cell(answer.named.name(v));
  }
  for (const Assignment& sample : answer.result.samples) {
    for (std::size_t k = 0; k < cells.size(); ++k) {
      (text += k == 0 ? '\n' : ',') += cells[k][sample[answer.shown[k]]];
    }
  }
  return std::move(text) + "\n";
}

}  // namespace

std::string as_text(const Answer& answer) {
  if (answer.task == Task::sample) return samples(answer);
  std::string text = summary(answer.result);
  if (answer.task == Task::marginals) text += '\n' + marginals(answer);
  if (answer.result.log_score) text += '\n' + assignment(answer);
  if (!answer.joint.empty()) text += '\n' + joint_table(answer.named, answer.shown, answer.joint);
  for (std::size_t f = 0; f < answer.result.factors.size(); ++f) {
    text += fmt::format(
        "\nfactor {}\n{}", f,
        joint_table(answer.named, answer.named.graph.factor(f).scope, answer.result.factors[f]));
  }
  return text;
}

}  // namespace sepset::cli
