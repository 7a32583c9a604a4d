#include "sepset/models/study/sequence_experiments.hpp"

#include "study/experiment.hpp"

namespace sepset::cli {
namespace {

void describe_label_bias(CLI::App& command, LabelBiasOptions& options) {
  add_setting(command, "--rib-shares", options.rib_shares, "The share of the words that are rib");
  add_setting(command, "--noise", options.noise, "The probability of each wrong letter");
  add_setting(command, "--training-words", options.training_words, "In each run");
  add_setting(command, "--test-words", options.test_words, "In each run");
  add_setting(command, "--runs", options.runs, "For each share");
}

void describe_mixed_order(CLI::App& command, MixedOrderOptions& options) {
  add_setting(command, "--alphas", options.alphas, "The weights of the second order");
  add_setting(command, "--labels", options.labels, "Of a source");
  add_setting(command, "--symbols", options.symbols, "Of a source");
  add_setting(command, "--sequences", options.sequences, "For training, and as many for the test");
  add_setting(command, "--length", options.length, "Of a sequence");
  add_setting(command, "--sources", options.sources, "How many are drawn");
}

void describe_casino(CLI::App& command, CasinoOptions& options) {
  add_setting(command, "--to-loaded", options.to_loaded, "The probability of a change to that die");
  add_setting(command, "--to-fair", options.to_fair, "The probability of a change back");
  add_setting(command, "--six", options.six, "Its probability with the loaded die");
  add_setting(command, "--games", options.games, "For training, and as many for the test");
  add_setting(command, "--rolls", options.rolls, "In a game");
}

void describe_pos(CLI::App& command, PosOptions& options) {
  command.add_option("TRAIN", options.training, "Words and their tags")
      ->type_name("FILE")
      ->required();
  command.add_option("TEST", options.test, "(default: half of TRAIN)")->type_name("FILE");
  add_setting(command, "--max-sentences", options.max_sentences, "To train on; 0 for all");
  add_setting(command, "--l2", options.l2, "Penalty on the sum of w^2");
  add_setting(command, "--tolerance", options.tolerance, "How far above the optimum to stop");
  add_reading_options(command, options.read);
}

void describe_optimisers(CLI::App& command, OptimisersOptions& options) {
  command.add_option("DATA", options.data, "Labelled sequences (default: generated)")
      ->type_name("FILE");
  command.add_option("--template", options.template_file, "Their features")->type_name("FILE");
  add_choices(command, "--algorithms", options.algorithms, Algorithm::adagrad, "Which to run");
  add_setting(command, "--l1", options.l1, "Penalty on the sum of |w|");
  add_setting(command, "--l2", options.l2, "Penalty on the sum of w^2");
  add_setting(command, "--tolerance", options.tolerance, "How far above the optimum to stop");
  add_setting(command, "--time-limit", options.time_limit, "Seconds for each");
  add_reading_options(command, options.read);
}

}  // namespace

void add_sequence_experiments(CLI::App& parent) {
  add_experiment(parent, "label-bias", "Why a MEMM cannot tell rib from rob", label_bias_experiment,
                 describe_label_bias);
  add_experiment(parent, "mixed-order", "HMM, MEMM and CRF as the source moves to second order",
                 mixed_order_experiment, describe_mixed_order);
  add_experiment(parent, "casino", "Each model's posterior along the rolls of two dice",
                 casino_experiment, describe_casino);
  add_experiment(parent, "pos", "Three taggers, with and without spelling features", pos_experiment,
                 describe_pos);
  add_experiment(parent, "optimisers", "Distance to the optimum, by time and by passes",
                 optimisers_experiment, describe_optimisers);
}

}  // namespace sepset::cli
