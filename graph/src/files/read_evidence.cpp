#include "sepset/graph/files/evidence_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "files/tables.hpp"
#include "sepset/graph/files/json.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

using namespace std::string_view_literals;

// Collects samples, and checks each piece against the graph.
class EvidenceBuilder {
 public:
  explicit EvidenceBuilder(const NamedGraph& named) : named_(&named), index_(named) {}

  void observe(Variable variable, State state) {
    const auto [earlier, is_new] = observed_.emplace(variable, state);
    if (is_new) evidence_.observations.push_back({variable, state});
    if (earlier->second == state) return;
    throw Error(fmt::format("impossible evidence: variable {} is given as both {} and {}.",
                            in_quotes(named_->name(variable)),
                            in_quotes(named_->name(variable, earlier->second)),
                            in_quotes(named_->name(variable, state))));
  }

  void observe(std::string_view name, std::string_view state) {
    const Variable variable = index_.at(name);
    observe(variable, named_->state(variable, state));
  }

  void weigh(std::string_view name, std::vector<double> log_likelihoods) {
    const Variable variable = index_.at(name);
    if (log_likelihoods.size() != named_->graph.num_states(variable)) {
      throw Error(fmt::format("variable {} is given {} likelihoods, but has {} states.",
                              in_quotes(name), log_likelihoods.size(),
                              named_->graph.num_states(variable)));
    }
    evidence_.likelihoods.push_back({variable, std::move(log_likelihoods)});
  }

  // Names of both kinds may hold '=', so the statement is cut after the first that is a variable's.
  void add_statement(std::string_view statement) {
    std::size_t cut = statement.find('=');
    if (cut == std::string_view::npos) {
      throw Error(fmt::format("evidence is written NAME=STATE, not {}.", in_quotes(statement)));
    }
    for (std::size_t at = cut; at != std::string_view::npos; at = statement.find('=', at + 1)) {
      if (!index_.find(trim(statement.substr(0, at)))) continue;
      cut = at;
      break;
    }
    const std::string_view name = trim(statement.substr(0, cut));
    const std::string_view value = trim(statement.substr(cut + 1));
    Fields fields;
    split_on(',', value, fields);
    if (fields.size() == 1 || named_->find_state(index_.at(name), value)) {
      observe(name, value);
      return;
    }
    std::vector<double> logs(fields.size());
    std::ranges::transform(fields, logs.begin(), [](std::string_view field) {
      const double likelihood = parse_real(trim(field)).value_or(-1);
      if (likelihood >= 0) return std::log(likelihood);
      throw Error(fmt::format("a likelihood is a number of 0 or more, not {}.", in_quotes(field)));
    });
    weigh(name, std::move(logs));
  }

  Evidence take() {
    observed_ = std::unordered_map<Variable, State>();
    return std::exchange(evidence_, {});
  }

 private:
  const NamedGraph* named_;
  VariableIndex index_;
  Evidence evidence_;
  std::unordered_map<Variable, State> observed_;
};

Variable read_variable(Scanner& scanner, const FactorGraph& graph) {
  if (graph.num_variables() == 0) throw scanner.error("the graph has no variables.");
  return static_cast<Variable>(scanner.integer("a variable", 0, graph.num_variables() - 1));
}

// Whether the words after the first are exactly that many samples.
bool holds_samples(std::span<const std::size_t> words) {
  std::size_t at = 1;
  std::size_t samples = 0;
  for (; at < words.size(); ++samples) at += 1 + 2 * words[at];
  return at == words.size() && samples == words.front();
}

EvidenceFormat uai_dialect(Scanner& scanner) {
  std::vector<std::size_t> words;
  while (!scanner.at_end()) words.push_back(scanner.integer("a count or an index", 0, max_count));
  const std::size_t count = words.front();
  if (words.size() == 1 + 2 * count || count == 0) return EvidenceFormat::uai;
  if (holds_samples(words)) return EvidenceFormat::uai_samples;
  throw scanner.error(fmt::format(
      "the first number is followed by {} more. {} observations would need {}, and they are not {} "
      "samples either. Correct the count.",
      words.size() - 1, count, 2 * count, count));
}

EvidenceFormat format_of(const Text& text) {
  Scanner scanner(text);
  if (scanner.peek() == '{' || scanner.peek() == '[' || scanner.peek() == '/') {
    return EvidenceFormat::json;
  }
  const std::string_view line = scanner.peek_line();
  const bool is_statement =
      line.find('=') < line.find(" #") || !parse_integer(scanner.peek_word()).has_value();
  return is_statement ? EvidenceFormat::lines : uai_dialect(scanner);
}

