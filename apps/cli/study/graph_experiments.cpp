#include "sepset/models/study/graph_experiments.hpp"

#include "study/experiment.hpp"

namespace sepset::cli {
namespace {

void describe_field(CLI::App& command, auto& options) {
  add_setting(command, "--degree", options.degree, "Of the families that have one");
  add_setting(command, "--states", options.states, "Two for an Ising model, more for a Potts one");
  add_choice(command, "--interaction", options.interaction, Interaction::mixed,
             "The sign of the couplings (default: mixed)");
  add_setting(command, "--field", options.field, "The largest field");
}

void describe_inference(CLI::App& command, InferenceOptions& options) {
  add_choice(command, "--task", options.task, Task::map, "What to compute (default: marginals)");
  add_choices(command, "--methods", options.methods, Method::search,
              "As for infer (default: all that do the task on any graph)");
  add_choices(command, "--families", options.families, Shape::scale_free, "Of graphs");
  add_setting(command, "--sizes", options.sizes, "Variables; a grid is the nearest square");
  add_setting(command, "--couplings", options.couplings, "The largest coupling of a graph");
  describe_field(command, options);
  add_setting(command, "--max-table", options.max_table, "The most entries of a mini-bucket");
  add_setting(command, "--sweeps", options.sweeps, "Of each of a sampler's 32 chains");
  add_setting(command, "--runs", options.runs, "How many graphs of each kind are drawn");
  add_setting(command, "--time-limit", options.time_limit, "Seconds for each run");
}

void describe_structures(CLI::App& command, StructuresOptions& options) {
  add_choice(command, "--family", options.family, Shape::scale_free,
             "Of the true graph (default: small-world)");
  add_setting(command, "--size", options.size, "Variables; a grid is the nearest square");
  add_setting(command, "--coupling", options.coupling, "The largest coupling");
  describe_field(command, options);
  add_choices(command, "--models", options.models, FittedStructure::neighbourhood,
              "Of these, and complete");
  add_setting(command, "--samples", options.samples, "To train on");
  add_setting(command, "--test-samples", options.test_samples, "To score on");
  add_setting(command, "--l2", options.l2, "Penalty on the sum of w^2");
  add_setting(command, "--runs", options.runs, "How many true graphs are drawn");
}

struct OwnStudy {
  std::string file;
  bool fresh = false;
  bool no_journal = false;
};

void describe(CLI::App& command, OwnStudy& own) {
  command.add_option("FILE", own.file, "Graphs, methods and seeds, as JSON")->required();
  auto* const fresh =
      command.add_flag("--fresh", own.fresh, "Forget the runs that FILE.journal has");
  command.add_flag("--no-journal", own.no_journal, "Neither read nor write FILE.journal")
      ->excludes(fresh);
}

void run(const OwnStudy& own, const Presentation& presentation) {
  GraphStudy study = read_study(own.file);
  study.version = SEPSET_VERSION;
  if (!own.no_journal && std::filesystem::is_regular_file(own.file))
    study.journal = own.file + ".journal";
  std::vector<std::string> inputs = study.files;
  inputs.push_back(study.journal.string());
  present(presentation, inputs, [&](const StudyRun& how) {
    if (own.fresh && !study.journal.empty()) std::filesystem::remove(study.journal);
    return run_study(study, how);
  });
}

}  // namespace

void add_graph_experiments(CLI::App& parent) {
  add_experiment(parent, "inference", "Each engine against the exact answer, on random graphs",
                 inference_experiment, describe_inference);
  add_experiment(parent, "structures", "Data from one graph, and models fitted on others",
                 structures_experiment, describe_structures);
  add_command<OwnStudy, Presentation>(parent, "study", "Your own study of inference, from a file");
}

}  // namespace sepset::cli
