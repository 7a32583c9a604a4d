#include "study/compare.hpp"
#include "study/experiment.hpp"

namespace sepset::cli {

void describe(CLI::App& command, Compare& compare) {
  command.add_option("TRAIN", compare.training, "Labelled sequences")->required();
  auto* const test =
      command.add_option("TEST", compare.test, "Those to score (default: cross-validate)");
  const auto add_list = [&](const std::string& flag, auto& names, const std::string& help) {
    command.add_option(flag, names, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
  };
  add_list("--models", compare.models,
           "Of crf, memm, hmm, logistic and naive-bayes (default: all)");
  add_list("--structures", compare.structures, "Add a CRF of each, such as chain2");
  add_list("--templates", compare.templates, "Add a CRF with each file's features");
  add_list("--algorithms", compare.algorithms, "Add a CRF trained by each, such as perceptron");
  command.add_option("--template", compare.template_file,
                     "The features of all (default: built in)");
  command.add_option("--l1", compare.l1, "Penalty on the sum of |w|")->capture_default_str();
  command.add_option("--l2", compare.l2, "Penalty on the sum of w^2 (default: tuned)");
  command.add_option("--smoothing", compare.smoothing, "For hmm and naive-bayes (default: tuned)");
  const auto add_count = [&](const std::string& flag, std::size_t& count, const std::string& help) {
    return command.add_option(flag, count, help)->check(at_least(0))->capture_default_str();
  };
  ComparisonOptions& options = compare.options;
  add_count("--folds", options.folds, "Of the cross-validation")->excludes(test);
  command
      .add_flag("--learning-curves{5}", options.curve_points,
                "Also train on a half, a quarter, and so on; =N halves N times")
      ->check(at_least(1));
  add_count("--resamples", options.resamples, "For the intervals");
  add_count("--disagreements", options.disagreements, "How many sentences the report shows");
  add_reading_options(command, compare.read);
}

void add_study_commands(CLI::App& app) {
  add_command<Compare, Presentation>(app, "compare",
                                     "Tune, train and score several models on the same data");
  CLI::App& experiment =
      *app.add_subcommand("experiment", "Run a ready experiment, or a study of your own");
  experiment.require_subcommand(1);
  add_sequence_experiments(experiment);
  add_graph_experiments(experiment);
}

}  // namespace sepset::cli