Evidence read_uai_sample(Scanner& scanner, const FactorGraph& graph, EvidenceBuilder& builder) {
  for (auto left = scanner.integer("the number of observations", 0, max_count); left > 0; --left) {
    const Variable variable = read_variable(scanner, graph);
    const auto state = static_cast<State>(scanner.integer(
        fmt::format("a state of variable {}", variable), 0, graph.num_states(variable) - 1));
    scanner.located(scanner.line(), [&] { builder.observe(variable, state); });
  }
  return builder.take();
}

Evidence read_lines(Scanner& scanner, EvidenceBuilder& builder) {
  while (!scanner.at_end()) {
    const std::string_view line = scanner.take(scanner.peek_line().size());
    scanner.located(scanner.line(), [&] { builder.add_statement(line); });
  }
  return builder.take();
}

std::vector<double> read_likelihoods(Scanner& scanner) {
  json::Array array;
  if (scanner.peek() == '[') {
    array.read(scanner, "weights");
  } else {
    static constexpr std::array allowed = {"weights"sv, "log_weights"sv};
    scanner.expect('{', "{");
    const std::string key = json::read_key(scanner);
    json::Keys(allowed).meet(key, scanner);
    array.read(scanner, key);
    if (json::has_more(scanner, '}')) throw scanner.expected("}");
  }
  return array.log_weights;
}

Evidence read_json_sample(Scanner& scanner, EvidenceBuilder& builder) {
  json::read_object(scanner, R"({"NAME": "STATE"})", [&](const std::string& name) {
    const bool is_soft = scanner.peek() == '[' || scanner.peek() == '{';
    scanner.located(scanner.line(), [&] {
      is_soft ? builder.weigh(name, read_likelihoods(scanner))
              : builder.observe(name, json::read_name(scanner, "a state"));
    });
  });
  return builder.take();
}

}  // namespace

std::string_view name_of(EvidenceFormat format) {
  constexpr std::array names = {"uai", "uai-samples", "lines", "json"};
  return names[static_cast<std::size_t>(format)];
}

std::vector<Evidence> read_evidence(const std::filesystem::path& path, const NamedGraph& named,
                                    const EvidenceReadOptions& options) {
  Text text = read_text(path, options.encoding);
  if (text.content.find_first_not_of(" \t\n") == std::string::npos) {
    throw InputError(text.file, 0, "the file is empty. For no evidence, write 0.");
  }
  const EvidenceFormat format = options.format ? *options.format : format_of(text);
  Scanner scanner(std::move(text));
  EvidenceBuilder builder(named);
  std::vector<Evidence> samples;
  if (format == EvidenceFormat::lines) return {read_lines(scanner, builder)};
  if (format == EvidenceFormat::json) {
    scanner.use(json::syntax);
    const auto read_sample = [&] { samples.push_back(read_json_sample(scanner, builder)); };
    scanner.peek() == '[' ? json::read_list(scanner, "[", read_sample) : read_sample();
    scanner.expect_end("Several samples go in a list.");
  } else {
    const std::size_t count =
        format == EvidenceFormat::uai ? 1 : scanner.integer("the number of samples", 0, max_count);
    while (samples.size() < count)
      samples.push_back(read_uai_sample(scanner, named.graph, builder));
    scanner.expect_end("Correct the count, or remove what follows.");
  }
  if (samples.empty()) samples.emplace_back();
  return samples;
}

Evidence parse_evidence(std::span<const std::string> statements, const NamedGraph& named) {
  if (statements.empty()) return {};
  EvidenceBuilder builder(named);
  for (const std::string& statement : statements) builder.add_statement(statement);
  return builder.take();
}

std::vector<Variable> read_query(const std::filesystem::path& path, const NamedGraph& named,
                                 const std::string& encoding) {
  Scanner scanner(path, encoding);
  if (scanner.at_end()) throw scanner.error_at(0, "the file is empty. For no variables, write 0.");
  std::vector<Variable> query;
  std::vector<bool> is_asked(named.graph.num_variables());
  const auto add = [&](Variable variable) {
    if (is_asked[variable]) {
      throw scanner.error(
          fmt::format("variable {} is listed twice.", in_quotes(named.name(variable))));
    }
    is_asked[variable] = true;
    query.push_back(variable);
  };
  if (parse_integer(scanner.peek_word())) {
    const std::size_t count = scanner.integer("the number of variables", 0, is_asked.size());
    while (query.size() < count) add(read_variable(scanner, named.graph));
    scanner.expect_end("Correct the count, or remove what follows.");
  }
  for (const VariableIndex index(named); !scanner.at_end();) {
    const std::string_view name = trim(scanner.take(scanner.peek_line().size()));
    add(scanner.located(scanner.line(), [&] { return index.at(name); }));
  }
  return query;
}

}  // namespace sepset
