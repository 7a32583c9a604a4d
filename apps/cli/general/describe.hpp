#pragma once

#include "general/learn.hpp"
#include "options.hpp"

// Part of graph/options.cpp.
namespace sepset::cli {

inline void describe_samples(CLI::App& command, SampleReadOptions& read) {
  command.add_option("--weight-column", read.weight_column,
                     "The column that says how many samples a row stands for, or none");
  command.add_option("--ignore", read.ignored_columns, "A column to leave out; repeatable")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_flag_callback("--header", [&] { read.header = true; }, "The first row holds names");
  command
      .add_flag_callback(
          "--no-header", [&] { read.header = false; }, "The first row is a sample")
      ->excludes("--header");
  command.add_option("--max-states", read.max_states, "Refuse a column with more values")
      ->check(at_least(1))
      ->capture_default_str();
  command.add_flag("--similar-names", read.similar_names, "Allow states such as Aa beside aa");
}

inline void describe_selection(CLI::App& command, Learn& learn) {
  NeighbourhoodOptions& options = learn.neighbourhood;
  command.option_defaults()->group("Neighbourhood selection");
  command.add_option("--gamma", options.gamma, "Of the extended BIC; larger gives fewer edges")
      ->capture_default_str();
  command
      .add_option("--penalty", options.penalty, "A fixed L1 penalty, instead of the extended BIC")
      ->excludes("--gamma");
  add_choice(command, "--rule", options.rule, EdgeRule::either,
             "Whether both ends must choose an edge, or either (default: or)");
  command.parse_complete_callback([&] {
    learn.tunes_neighbourhood =
        command.count("--gamma") + command.count("--penalty") + command.count("--rule") > 0;
  });
}

inline void describe(CLI::App& command, Learn& learn) {
  FitOptions& fit = learn.training.fit;
  command.add_option("SAMPLES", learn.samples, "A CSV with a column for each variable")->required();
  command.add_option("-o,--output", learn.output, "Where to write the graph")->required();
  add_choice(command, "--to", learn.output_format, GraphFormat::json,
             "The output's format (default: by file name, and JSON for -)");
  add_choice(command, "--structure", learn.structure, FieldStructure::neighbourhood,
             "Learn the edges in this way (default: neighbourhood)");
  command.add_option("--graph", learn.graph, "Keep this graph's factors, and fit their tables")
      ->excludes("--structure");
  command.add_option("--test", learn.test, "Held-out samples to score");
  describe_samples(command, learn.read);
  command.option_defaults()->group("Fitting the tables");
  add_choice(command, "--loss", learn.training.loss, GraphLoss::max_margin,
             "What to minimise (default: exact if that is cheap, else pseudo-likelihood)");
  add_choice(command, "--algorithm", fit.algorithm, Algorithm::arow,
             "The optimiser (default: auto)");
  command.add_option("--l1", fit.l1, "Penalty on the sum of |w|")->capture_default_str();
  command.add_option("--l2", fit.l2, "Penalty on the sum of w^2")->capture_default_str();
  command.add_option("--tolerance", learn.training.tolerance,
                     "How far above the optimum, relatively, to stop (default: by the samples)");
  command.add_option("--max-iterations", fit.max_iterations, "The most passes or steps")
      ->check(at_least(0));
  add_seed(command, fit.seed, "For contrastive divergence");
  describe_selection(command, learn);
}

}  // namespace sepset::cli
