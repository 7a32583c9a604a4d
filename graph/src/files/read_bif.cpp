#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "files/bif.hpp"
#include "files/formats.hpp"
#include "files/network.hpp"
#include "files/tables.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

using namespace bif;

// The body of a probability block.
class TableReader {
 public:
  TableReader(Scanner& scanner, const NamedGraph& named, std::span<const Variable> scope,
              std::span<double> table)
      : scanner_(&scanner),
        named_(&named),
        parents_(scope.first(scope.size() - 1)),
        child_(scope.back()),
        table_(table),
        width_(named.graph.num_states(child_)),
        given_(table.size() / width_),
        states_(parents_.size()) {}

  void read() {
    scanner_->expect('{', "{");
    while (!scanner_->accept('}')) {
      if (scanner_->accept('(')) {
        const auto row = claim_row(read_label());
        store(read_numbers(width_), row);
      } else if (accept_keyword(*scanner_, "table")) {
        read_whole_table();
      } else if (default_.empty() && accept_keyword(*scanner_, "default")) {
        default_.resize(width_);
        store(read_numbers(width_), default_);
      } else if (!skip_property(*scanner_)) {
        throw scanner_->expected("a row in ( ), table, one default or }");
      }
    }
    for (std::size_t r = 0; r < given_.size(); ++r) {
      if (given_[r]) continue;
      if (default_.empty()) throw scanner_->error(row_text(r) + " are missing. Add them.");
      std::ranges::copy(default_, claim_row(r).begin());
    }
  }

 private:
  [[nodiscard]] std::string row_text(std::size_t row) const {
    return fmt::format("the probabilities of {}{}", in_quotes(named_->name(child_)),
                       parents_.empty() ? "" : " given " + row_label(*named_, parents_, row));
  }

  std::span<double> claim_row(std::size_t row) {
    if (given_[row]) throw scanner_->error(row_text(row) + " are listed twice.");
    given_[row] = true;
    return table_.subspan(row * width_, width_);
  }

  std::size_t read_label() {
    read_states(*scanner_, ')', parents_.size(), label_);
    if (label_.size() != parents_.size()) {
      throw scanner_->error(fmt::format("the row names {} states, but {} has {} parents.",
                                        label_.size(), in_quotes(named_->name(child_)),
                                        parents_.size()));
    }
    std::size_t row = 0;
    for (std::size_t k = 0; k < parents_.size(); ++k) {
      const auto& names = named_->state_names[parents_[k]];
      State& state = states_[k];
      // Rows mostly come in order, so a search is rare.
      if (names[state] != label_[k]) state = state + 1 < names.size() ? state + 1 : 0;
      if (names[state] != label_[k]) {
        state = scanner_->located(scanner_->line(),
                                  [&] { return named_->state(parents_[k], label_[k]); });
      }
      row = row * names.size() + state;
    }
    return row;
  }

  std::span<const double> read_numbers(std::size_t count) {
    numbers_.clear();
    while (!scanner_->accept(';')) {
      if (numbers_.size() == count) {
        throw scanner_->expected(fmt::format("; after {} probabilities", count));
      }
      numbers_.push_back(scanner_->weight());
      scanner_->accept(',');
    }
    if (numbers_.size() == count) return numbers_;
    throw scanner_->error(fmt::format("{} needs {} probabilities here, but has {}.",
                                      in_quotes(named_->name(child_)), count, numbers_.size()));
  }

  // Here the child runs slowest.
  void read_whole_table() {
    const auto numbers = read_numbers(table_.size());
    std::vector<double> row(width_);
    for (std::size_t r = 0; r < given_.size(); ++r) {
      for (std::size_t k = 0; k < width_; ++k) row[k] = numbers[k * given_.size() + r];
      store(row, claim_row(r));
    }
  }

  void store(std::span<const double> row, std::span<double> logs) const {
    const double sum = std::reduce(row.begin(), row.end());
    if (!is_rounded_distribution(row, sum)) {
      throw scanner_->error(fmt::format("a row of probabilities of {} adds up to {:.6g}, not 1.",
                                        in_quotes(named_->name(child_)), sum));
    }
    const double scale = std::abs(sum - 1) > row_tolerance ? sum : 1;
    for (std::size_t k = 0; k < width_; ++k) {
      logs[k] = row[k] == 0 ? forbidden : std::log(row[k] / scale);
    }
  }

