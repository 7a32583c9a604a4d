#include "files/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>
#include <vector>

#include "files/text_writer.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

// Few enough to be safe from the error of exp(log(w)), which is up to 710 units in the last place.
constexpr int short_digits = 12;

double rounded(double weight, double log_weight) {
  const double decimals = short_digits - log_weight * std::numbers::log10e;
  if (decimals >= 0 && decimals < powers_of_ten.size()) {
    const double scale = powers_of_ten[static_cast<std::size_t>(decimals)];
    return std::rint(weight * scale) / scale;
  }
  std::array<char, 32> text;
  const auto written = std::to_chars(text.begin(), text.end(), weight,
                                     std::chars_format::scientific, short_digits - 1);
  std::from_chars(text.data(), written.ptr, weight);
  return weight;
}

}  // namespace

std::size_t TableMeter::add(double entries, const Scanner& scanner) {
  total_ += entries;
  if (total_ > 1.1 * checked_) {  // Asking the system is slow.
    checked_ = total_;
    // A reader may hold a table twice while it moves it into the graph.
    scanner.located(scanner.line(), [&] {
      require_memory(2 * total_ * sizeof(double),
                     fmt::format("reading tables of {:.3g} entries", total_));
    });
  }
  return static_cast<std::size_t>(entries);
}

double joint_states(const FactorGraph& graph, std::span<const Variable> scope) {
  double count = 1;
  for (const Variable variable : scope) count *= static_cast<double>(graph.num_states(variable));
  return count;
}

std::string joint_states_text(const FactorGraph& graph, std::span<const Variable> scope) {
  std::string text;
  if (scope.size() > 1 && scope.size() <= 10) {
    append_list(scope, " x ", text, [&](Variable v) { append_integer(graph.num_states(v), text); });
    text += " = ";
  }
  append_real(joint_states(graph, scope), text);
  return text;
}

std::span<const Variable>::iterator find_repeat(std::span<const Variable> scope) {
  auto at = scope.begin();
  while (at != scope.end() && std::find(scope.begin(), at, *at) == at) ++at;
  return at;
}

void check_distinct_states(std::string_view variable, std::span<const std::string> states) {
  std::vector<std::string_view> sorted(states.begin(), states.end());
  std::ranges::sort(sorted);
  const auto repeat = std::ranges::adjacent_find(sorted);
  if (repeat == sorted.end()) return;
  throw Error(
      fmt::format("variable {} has two states named {}.", in_quotes(variable), in_quotes(*repeat)));
}

double weight_of(double log_weight) {
  if (log_weight == forbidden) return 0;
  const double weight = std::exp(log_weight);
  const double shorter = rounded(weight, log_weight);
  return shorter == weight || std::log(shorter) == log_weight ? shorter : weight;
}

void append_weight(double log_weight, std::string& text) {
  const double weight = weight_of(log_weight);
  if (!std::isnormal(weight) && std::log(weight) != log_weight) {
    throw Error(
        fmt::format("the weight exp({}) is beyond the range of a double. Write JSON, which "
                    "can hold logarithms.",
                    log_weight));
  }
  append_real(weight, text);
}

}  // namespace sepset
