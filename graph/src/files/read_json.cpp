#include <fmt/core.h>

#include <array>

#include "files/formats.hpp"
#include "files/network.hpp"
#include "files/tables.hpp"
#include "sepset/graph/files/json.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

using namespace std::string_view_literals;

constexpr std::array graph_keys = {"variables"sv, "factors"sv, "tables"sv, "directed"sv,
                                   "comment"sv};
constexpr std::array factor_keys = {"scope"sv, "weights"sv, "log_weights"sv, "table"sv,
                                    "comment"sv};
constexpr std::array table_keys = {"weights"sv, "log_weights"sv, "comment"sv};

// Whether lists nested in this shape follow the scope. A level may span several variables.
bool fits(std::span<const std::size_t> shape, const FactorGraph& graph,
          std::span<const Variable> scope) {
  for (const std::size_t length : shape) {
    std::size_t states = 1;
    for (; states < length && !scope.empty(); scope = scope.subspan(1)) {
      states *= graph.num_states(scope.front());
    }
    if (states != length) return false;
  }
  return joint_states(graph, scope) == 1;
}

// Keys come in any order, so tables go into the graph as they are met, and factors at the end.
class JsonReader {
 public:
  explicit JsonReader(Scanner& scanner) : scanner_(&scanner) {}

  NamedGraph read() && {
    scanner_->use(json::syntax);
    json::Keys keys(graph_keys);
    json::read_object(*scanner_, "{", [&](const std::string& key) {
      keys.meet(key, *scanner_);
      if (key == "variables") read_variables();
      if (key == "factors") json::read_list(*scanner_, "a list of factors", [&] { read_factor(); });
      if (key == "tables") read_shared_tables();
      if (key == "directed") read_directed();
      if (key == "comment") skip_comment();
    });
    scanner_->expect_end("A file holds one graph.");
    if (!keys.met("variables")) throw scanner_->error_at(0, "the key \"variables\" is missing.");
    add_factors();
    if (const auto fault = named_.directed ? find_network_fault(named_) : std::nullopt) {
      throw scanner_->error_at(
          fault->factor ? factors_[*fault->factor].line : 0,
          fault->cause + " In a directed graph the last variable of a scope is the child.");
    }
    return std::move(named_);
  }

 private:
  struct Factor {
    std::size_t line;
    std::size_t table = 0;  // Its number, or the id of its name if it is shared.
    bool is_shared = false;
  };

  void skip_comment() { static_cast<void>(json::read_name(*scanner_, "a string")); }

  void read_directed() {
    named_.directed = scanner_->peek_word() == "true";
    if (!named_.directed && scanner_->peek_word() != "false") {
      throw scanner_->expected("true or false");
    }
    scanner_->word();
  }

  void read_variables() {
    if (scanner_->peek() == '[') {
      json::read_list(*scanner_, "[", [&] { read_states(); });
      return;
    }
    json::read_object(*scanner_, "the variables in { }", [&](const std::string& name) {
      if (variables_.intern(name) < named_.variable_names.size()) {
        throw scanner_->error(fmt::format("variable {} is declared twice.", in_quotes(name)));
      }
      named_.variable_names.push_back(name);
      read_states();
    });
  }

  void read_states() {
    if (scanner_->peek() != '[') {
      named_.graph.add_variable(
          scanner_->integer("a list of states, or else their number", 1, max_states));
      if (!named_.state_names.empty()) named_.state_names.emplace_back();
      return;
    }
    std::vector<std::string> states;
    json::read_list(*scanner_, "[",
                    [&] { states.push_back(json::read_name(*scanner_, "a state")); });
    if (states.empty()) throw scanner_->error("a variable needs at least one state.");
    const Variable variable = named_.graph.add_variable(states.size());
    scanner_->located(scanner_->line(),
                      [&] { check_distinct_states(named_.name(variable), states); });
    named_.state_names.resize(variable);
    named_.state_names.push_back(std::move(states));
  }

  // Returns the table's number.
  std::size_t read_table(std::string_view key) {
    array_.read(*scanner_, key);
    shapes_.add_row(array_.shape);
    tables_.push_back(named_.graph.add_table(array_.log_weights));
    return tables_.size() - 1;
  }