  Scanner* scanner_;
  const NamedGraph* named_;
  std::span<const Variable> parents_;
  Variable child_;
  std::span<double> table_;
  std::size_t width_;
  std::vector<bool> given_;
  Assignment states_;  // Of the parents, in the last row.
  std::vector<std::string> label_;
  std::vector<double> numbers_;
  std::vector<double> default_;
};

class BifReader {
 public:
  explicit BifReader(Scanner& scanner) : scanner_(&scanner) {}

  NamedGraph read() && {
    scanner_->use(bif::syntax);
    while (!scanner_->at_end()) {
      if (accept_keyword(*scanner_, "variable")) {
        read_variable();
      } else if (accept_keyword(*scanner_, "probability")) {
        read_probability();
      } else if (accept_keyword(*scanner_, "network")) {
        while (!scanner_->accept('{')) read_name(*scanner_, "{");
        close_block();
      } else {
        throw scanner_->expected("network, variable or probability");
      }
    }
    if (const auto fault = find_structure_fault(named_)) {
      throw scanner_->error_at(fault->factor ? table_lines_[*fault->factor] : 0, fault->cause);
    }
    return std::move(named_);
  }

 private:
  void close_block() {
    while (skip_property(*scanner_)) {
    }
    scanner_->expect('}', "property or }");
  }

  void read_variable() {
    const std::string name(read_name(*scanner_, "a variable's name"));
    if (variables_.intern(name) < named_.graph.num_variables()) {
      throw scanner_->error(fmt::format("variable {} is declared twice.", in_quotes(name)));
    }
    scanner_->expect('{', "{");
    while (skip_property(*scanner_)) {
    }
    if (!accept_keyword(*scanner_, "type") || !accept_keyword(*scanner_, "discrete")) {
      throw scanner_->expected("type discrete");
    }
    scanner_->expect('[', "[");
    const std::size_t count = scanner_->integer("the number of states", 1, max_states);
    scanner_->expect(']', "]");
    scanner_->expect('{', "{");
    std::vector<std::string>& states = named_.state_names.emplace_back();
    read_states(*scanner_, '}', count, states);
    if (states.size() != count) {
      throw scanner_->error(fmt::format("variable {} declares {} states, but lists {}.",
                                        in_quotes(name), count, states.size()));
    }
    scanner_->located(scanner_->line(), [&] { check_distinct_states(name, states); });
    scanner_->accept(';');
    close_block();
    named_.graph.add_variable(count);
    named_.variable_names.push_back(name);
  }

  // Returns the parents, and then the child.
  std::vector<Variable> read_scope() {
    scanner_->expect('(', "(");
    std::vector<Variable> scope;
    while (scope.empty() || !scanner_->accept(')')) {
      const std::string_view name = read_name(*scanner_, "a variable's name");
      const Variable variable = variables_.find(name);
      if (variable == StringTable::missing) {
        throw scanner_->error(
            fmt::format("variable {} is not declared above this line.", in_quotes(name)));
      }
      if (std::ranges::count(scope, variable) > 0) {
        throw scanner_->error(fmt::format("the table names variable {} twice.", in_quotes(name)));
      }
      scope.push_back(variable);
      if (scope.size() > max_scope) {
        throw scanner_->error(fmt::format("a table may have at most {} variables.", max_scope));
      }
      if (!scanner_->accept(',') && scope.size() == 1) scanner_->accept('|');
    }
    std::ranges::rotate(scope, scope.begin() + 1);
    return scope;
  }

  void read_probability() {
    table_lines_.push_back(scanner_->line());
    const std::vector<Variable> scope = read_scope();
    FactorGraph& graph = named_.graph;
    const std::size_t size = meter_.add(joint_states(graph, scope), *scanner_);
    graph.add_factor(scope, graph.add_table(size, [&](std::span<double> table) {
      TableReader(*scanner_, named_, scope, table).read();
    }));
  }

  Scanner* scanner_;
  NamedGraph named_{.directed = true};
  StringTable variables_;
  TableMeter meter_;
  std::vector<std::size_t> table_lines_;
};

}  // namespace

NamedGraph read_bif(Scanner& scanner) { return BifReader(scanner).read(); }

}  // namespace sepset
