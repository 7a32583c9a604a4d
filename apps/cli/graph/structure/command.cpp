#include "graph/structure/command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/structure/answers.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset::cli {
namespace {

TopologyOptions topology_of(const Structure& structure, Shape shape) {
  const std::string size = ascii_lower(structure.size);
  Fields sides;
  split_on('x', size, sides);
  const auto side = [&](std::size_t k) {
    const long long value = parse_integer(sides[k]).value_or(0);
    if (value > 0 && sides.size() <= 2) return static_cast<std::size_t>(value);
    throw Error(fmt::format("--size is {}, but must be like 100, or 20x30 for a grid.",
                            in_quotes(structure.size)));
  };
  TopologyOptions options{.shape = shape,
                          .size = side(0),
                          .probability = structure.probability,
                          .seed = structure.seed};
  if (sides.size() == 2) options.columns = side(1);
  options.degree = structure.degree.value_or(options.degree);

  const bool takes_probability = shape == Shape::erdos_renyi || shape == Shape::small_world;
  const bool takes_degree = shape == Shape::k_tree || shape == Shape::regular ||
                            shape == Shape::scale_free || takes_probability;
  if (structure.probability && !takes_probability) {
    throw Error(fmt::format("a {} graph takes no --probability.", name_of(shape)));
  }
  if (structure.degree && !takes_degree)
    throw Error(fmt::format("a {} graph takes no --degree.", name_of(shape)));
  if (structure.degree && structure.probability && shape == Shape::erdos_renyi) {
    throw Error("an erdos-renyi graph takes --degree or --probability, not both.");
  }
  return options;
}

void generate(const Structure& structure, Shape shape, const GraphCommon& common) {
  PotentialOptions potentials = structure.potentials;
  potentials.seed = structure.seed;
  const NamedGraph named{generate_graph(topology_of(structure, shape), potentials)};
  const GraphWriteOptions options{structure.output_format, common.read.threads};
  for (const std::string& loss : write_graph(named, structure.output, options)) {
    if (!common.quiet) fmt::print(stderr, "sepset: {}\n", loss);
  }
}

std::string answer(const Question& question) {
  const Structure& structure = question.arguments;
  if (structure.list) return list(question, *structure.list);
  if (structure.draw) return draw(question, *structure.draw);
  if (!structure.blanket.empty()) return answer_blanket(question);
  if (!structure.separate.empty()) return answer_separation(question);
  if (structure.markov) return answer_markov(question);
  return report(question);
}

}  // namespace

std::vector<Variable> Question::variables(const NameList& list) const {
  const VariableIndex index(named);
  std::vector<Variable> found;
  for (const std::string& item : list) {
    Fields parts = {item};
    if (!index.find(item)) split_on(',', item, parts);
    for (const std::string_view part : parts)
      found.push_back(index.at(index.find(part) ? part : trim(part)));
  }
  return found;
}

std::vector<std::string> Question::names(std::span<const Variable> variables) const {
  std::vector<std::string> result(variables.size());
  std::ranges::transform(variables, result.begin(), [&](Variable v) { return named.name(v); });
  return result;
}

std::string Question::join(std::span<const Variable> variables, std::string_view between) const {
  std::string text;
  for (std::size_t k = 0; k < variables.size(); ++k) {
    if (k > 0) text += between;
    text += printable(named.name(variables[k]));
  }
  return text;
}

void run(const Structure& structure, const GraphCommon& common) {
  if (structure.generate) {
    generate(structure, *structure.generate, common);
    return;
  }
  if (structure.graph.empty()) throw Error("graph needs a GRAPH to read, or --generate SHAPE.");
  protect_inputs(structure.output, {structure.graph, structure.against});
  OutputFile output(structure.output);
  const NamedGraph named = read_graph(structure.graph, common.read);
  output.write(answer({structure, common, named}));
  output.commit();
}

}  // namespace sepset::cli
