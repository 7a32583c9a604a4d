#pragma once

#include "graph/infer/command.hpp"
#include "options.hpp"

// The options of `sepset infer`. This is a header so that CLI11 is not compiled once more.
namespace sepset::cli {

inline void describe(CLI::App& command, Tuning& tuning) {
  const auto add_count = [&](const std::string& flag, std::optional<std::size_t>& count,
                             long long lowest, const std::string& help) {
    command.add_option(flag, count, help)->check(at_least(lowest));
  };
  add_count("--max-iterations", tuning.max_iterations, 1, "Of message passing");
  command.add_option("--tolerance", tuning.tolerance,
                     "The change, or for a sampler the standard error, at which to stop");
  add_choice(command, "--schedule", tuning.schedule, BpSchedule::residual, "Of bp and trw");
  command.add_option("--damping", tuning.damping, "The old message's weight (default: adaptive)");
  add_count("--max-table", tuning.max_table, 1, "The most entries of a mini-bucket");
  add_choice(command, "--scheme", tuning.scheme, GibbsScheme::trees, "Of gibbs and ais");
  add_count("--chains", tuning.chains, 1, "Of gibbs, or the runs of ais");
  add_count("--sweeps", tuning.sweeps, 1, "Of each chain or run");
  add_count("--burn-in", tuning.burn_in, 0, "Sweeps to discard first");
  add_count("--thinning", tuning.thinning, 1, "Count one sweep in this many");
}

inline void describe(CLI::App& command, Infer& infer) {
  InferOptions& options = infer.options;
  command.add_option("GRAPH", infer.graph, "A graph: UAI, BIF, libDAI's .fg or JSON")->required();
  add_choice(command, "--task", options.task, Task::sample, "What to compute (default: marginals)");
  add_choice(command, "--method", options.method, Method::search,
             "How (default: auto, which is exact if that fits)");
  auto* const evidence =
      command.add_option("--evidence", infer.evidence, "As in UAI, NAME=STATE lines, or JSON")
          ->type_name("FILE");
  add_choice(command, "--evidence-format", infer.evidence_format, EvidenceFormat::json,
             "The form of that file (default: by its content)");
  command.get_option("--evidence-format")->needs(evidence);
  command.add_option("--given", infer.given, "An observation, or likelihoods as NAME=0.2,0.8")
      ->allow_extra_args(false)
      ->type_name("NAME=STATE");
  auto* const query =
      command.add_option("--query", infer.query, "The variables to show, or for mmap to maximise")
          ->allow_extra_args(false)
          ->type_name("A,B|FILE");
  auto* const joint =
      command.add_flag("--joint", infer.joint, "Give the query's joint distribution")->needs(query);
  auto* const factors =
      command.add_flag("--factors", options.factor_marginals, "Give each factor's marginal too");
  command.add_option("--samples", options.samples, "How many to draw (default: 1)")
      ->check(at_least(1));
  command.add_option("--time-limit", options.budget.seconds, "For the whole command")
      ->type_name("SECONDS");
  add_size(command, "--memory", options.budget.memory,
           "For tables (default: half of the machine's)");
  add_seed(command, options.seed, "For sampling and searching");
  command.add_flag("--uai", infer.uai, "Print a result file of the UAI competitions")
      ->excludes(joint, factors);
  command.add_option("-o,--output", infer.output, "Where to write (default: standard output)");
  command.option_defaults()->group("Tuning a chosen method");
  describe(command, options.tuning);
}

}  // namespace sepset::cli
