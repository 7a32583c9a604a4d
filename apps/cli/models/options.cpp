// Turns the command line into the structs of commands.hpp.

#include "options.hpp"

#include "image/training_flags.hpp"
#include "models/commands.hpp"
#include "models/reading_options.hpp"
#include "sepset/learning/graph/training.hpp"

namespace sepset::cli {
namespace {

void add_unconstrained(CLI::App& command, TagOptions& options) {
  command.add_flag_callback(
      "--unconstrained", [&] { options.well_formed_spans = false; },
      "Allow ill-formed spans, such as I-X after O");
}

void add_penalty(CLI::App& command, const std::string& flag, double& value, bool& is_searched,
                 const std::string& help) {
  const auto store = [&value, &is_searched, flag](const std::string& text) {
    is_searched = ascii_lower(text) == "auto";
    if (!is_searched && !CLI::detail::lexical_cast(text, value)) {
      throw CLI::ValidationError(flag, fmt::format("{} is not a number or auto", in_quotes(text)));
    }
  };
  command.add_option_function<std::string>(flag, store, help + ", or auto to cross-validate")
      ->type_name("FLOAT")
      ->default_str(fmt::format("{}", value));
}

void add_class_weights(CLI::App& command, std::map<std::string, double>& weights) {
  const auto store = [&weights](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.rfind('=');
      const auto weight = parse_real(std::string_view(pair).substr(equals + 1));
      if (equals == std::string::npos || !weight) {
        throw CLI::ValidationError("--class-weight", in_quotes(pair) + " is not like B-PER=2.5");
      }
      weights[pair.substr(0, equals)] = *weight;
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--class-weight", store, "Take a label to be so many times as frequent; repeatable")
      ->type_name("LABEL=X")
      ->allow_extra_args(false);
}

void add_vectors(CLI::App& command, Train& train) {
  VectorFeatures& features = train.options.vectors;
  auto* const file =
      command.add_option("--vectors", train.vectors, "Word vectors, as GloVe's or word2vec's text");
  command
      .add_option("--vector-window", features.window, "Also those of so many words on each side")
      ->check(at_least(0))
      ->needs(file)
      ->capture_default_str();
  command.add_option("--vector-scale", features.scale, "The length that each is given")
      ->needs(file)
      ->capture_default_str();
  command.add_option("--max-vectors", train.read_vectors.max_words, "Read only the first so many")
      ->check(at_least(1))
      ->needs(file);
  command
      .add_option("--vector-encoding", train.read_vectors.encoding,
                  "Their encoding (default: UTF-8)")
      ->needs(file);
}

void add_structure(CLI::App& command, StructureOptions& structure) {
  add_choice(command, "--structure", structure.kind, Structure::semi_markov,
             "Which labels of a CRF depend on which (default: chain)");
  add_choice(command, "--loss", structure.loss, GraphLoss::max_margin,
             "For graphs, and tree, skip-chain and factorial (default: auto)");
  command
      .add_option("--document-length", structure.document_length,
                  "For skip-chain: the most sequences in a document")
      ->check(at_least(1));
  command
      .add_option("--max-links", structure.max_links,
                  "For skip-chain: to how many of its earlier repeats a word is linked")
      ->check(at_least(1));
  command
      .add_option("--max-segment", structure.max_segment,
                  "For semi-markov: the longest segment that is scored as a whole")
      ->check(at_least(1));
}

void add_training_aids(CLI::App& command, Train& train) {
  TrainOptions& options = train.options;
  command.add_option("--min-count", options.min_count, "Leave out features seen less often");
  add_class_weights(command, options.class_weights);
  add_vectors(command, train);
  command.add_option("--continue", train.base, "A model to adapt to DATA")
      ->excludes("--model", "--template", "--vectors", "--structure", "--loss", "--document-length",
                 "--max-links", "--max-segment");
  command
      .add_option("--patience", options.patience,
                  "Stop after so many iterations with no gain on --dev, and keep the best")
      ->check(at_least(1))
      ->needs("--dev");
  command.add_option("--folds", options.search.folds, "For --l1 auto and --l2 auto")
      ->check(at_least(2))
      ->capture_default_str();
  auto* const checkpoint = command.add_option_function<std::string>(
      "--checkpoint", [&](const std::string& path) { options.checkpoint.path = path; },
      "Save progress in this file, and resume from it if it is there");
  command.add_option("--checkpoint-every", options.checkpoint.seconds, "Seconds between saves")
      ->needs(checkpoint)
      ->capture_default_str();
}

}  // namespace

void describe(CLI::App& command, Train& train) {
  FitOptions& fit = train.options.fit;
  command.add_option("DATA", train.data, "Labelled sequences or graphs, or a folder of images")
      ->required();
  command.add_option("-o,--output", train.output, "Where to save the model")->required();
  add_choice(command, "--model", train.options.model, ModelKind::naive_bayes,
             "The kind of model (default: crf)");
  add_structure(command, train.options.structure);
  command.add_option("--template", train.template_file,
                     "Feature template (default: built-in features)");
  command.add_option("--topology", train.topology,
                     "A file of the allowed transitions, or `seen` for those in DATA");
  command
      .add_option("--smoothing", train.options.smoothing,
                  "For hmm and naive-bayes: added to every count")
      ->capture_default_str();
  add_choice(command, "--algorithm", fit.algorithm, Algorithm::arow,
             "The optimiser (default: auto)");
  add_penalty(command, "--l1", fit.l1, train.options.search.l1, "Penalty on the sum of |w|");
  add_penalty(command, "--l2", fit.l2, train.options.search.l2, "Penalty on the sum of w^2");
  add_choice(command, "--unseen-weights", train.options.unseen_weights, UnseenWeights::all,
             "Which pairs that never occur get a weight (default: transitions)");
  command
      .add_option("--tolerance", fit.tolerance, "How far above the optimum, relatively, to stop")
      ->capture_default_str();
  command
      .add_option("--max-iterations", fit.max_iterations,
                  "The most passes or steps (default: 10 for perceptron, pa and arow; 150 for sgd "
                  "and adagrad; else 10000)")
      ->check(at_least(0));
  command.add_option("--learning-rate", fit.learning_rate,
                     "For sgd and adagrad (default: tried out on a sample)");
  command.add_option("--aggressiveness", fit.aggressiveness, "For pa and arow: C, and 1 / r")
      ->capture_default_str();
  command.add_option("--dev", train.dev, "Held-out data to score after each iteration");
  add_seed(command, fit.seed, "For the order of the examples");
  add_training_aids(command, train);
  describe_folder(command, train.folder);
  describe_image_training(command, train.images);
}

void describe(CLI::App& command, Tag& tag) {
  command.add_option("MODEL", tag.model, "What `train` saved")->required();
  command.add_option("DATA", tag.data, "With or without labels (default: standard input)");
  command.add_option("-o,--output", tag.output, "Where to write (default: standard output)");
  command.add_flag("--marginals", tag.options.marginals, "Add every label's probability");
  command
      .add_option("--nbest", tag.options.nbest, "Give the N best paths, with their probabilities")
      ->check(at_least(1));
  command.add_flag("--spans", tag.options.spans, "List the spans, each with its probability");
  command.add_flag("--fill", tag.fill, "Write into the label column instead of adding one");
  command.add_flag("--keep-labels", tag.keep_labels, "On graphs: hold labelled nodes fixed");
  add_unconstrained(command, tag.options);
}

void describe(CLI::App& command, Eval& eval) {
  auto* const model = command.add_option("MODEL", eval.model, "What `train` saved");
  command.add_option("DATA", eval.data, "Labelled sequences or graphs, or a folder of images");
  command
      .add_option("--tagged", eval.tagged, "Score a file that ends in gold and predicted columns")
      ->excludes(model);
  command.add_flag("--strict", eval.options.strict,
                   "Count only well-formed spans, unlike conlleval");
  command.add_flag("--matrix", eval.full_matrix, "Print the confusion matrix however wide it is");
  add_unconstrained(command, eval.tag);
  describe_folder(command, eval.folder);
}

void describe(CLI::App& command, Features& features) {
  command.add_option("DATA", features.data, "Sequences")->required();
  command.add_option("--template", features.template_file,
                     "Feature template (default: built-in features)");
  command.add_option("-o,--output", features.output, "Where to write (default: standard output)");
}

void describe(CLI::App& command, Inspect& inspect) {
  command.add_option("MODEL", inspect.model, "What `train` saved")->required();
  command.add_option("--top", inspect.top, "How many weights or reasons to show")
      ->check(at_least(1));
  command.add_option("--label", inspect.label, "Show the strongest weights of this label alone");
  auto* const weights = command.add_flag("--weights", inspect.all_weights, "Print every weight");
  auto* const rules = command.add_flag("--template", inspect.show_template, "Print the template")
                          ->excludes(weights);
  auto* const topology =
      command.add_flag("--topology", inspect.show_topology, "Print the allowed transitions")
          ->excludes(weights, rules);
  auto* const explain = command
                            .add_option("--explain", inspect.explain,
                                        "Say why the tokens of this file get their labels")
                            ->excludes(weights, rules, topology);
  command.add_option("--sequence", inspect.sequence, "Which sequence, from 1")
      ->check(at_least(1))
      ->needs(explain)
      ->capture_default_str();
  command.add_option("--token", inspect.token, "Which token, from 1 (default: all)")
      ->check(at_least(1))
      ->needs(explain);
  add_unconstrained(command, inspect.tag);
}

void describe(CLI::App& command, Common& common) {
  std::vector<std::string> formats = enum_names(CorpusFormat::crfsuite);
  formats.emplace_back("jsonl");
  const auto store_format = [&common](const std::string& name) {
    common.is_jsonl = ascii_lower(name) == "jsonl";
    if (!common.is_jsonl) common.read.format = enum_named(name, CorpusFormat::crfsuite);
  };
  command
      .add_option_function<std::string>("--format", store_format,
                                        "The data's format (default: by file name)")
      ->check(CLI::IsMember(formats, CLI::ignore_case))
      ->type_name("");
  add_column_options(command, common.read);
  add_run_options(command, common.read.threads, common.quiet, common.json);
  command.parse_complete_callback([&] {
    for (const CLI::Option* option : command.parse_order()) {
      if (option->nonpositional()) common.given.push_back(option->get_name());
    }
  });
}

void add_model_commands(CLI::App& app) {
  add_command<Train, Common>(app, "train",
                             "Learn a model from labelled sequences, graphs or images");
  add_command<Tag, Common>(app, "tag", "Label sequences with a model");
  add_command<Eval, Common>(app, "eval", "Score a model, or a tagged file, against gold labels");
  add_command<Features, Common>(app, "features",
                                "Print the expanded features, in CRFsuite's text format");
  add_command<Inspect, Common>(app, "inspect",
                               "Show a model's strongest weights, or why a token got its label");
}

}  // namespace sepset::cli
