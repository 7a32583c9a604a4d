#pragma once

#include "graph/structure/command.hpp"
#include "options.hpp"

// The options of `sepset graph`. This is a header so that CLI11 is not compiled once more.
namespace sepset::cli {

inline void describe_questions(CLI::App& command, CLI::App& actions, Structure& structure) {
  const auto add_names = [](CLI::App& group, const std::string& flag, NameList& names,
                            const std::string& help) {
    return group.add_option(flag, names, help)->allow_extra_args(false)->type_name("A,B");
  };
  add_choice(actions, "--list", structure.list, Listing::junction_tree,
             "List these; cliques are the maximal ones");
  add_choice(actions, "--draw", structure.draw, Picture::junction_tree,
             "Draw this, in Graphviz's DOT");
  add_names(actions, "--blanket", structure.blanket, "The Markov blanket of these variables");

  command.option_defaults()->group("Separation");
  auto* separate = add_names(actions, "--separate", structure.separate,
                             "Test separation, or d-separation in a Bayesian network");
  separate->needs(add_names(command, "--from", structure.from, "The other side")->needs(separate));
  add_names(command, "--given", structure.given, "The variables that are known")->needs(separate);
  command.add_flag("--moral", structure.moral, "Use the moral graph, not the arcs")
      ->needs(separate);

  command.option_defaults()->group("Markov properties");
  auto* markov =
      actions.add_flag("--markov", structure.markov,
                       "Check a small distribution's Markov properties and factorisation");
  command
      .add_option("--against", structure.against,
                  "On the edges of this graph (default: GRAPH's own)")
      ->type_name("FILE")
      ->needs(markov);
  command.add_option("--edge", structure.edges, "On this edge; repeat it for more")
      ->allow_extra_args(false)
      ->type_name("A B")
      ->needs(markov);
  command
      .add_option("--tolerance", structure.tolerance, "How far equal log probabilities may differ")
      ->capture_default_str()
      ->needs(markov);
}

inline void describe_generator(CLI::App& command, CLI::App& actions, Structure& structure) {
  PotentialOptions& potentials = structure.potentials;
  add_choice(actions, "--generate", structure.generate, Shape::scale_free, "Make a random model");
  CLI::Option* generate = actions.get_option("--generate")->excludes(command.get_option("GRAPH"));

  const std::string group = "Generating";
  command.option_defaults()->group(group);
  command
      .add_option("--size", structure.size,
                  "Variables; for a grid or torus, a side or ROWSxCOLUMNS")
      ->capture_default_str();
  command
      .add_option("--degree", structure.degree,
                  "The (mean) degree, the k of a k-tree, or the links of a scale-free variable "
                  "(default: 4)")
      ->check(at_least(0));
  command.add_option("--probability", structure.probability,
                     "Of an erdos-renyi edge, or of rewiring a small-world one (default: 0.1)");
  add_choice(command, "--potentials", potentials.potential, Potential::random,
             "The kind of table (default: potts)");
  command.add_option("--states", potentials.states, "Of each variable")
      ->check(at_least(1))
      ->capture_default_str();
  add_choice(command, "--interaction", potentials.interaction, Interaction::mixed,
             "The sign of the couplings (default: mixed)");
  command.add_option("--coupling", potentials.coupling, "The largest coupling")
      ->capture_default_str();
  command.add_option("--field", potentials.field, "The largest field")->capture_default_str();
  add_choice(command, "--to", structure.output_format, GraphFormat::json,
             "The output's format (default: by file name, and JSON for -)");
  for (CLI::Option* option : command.get_options()) {
    if (option->get_group() == group) option->needs(generate);
  }
}

inline void describe(CLI::App& command, Structure& structure) {
  command.add_option("GRAPH", structure.graph, "A graph: UAI, BIF, libDAI's .fg or JSON");
  command.add_option("-o,--output", structure.output, "Where to write (default: standard output)");
  add_seed(command, structure.seed, "For generating, and for the search for an elimination order");
  command
      .add_option("--time-limit", structure.seconds,
                  "For the searches for cliques and orders, and for --markov")
      ->type_name("SECONDS");
  CLI::App& actions = *command.add_option_group("Actions", "Without one, the graph is summarised");
  actions.require_option(0, 1);
  describe_questions(command, actions, structure);
  describe_generator(command, actions, structure);
}

}  // namespace sepset::cli
