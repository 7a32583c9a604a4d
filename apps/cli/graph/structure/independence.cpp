// The questions about conditional independence.

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "graph/structure/answers.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string describe(const Question& question, const Independence& statement,
                     std::string_view verdict) {
  return fmt::format(
      "{} and {} are {}{}", question.set(statement.first), question.set(statement.second), verdict,
      statement.given.empty() ? "" : fmt::format(" given {}", question.set(statement.given)));
}

std::string with_arrows(const Question& question, const Dag& dag, std::span<const Variable> path) {
  std::string text;
  for (std::size_t k = 0; k < path.size(); ++k) {
    if (k > 0)
      text += std::ranges::binary_search(dag.parents(path[k]), path[k - 1]) ? " -> " : " <- ";
    text += printable(question.named.name(path[k]));
  }
  return text;
}

// The graph that the distribution is checked against, on the distribution's variables.
Network network_to_check(const Question& question) {
  const Structure& arguments = question.arguments;
  if (arguments.against.empty() && arguments.edges.empty()) return Network(question.named.graph);
  const VariableIndex index(question.named);
  Topology topology{question.named.graph.num_variables()};
  for (const auto& [a, b] : arguments.edges) {
    if (a == b) throw Error(fmt::format("an --edge joins {} to itself.", in_quotes(a)));
    topology.edges.push_back({index.at(a), index.at(b)});
  }
  if (!arguments.against.empty()) {
    const NamedGraph other =
        read_graph(arguments.against, {.encoding = question.common.read.encoding});
    for (const auto [a, b] : Network(other.graph).topology().edges) {
      topology.edges.push_back({index.at(other.name(a)), index.at(other.name(b))});
    }
  }
  return Network(topology);
}

std::string why_not(const Question& question, const Factorisation& factorisation) {
  const NamedGraph& named = question.named;
  std::string state;
  for (Variable v = 0; v < factorisation.witness.size(); ++v) {
    state += printable(fmt::format("{}{}={}", v > 0 ? ", " : "", named.name(v),
                                   named.name(v, factorisation.witness[v])));
  }
  return named.graph.log_score(factorisation.witness) == forbidden
             ? fmt::format("{} has probability 0, but no clique rules it out", state)
             : fmt::format("no product over the cliques fits; the best misses most at {}", state);
}

}  // namespace

std::string answer_blanket(const Question& question) {
  const std::vector<Variable> blanket =
      markov_blanket(Network(question.named.graph), question.variables(question.arguments.blanket));
  return (question.common.json ? Json{{"blanket", question.names(blanket)}}.dump()
                               : question.set(blanket)) +
         '\n';
}

std::string answer_separation(const Question& question) {
  const Structure& arguments = question.arguments;
  const NamedGraph& named = question.named;
  const Independence statement{question.variables(arguments.separate),
                               question.variables(arguments.from),
                               question.variables(arguments.given)};
  if (const auto shared = statement.shared_variable()) {
    throw Error(
        fmt::format("{} is in two of --separate, --from and --given, which must not overlap.",
                    in_quotes(named.name(*shared))));
  }
  std::optional<Dag> dag;
  if (named.directed && !arguments.moral) dag.emplace(named);
  const Separation found =
      dag ? d_separation(*dag, statement) : separation(Network(named.graph), statement);
  if (question.common.json) {
    return Json{{"criterion", dag ? "d-separation" : "separation"},
                {"separated", found.separated()},
                {"path", question.names(found.path)}}
               .dump() +
           '\n';
  }
  const std::string_view verdict = dag ? "d-separated" : "separated";
  if (found.separated()) return describe(question, statement, verdict) + '\n';
  return fmt::format(
      "{}: {}\n", describe(question, statement, fmt::format("not {}", verdict)),
      dag ? with_arrows(question, *dag, found.path) : question.join(found.path, " - "));
}

std::string answer_markov(const Question& question) {
  const FactorGraph& distribution = question.named.graph;
  const Network network = network_to_check(question);
  const Deadline deadline(question.budget());
  const double tolerance = question.arguments.tolerance;
  const MarkovViolations violations =
      markov_violations(distribution, network, {tolerance, deadline.rest()});
  const Factorisation factorisation =
      factorise(distribution, network, {tolerance, deadline.rest()});

  Json json = {{"positive", factorisation.positive}};
  std::string text = fmt::format("{:<12}{}\n", "positive", factorisation.positive ? "yes" : "no");
  const auto add = [&](const std::string& property, const std::optional<Independence>& violation) {
    text += fmt::format(
        "{:<12}{}\n", property,
        violation ? fmt::format("no: {}", describe(question, *violation, "dependent")) : "yes");
    json[property] = {{"holds", !violation}};
    if (!violation) return;
    json[property].update({{"first", question.names(violation->first)},
                           {"second", question.names(violation->second)},
                           {"given", question.names(violation->given)}});
  };
  add("pairwise", violations.pairwise);
  add("local", violations.local);
  add("global", violations.global);
  text += fmt::format(
      "{:<12}{}\n", "factorises",
      factorisation.factors ? "yes" : fmt::format("no: {}", why_not(question, factorisation)));
  json["factorises"] = {{"holds", factorisation.factors.has_value()}};
  if (!factorisation.factors) json["factorises"]["assignment"] = factorisation.witness;
  return question.common.json ? json.dump() + '\n' : text;
}

}  // namespace sepset::cli
