// Turns the command line into the structs of commands.hpp.

#include "options.hpp"

#include "general/describe.hpp"
#include "graph/commands.hpp"
#include "graph/infer/describe.hpp"
#include "graph/structure/describe.hpp"

namespace sepset::cli {

void describe(CLI::App& command, Convert& convert) {
  command.add_option("IN", convert.input, "A graph: UAI, BIF, libDAI's .fg or JSON")->required();
  command.add_option("OUT", convert.output, "Where to write it; a final .gz compresses")
      ->required();
  add_choice(command, "--to", convert.output_format, GraphFormat::json,
             "The output's format (default: by file name, and JSON for -)");
}

void describe(CLI::App& command, GraphCommon& common) {
  add_choice(command, "--format", common.read.format, GraphFormat::json,
             "The graph's format (default: by file name, or else by its first word)");
  command.add_option("--encoding", common.read.encoding, "The input's encoding (default: UTF-8)");
  add_run_options(command, common.read.threads, common.quiet, common.json);
}

void add_graph_commands(CLI::App& app) {
  add_command<Infer, GraphCommon>(app, "infer",
                                  "Compute marginals, log Z, MAP or samples of a graph");
  add_command<Structure, GraphCommon>(
      app, "graph", "Report on a graph's structure, query it, draw it or generate one");
  add_command<Learn, GraphCommon>(app, "learn", "Learn a Markov random field from samples");
  add_command<Convert, GraphCommon>(app, "convert", "Write a graph file in another format");
}

}  // namespace sepset::cli
