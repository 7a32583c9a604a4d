#include "training/checkpoint.hpp"

#include <fmt/core.h>

#include <bit>

#include "sepset/graph/support/binary_file.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/learning/graph/training.hpp"

namespace sepset {
namespace {

constexpr BinaryFormat checkpoint_format{"\x89SEPCKP\n", 1, "checkpoint",
                                         "Name a file that does not exist yet."};

// Of arrays of plain numbers.
class Fingerprint {
 public:
  void add(const auto&... arrays) { (add_array(arrays), ...); }
  void add_attributes(const Attributes& attributes) {
    add(attributes.starts, attributes.ids, attributes.values);
  }
  void add_observations(const Observations& observations) {
    add(observations.starts);
    add_attributes(observations.states);
    add_attributes(observations.edges);
  }
  void add_weights(const ChainWeights& weights) {
    add(weights.starts, weights.labels, weights.values);
  }
  [[nodiscard]] std::uint64_t value() const { return checksum_.value(); }

 private:
  void add_array(const auto& values) {
    const std::size_t size = values.size();
    checksum_.add({reinterpret_cast<const char*>(&size), sizeof size});
    checksum_.add({reinterpret_cast<const char*>(values.data()), size * sizeof values[0]});
  }

  Checksum checksum_;
};

std::uint64_t fingerprint_of(const TrainingPlan& plan, const LabelledData& data) {
  Fingerprint print;
  print.add_observations(data.observations);
  for (const auto* dictionary : {&plan.parts.featurizer.states, &plan.parts.featurizer.edges}) {
    for (const auto& family : dictionary->families) print.add(family.bodies.text());
  }
  const Labelling& labelling = data.labelling;
  print.add(plan.parts.labels.text(), labelling.labels, labelling.importance, labelling.set_of,
            labelling.sets.values(), plan.class_weights, plan.parts.allowed.ends(),
            plan.parts.allowed.successors(AllowedTransitions::boundary));
  for (Label from = 0; from < labelling.num_labels; ++from) {
    print.add(plan.parts.allowed.successors(from));
  }
  const Corpus& corpus = data.corpus;
  print.add(corpus.heads, corpus.document_marks, corpus.second_labels.ids);
  for (const Column& column : corpus.columns) print.add(column.ids);
  if (plan.base) {
    print.add_weights(plan.base->chain);
    for (const WeightGroup& group : plan.base->groups) print.add_weights(group.weights);
  }
  if (const Corpus* dev = plan.options.dev; plan.options.patience > 0) {
    print.add_observations(plan.parts.featurizer.observe(*dev));
    print.add(dev->labels.values.text(), dev->labels.ids);
  }
  return print.value();
}

std::string structure_of(const TrainingPlan& plan) {
  const auto& [kind, document_length, max_links, max_segment, loss] = plan.parts.structure;
  if (kind == Structure::chain) return {};
  return fmt::format(", structure {} (loss {}, document length {}, links {}, segment {})",
                     name_of(kind), name_of(loss), document_length, max_links, max_segment);
}

// All that decides the optimum. The threads, seed, tolerance and iteration limit may change.
std::string settings_of(const TrainingPlan& plan) {
  const TrainOptions& options = plan.options;
  const auto penalty = [&](bool is_searched, double value) {
    return is_searched ? fmt::format("auto in {} folds", options.search.folds)
                       : fmt::format("{}", value);
  };
  return fmt::format(
      "{}{}{}, algorithm {}, l1 {}, l2 {}, unseen weights {}, least count {}, patience {}",
      name_of(options.model), plan.parts.has_transitions() ? "" : " without transitions",
      structure_of(plan), name_of(options.fit.algorithm),
      penalty(options.search.l1, options.fit.l1), penalty(options.search.l2, options.fit.l2),
      name_of(options.unseen_weights), options.min_count, options.patience);
}

}  // namespace

Checkpoint::Checkpoint(const TrainingPlan& plan, const LabelledData& data)
    : options_(&plan.options.checkpoint) {
  const std::filesystem::path& path = options_->path;
  if (path.empty()) return;
  std::error_code ignored;
  const bool is_there = exists(path, ignored);
  if (is_standard_output(path) || (is_there && !is_regular_file(path, ignored))) {
    throw InputError(path.string(), 0, "a checkpoint must be an ordinary file.");
  }
  const OutputFile can_be_written(path);
  data_hash_ = fingerprint_of(plan, data);
  settings_ = settings_of(plan);
  if (!is_there) return;
  load();
  if (options_->on_resume) options_->on_resume(state.iterations);
}

bool Checkpoint::is_due() const {
  const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - saved_;
  return !options_->path.empty() && waited.count() >= options_->seconds;
}

void Checkpoint::save() {
  OutputFile file(options_->path);
  BinaryWriter out(file, checkpoint_format, 1);
  out.array(settings_);
  out.number(data_hash_);
  out.number(state.iterations);
  out.array(state.weights);
  out.number(state.best.iteration);
  out.number(std::bit_cast<std::uint64_t>(state.best.score));
  out.array(state.best.weights);
  out.number(state.folds.size());
  for (const std::vector<Score>& scores : state.folds) out.array(scores);
  out.finish();
  saved_ = std::chrono::steady_clock::now();
}

void Checkpoint::load() {
  BinaryReader in(options_->path, checkpoint_format);
  const Buffer<char> text = in.array<char>();
  const std::uint64_t data_hash = in.number();
  state.iterations = in.number();
  state.weights = in.array<double>();
  state.best = {in.number(), std::bit_cast<double>(in.number()), in.array<double>()};
  for (std::uint64_t left = in.number(); left > 0; --left) {
    const Buffer<Score> scores = in.array<Score>();
    state.folds.emplace_back(scores.begin(), scores.end());
  }
  in.finish();
  if (const std::string_view settings(text.data(), text.size()); settings != settings_) {
    throw in.error(fmt::format(
        "the checkpoint is of other settings ({}) than this run ({}). Use those, or remove it.",
        printable(settings), settings_));
  }
  if (data_hash != data_hash_) {
    throw in.error(
        "the checkpoint is of other data, features, class weights, topology or model to continue "
        "from. Use the same as before, or remove it.");
  }
}

}  // namespace sepset
