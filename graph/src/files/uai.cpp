#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "files/formats.hpp"
#include "files/network.hpp"
#include "files/tables.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 17;
constexpr std::size_t entries_worth_threads = 50'000;

// Some lines of the tables. Only what came before can tell a table's length from an entry, so
// threads take the logarithm of every number alike.
struct Block {
  Text text;
  Buffer<double> logs;  // They stop at the first word that is not a weight.
  bool is_complete = true;

  void parse() {
    Scanner scanner(text);
    logs.resize(text.content.size() / 2);
    std::size_t count = 0;
    for (; !scanner.at_end(); ++count) {
      const double weight = scanner.try_real().value_or(-1);
      is_complete = weight >= 0;
      if (!is_complete) break;
      logs[count] = weight == 0 ? forbidden : std::log(weight);
    }
    logs.resize(count);
  }

  // For messages: a scanner that stands before that number.
  [[nodiscard]] std::unique_ptr<Scanner> before(std::size_t number) const {
    auto scanner = std::make_unique<Scanner>(text);
    while (number-- > 0) scanner->word();
    scanner->peek();
    return scanner;
  }
};

// Cuts the stream of numbers into tables, and adds the factors.
class TableAssembler {
 public:
  TableAssembler(FactorGraph& graph, const Ragged<Variable>& scopes)
      : graph_(&graph), scopes_(&scopes) {}

  void add(const Block& block) {
    for (std::span<const double> rest = block.logs; !rest.empty();) {
      if (missing_ == 0) {
        start_table(block, block.logs.size() - rest.size());
        rest = rest.subspan(1);
      }
      const auto part = rest.first(std::min(missing_, rest.size()));
      rest = rest.subspan(part.size());
      missing_ -= part.size();
      const bool is_split = missing_ > 0 || !split_table_.empty();
      if (is_split) split_table_.insert(split_table_.end(), part.begin(), part.end());
      if (missing_ > 0) break;
      graph_->add_factor((*scopes_)[graph_->num_factors()], is_split ? split_table_ : part);
      split_table_.clear();
    }
    if (!block.is_complete) block.before(block.logs.size())->weight();  // Throws, with the reason.
  }

  void finish(const Scanner& scanner) const {
    const std::size_t factor = graph_->num_factors();
    if (factor == scopes_->size()) return;
    throw scanner.error(
        fmt::format("the file ends after {} of the {} entries of factor {}. It is cut short, or a "
                    "table lacks an entry.",
                    split_table_.size(), joint_states(*graph_, (*scopes_)[factor]), factor));
  }

 private:
  void start_table(const Block& block, std::size_t number) {
    const std::size_t factor = graph_->num_factors();
    if (factor == scopes_->size()) {
      throw block.before(number)->expected(
          "the end of the file", "A table has too many entries, or the factor count is too low.");
    }
    const double size = joint_states(*graph_, (*scopes_)[factor]);
    if (size != size_) log_size_ = std::log(size);
    size_ = size;
    missing_ = static_cast<std::size_t>(size);
    if (block.logs[number] == log_size_) return;
    const auto scanner = block.before(number);
    throw scanner->error(fmt::format(
        "factor {} declares {} entries, but its scope has {} joint states. Correct the count or "
        "the domain sizes{}.",
        factor, scanner->weight(), joint_states_text(*graph_, (*scopes_)[factor]),
        factor > 0 ? ", or see if the table before it has too few or too many entries" : ""));
  }

  FactorGraph* graph_;
  const Ragged<Variable>* scopes_;
  std::size_t missing_ = 0;  // Entries that the current table still lacks.
  double size_ = 1;
  double log_size_ = 0;
  Buffer<double> split_table_;  // A table that began in an earlier block.
};

Ragged<Variable> read_scopes(Scanner& scanner, const FactorGraph& graph, TableMeter& meter) {
  const std::size_t variables = graph.num_variables();
  const std::size_t count = scanner.integer("the number of factors", 0, max_count);
  Ragged<Variable> scopes;
  for (std::size_t f = 0; f < count; ++f) {
    const auto scope =
        scopes.add_row(scanner.integer("the length of a scope", 0, std::min(variables, max_scope)));
    for (Variable& variable : scope) {
      variable = static_cast<Variable>(scanner.integer("a variable", 0, variables - 1));
    }
    if (const std::span<const Variable> read = scope; find_repeat(read) != read.end()) {
      throw scanner.error(fmt::format("factor {} names variable {} twice.", f, *find_repeat(read)));
    }
    meter.add(joint_states(graph, scope), scanner);
  }
  return scopes;
}

void read_factors(Scanner& scanner, FactorGraph& graph, std::size_t threads) {
  TableMeter meter;
  const Ragged<Variable> scopes = read_scopes(scanner, graph, meter);
  graph.reserve({.factors = scopes.size(),
                 .scope_entries = scopes.values().size(),
                 .table_entries = meter.total()});
  TableAssembler assembler(graph, scopes);
  ThreadPool(meter.total() < entries_worth_threads ? 1 : threads).pipeline([&] {
    const auto block = std::make_shared<Block>();
    block->text = scanner.take_lines(block_bytes);
    if (block->text.content.empty()) return ThreadPool::Job{};
    return ThreadPool::Job{.work = [block] { block->parse(); },
                           .finish = [block, &assembler] { assembler.add(*block); }};
  });
  assembler.finish(scanner);
}

}  // namespace

NamedGraph read_uai(Scanner& scanner, std::size_t threads) {
  const std::string kind = ascii_lower(scanner.peek_word());
  if (kind != "markov" && kind != "bayes") throw scanner.expected("MARKOV or BAYES");
  scanner.word();
  NamedGraph named;
  for (auto left = scanner.integer("the number of variables", 0, max_count); left > 0; --left) {
    named.graph.add_variable(scanner.integer("a domain size", 1, max_states));
  }
  read_factors(scanner, named.graph, threads);
  // Many BAYES files have evidence folded into their tables, and are only a product of them.
  named.directed = kind == "bayes" && !find_network_fault(named);
  return named;
}

Changes write_uai(const NamedGraph& named, TextWriter& writer) {
  const FactorGraph& graph = named.graph;
  writer.write(fmt::format("{}\n{}\n", named.directed ? "BAYES" : "MARKOV", graph.num_variables()));
  write_variables(graph, writer, [&](std::size_t v, std::string& text) {
    if (v > 0) text += space_before(v);
    append_integer(graph.num_states(static_cast<Variable>(v)), text);
  });
  writer.write(fmt::format("\n{}\n", graph.num_factors()));
  write_factors(graph, writer, [&](std::size_t f, std::string& text) {
    append_integer(graph.factor(f).scope.size(), text);
    for (const Variable variable : graph.factor(f).scope) append_integer(variable, text += ' ');
    text += '\n';
  });
  write_factors(graph, writer, [&](std::size_t f, std::string& text) {
    const auto table = graph.factor(f).log_potentials;
    append_integer(table.size(), text += '\n');
    text += '\n';
    for (std::size_t k = 0; k < table.size(); ++k) append_weight(table[k], text += space_before(k));
    text += '\n';
  });
  if (named.variable_names.empty() && named.state_names.empty()) return {};
  return {"UAI has no names: variables and states are numbered from 0, in their order."};
}

}  // namespace sepset