  void read_shared_tables() {
    json::read_object(*scanner_, "the tables in { }", [&](const std::string& name) {
      if (shared_names_.intern(name) < shared_tables_.size()) {
        throw scanner_->error(fmt::format("table {} is declared twice.", in_quotes(name)));
      }
      json::Keys keys(table_keys);
      json::read_object(*scanner_, R"({"weights": [...]})", [&](const std::string& key) {
        keys.meet(key, *scanner_);
        key == "comment" ? skip_comment() : shared_tables_.push_back(read_table(key));
      });
      if (shared_tables_.size() == shared_names_.size()) return;
      throw scanner_->error(R"(a table needs one of "weights" and "log_weights".)");
    });
  }

  void read_scope() {
    scope_.clear();
    json::read_list(*scanner_, "a list of variables", [&] {
      scope_.push_back(mentioned_.intern(json::read_name(*scanner_, "a variable")));
    });
    const std::span<const Variable> scope = scope_;
    if (scope.size() > max_scope) {
      throw scanner_->error(fmt::format("a scope may have at most {} variables.", max_scope));
    }
    if (const auto repeat = find_repeat(scope); repeat != scope.end()) {
      throw scanner_->error(
          fmt::format("the scope names variable {} twice.", in_quotes(mentioned_[*repeat])));
    }
    scopes_.add_row(scope);
  }

  void read_factor() {
    scanner_->peek();
    Factor factor{.line = scanner_->line()};
    json::Keys keys(factor_keys);
    std::size_t tables = 0;
    json::read_object(*scanner_, "a factor in { }", [&](const std::string& key) {
      keys.meet(key, *scanner_);
      if (key == "scope") return read_scope();
      if (key == "comment") return skip_comment();
      ++tables;
      factor.is_shared = key == "table";
      if (factor.is_shared && scanner_->peek() == '[') {
        throw scanner_->error(R"("table" names one of the "tables". Numbers go under "weights".)");
      }
      factor.table = factor.is_shared ? mentioned_.intern(json::read_name(*scanner_, "a name"))
                                      : read_table(key);
    });
    if (tables != 1 || !keys.met("scope")) {
      throw scanner_->error_at(
          factor.line,
          R"(a factor needs "scope", and one of "weights", "log_weights" and "table".)");
    }
    factors_.push_back(factor);
  }

  [[nodiscard]] std::size_t table_of(const Factor& factor) const {
    if (!factor.is_shared) return factor.table;
    const StringTable::Id id = shared_names_.find(mentioned_[factor.table]);
    if (id != StringTable::missing) return shared_tables_[id];
    throw Error(
        fmt::format("{} is not among the \"tables\".", in_quotes(mentioned_[factor.table])));
  }

  void add_factor(std::span<const Variable> scope, std::size_t table) {
    if (fits(shapes_[table], named_.graph, scope)) {
      named_.graph.add_factor(scope, tables_[table]);
      return;
    }
    std::string shape;
    append_list(shapes_[table], " x ", shape, [&](std::size_t n) { append_integer(n, shape); });
    throw Error(
        fmt::format("the table has {} entries, but its scope has {} joint states. The last "
                    "variable runs fastest, along the innermost lists.",
                    shape, joint_states_text(named_.graph, scope)));
  }

  void add_factors() {
    const VariableIndex index(named_);
    std::vector<std::optional<Variable>> variable_of(mentioned_.size());
    const auto resolve = [&](StringTable::Id id) {
      std::optional<Variable>& variable = variable_of[id];
      if (!variable) variable = index.at(mentioned_[id]);
      return *variable;
    };
    named_.graph.reserve({.factors = factors_.size(), .scope_entries = scopes_.values().size()});
    for (std::size_t f = 0; f < factors_.size(); ++f) {
      scanner_->located(factors_[f].line, [&] {
        for (Variable& id : scopes_[f]) id = resolve(id);
        add_factor(scopes_[f], table_of(factors_[f]));
      });
    }
  }

  Scanner* scanner_;
  NamedGraph named_;
  StringTable variables_;
  StringTable mentioned_;  // The names that factors use.
  std::vector<Factor> factors_;
  Ragged<Variable> scopes_;
  std::vector<FactorGraph::Table> tables_;
  Ragged<std::size_t> shapes_;
  StringTable shared_names_;
  std::vector<std::size_t> shared_tables_;
  std::vector<Variable> scope_;  // Workspace, as is the next.
  json::Array array_;
};

}  // namespace

NamedGraph read_json(Scanner& scanner) { return JsonReader(scanner).read(); }

}  // namespace sepset
