// Turns the command line into the structs of commands.hpp.

#include "options.hpp"

#include <map>

#include "hmm/commands.hpp"

namespace sepset::cli {
namespace {

void add_input(CLI::App& command, HmmInput& input) {
  ObservationOptions& read = input.read;
  command.option_defaults()->group("Reading the data");
  add_choice(command, "--format", read.format, ObservationFormat::fasta,
             "The data's format (default: by file name, else symbols, or csv for numbers)");
  command.add_option("--encoding", read.encoding, "The data's encoding (default: UTF-8)");
  command.add_flag("--unknown-as-missing", read.unknown_as_missing,
                   "Take a symbol that the model lacks as a missing observation");
  command.add_option("--state-separator", read.state_separator,
                     "With /, the symbol 6/loaded is a 6 in a known state");
  command.add_option("--columns", read.columns, "The CSV columns to use, by name or number from 0")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--sequence-column", read.sequence_column,
                     "The column that names each row's sequence (default: sequence)");
  command.add_option("--state-column", read.state_column, "A column of states, where known");
  command.add_flag_function(
      "--header,!--no-header", [&read](std::int64_t count) { read.header = count > 0; },
      "Whether the first row has names (default: if it has no number)");
  command.add_flag("--decimal-comma", read.decimal_comma, "Numbers are written as 1,5");
  add_choice(command, "--empty-rows", read.empty_rows, EmptyRows::separate,
             "What an empty row between others means");
}

void add_model(CLI::App& command, std::string& model) {
  command.add_option("MODEL", model, "A JSON file, typed or saved by `fit`")->required();
}

std::map<std::string, bool*> flags_of(Frozen& frozen) {
  return {{"start", &frozen.start},           {"transitions", &frozen.transitions},
          {"emissions", &frozen.emissions},   {"weights", &frozen.weights},
          {"means", &frozen.means},           {"rates", &frozen.means},
          {"variances", &frozen.covariances}, {"covariances", &frozen.covariances}};
}

void add_frozen(CLI::App& command, Frozen& frozen) {
  const auto freeze = [&frozen](const std::vector<std::string>& names) {
    for (const std::string& name : names) *flags_of(frozen).at(name) = true;
  };
  command
      .add_option_function<std::vector<std::string>>("--freeze", freeze, "What keeps its values")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(flags_of(frozen)));
}

void add_priors(CLI::App& command, HmmPrior& prior) {
  command.option_defaults()->group("Priors (default: 0, for maximum likelihood)");
  command.add_option("--start-prior", prior.start, "Added to the count of each first state");
  command.add_option("--transition-prior", prior.transitions, "Added to that of each transition");
  command.add_option("--emission-prior", prior.emissions,
                     "Added to that of each symbol or component");
  command.add_option("--mean-prior", prior.mean, "What means or rates are drawn toward");
  command.add_option("--mean-weight", prior.mean_weight, "How many observations that is worth");
  command.add_option("--scatter-prior", prior.scatter, "Added to each sum of squared deviations");
  command.add_option("--scatter-weight", prior.scatter_weight, "Added to what that is divided by");
}

}  // namespace

void describe(CLI::App& command, HmmFit& fit) {
  BaumWelchOptions& options = fit.options;
  command.add_option("DATA", fit.data, "Symbols, CSV or FASTA")->required();
  command.add_option("-o,--output", fit.output, "Where to save the model, as JSON")->required();
  auto* const init = command.add_option("--init", fit.starting_values,
                                        "A JSON file of starting values; zeros stay");
  command.add_option("--states", fit.states, "How many hidden states")->check(at_least(1));
  add_choice(command, "--emissions", fit.emissions, EmissionKind::poisson,
             "What states emit (default: gaussian for CSV, else categorical)");
  add_choice(command, "--covariance", fit.covariance, Covariance::tied,
             "Of Gaussians (default: diagonal)");
  command.add_option("--components", fit.components, "Gaussians in each mixture (default: 2)")
      ->check(at_least(1));
  init->excludes("--states", "--emissions", "--covariance", "--components");
  add_frozen(command, options.frozen);
  command.add_option("--restarts", options.restarts, "How many random starts to try")
      ->check(at_least(1))
      ->capture_default_str();
  add_seed(command, options.seed, "For the starting values");
  command.add_option("--max-iterations", options.max_iterations, "For each start")
      ->check(at_least(0))
      ->capture_default_str();
  command.add_option("--tolerance", options.tolerance, "Stop at a smaller gain per position")
      ->capture_default_str();
  command
      .add_option("--variance-floor", options.variance_floor, "As a share of the data's variance")
      ->capture_default_str();
  add_priors(command, options.prior);
  add_input(command, fit);
}

void describe(CLI::App& command, HmmScore& score) {
  add_model(command, score.model);
  command.add_option("DATA", score.data, "Symbols, CSV or FASTA (default: standard input)");
  add_input(command, score);
}

void describe(CLI::App& command, HmmDecode& decode) {
  add_model(command, decode.model);
  command.add_option("DATA", decode.data, "Symbols, CSV or FASTA (default: standard input)");
  command.add_option("-o,--output", decode.output, "Where to write (default: standard output)");
  command.add_flag("--posterior", decode.posterior,
                   "The path with most states right on average, instead of Viterbi's");
  command.add_flag("--marginals", decode.marginals, "Add every state's probability");
  command.add_flag("--segments", decode.segments, "A row for each run of one state")
      ->excludes("--marginals");
  add_input(command, decode);
}

void describe(CLI::App& command, HmmSample& sample) {
  add_model(command, sample.model);
  command.add_option("-o,--output", sample.output, "Where to write (default: standard output)");
  command.add_option("--length", sample.length, "Of each sequence")
      ->check(at_least(1))
      ->capture_default_str();
  command.add_option("--sequences", sample.sequences, "How many")
      ->check(at_least(1))
      ->capture_default_str();
  command.add_flag("--with-states", sample.with_states, "Give the hidden states too, as CSV");
  add_seed(command, sample.seed, "For the draws");
}

void describe(CLI::App& command, HmmCommon& common) {
  add_run_options(command, common.threads, common.quiet, common.json);
}

void add_hmm_commands(CLI::App& app) {
  CLI::App& hmm = *app.add_subcommand("hmm", "Fit, score, decode and sample hidden Markov models");
  hmm.require_subcommand(1);
  add_command<HmmFit, HmmCommon>(hmm, "fit", "Learn a model by Baum-Welch");
  add_command<HmmScore, HmmCommon>(hmm, "score", "Give the log-likelihood of each sequence");
  add_command<HmmDecode, HmmCommon>(hmm, "decode", "Find the hidden states");
  add_command<HmmSample, HmmCommon>(hmm, "sample", "Generate sequences");
}

}  // namespace sepset::cli
