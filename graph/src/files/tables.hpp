#pragma once

#include <span>
#include <string>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/files/scanner.hpp"

// What the formats share about scopes, tables and weights.
namespace sepset {

inline constexpr std::size_t max_count = std::size_t{1} << 31;  // Of variables, and of factors.
inline constexpr std::size_t max_states = std::size_t{1} << 24;
inline constexpr std::size_t max_scope = 1024;

// Refuses tables that could not be held, before they are allocated.
class TableMeter {
 public:
  // Counts one more table, which the scanner has just met. Returns its size.
  std::size_t add(double entries, const Scanner& scanner);

  [[nodiscard]] std::size_t total() const { return static_cast<std::size_t>(total_); }

 private:
  double total_ = 0;
  double checked_ = 0;
};

[[nodiscard]] double joint_states(const FactorGraph& graph, std::span<const Variable> scope);

// "2 x 3 = 6".
[[nodiscard]] std::string joint_states_text(const FactorGraph& graph,
                                            std::span<const Variable> scope);

// Where the scope names a variable for the second time, or its end.
[[nodiscard]] std::span<const Variable>::iterator find_repeat(std::span<const Variable> scope);

// Throws if two states of the variable have the same name.
void check_distinct_states(std::string_view variable, std::span<const std::string> states);

// exp(log_weight), but 0.1 where that would give 0.10000000000000002: a short decimal is preferred
// if it has the very same logarithm.
[[nodiscard]] double weight_of(double log_weight);

// Throws if a double cannot hold the weight to full precision.
void append_weight(double log_weight, std::string& text);

// What to write before a table's entry, so that no line grows too long to be read back.
[[nodiscard]] constexpr char space_before(std::size_t entry) {
  return entry > 0 && entry % 1024 == 0 ? '\n' : ' ';
}

}  // namespace sepset
