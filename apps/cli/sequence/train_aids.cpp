#include "train_aids.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/models/sequence/label_sets.hpp"

namespace sepset::cli {
namespace {

std::size_t count_tokens(const Column& column, auto has_property) {
  std::vector<bool> has(column.values.size());
  for (std::size_t k = 0; k < has.size(); ++k) has[k] = has_property(column.values[k]);
  return static_cast<std::size_t>(
      std::ranges::count_if(column.ids, [&](auto id) { return has[id]; }));
}

// The checkpoint is removed in the end, and the model would go with it.
void keep_apart(const std::filesystem::path& checkpoint, const std::filesystem::path& output) {
  if (checkpoint.empty() ||
      weakly_canonical(absolute(checkpoint)) != weakly_canonical(absolute(output))) {
    return;
  }
  throw InputError(checkpoint.string(), 0, "this is the output. Name another checkpoint.");
}

}  // namespace

void prepare_aids(const Train& train, const Common& common, TrainOptions& options,
                  Progress& progress) {
  keep_apart(options.checkpoint.path, train.output);
  options.checkpoint.on_resume = [&](std::size_t iterations) {
    progress.say(fmt::format("Resuming from {} after {} iterations.",
                             options.checkpoint.path.string(), iterations));
  };
  options.search.on_fold = [&](std::size_t done, std::size_t total) {
    progress.say(fmt::format("cross-validation  {} of {} folds", done, total));
  };
  if (train.vectors.empty()) return;
  VectorReadOptions read = train.read_vectors;
  read.threads = common.read.threads;
  options.vectors.table = std::make_shared<WordVectors>(WordVectors::load(train.vectors, read));
}

void describe_aids(const Corpus& corpus, const TrainOptions& options, Progress& progress) {
  StringTable labels = options.base != nullptr ? options.base->labels() : StringTable();
  const std::size_t old_labels = labels.size();
  add_labels(corpus.labels.values, labels);
  progress.say(fmt::format(
      "Read {} sequences, {} tokens and {} labels{}.", corpus.num_sequences(), corpus.num_tokens(),
      labels.size(), old_labels > 0 ? fmt::format(", {} new", labels.size() - old_labels) : ""));
  const auto is_set = [&](auto text) { return labels.find(text) == StringTable::missing; };
  if (const std::size_t partial = count_tokens(corpus.labels, is_set); partial > 0) {
    progress.say(fmt::format("Tokens with a set of labels: {}.", partial));
  }
  if (const auto plain = static_cast<std::size_t>(std::ranges::count(corpus.importance, 1));
      plain < corpus.num_sequences()) {
    progress.say(fmt::format("Sequences with a weight: {}.", corpus.num_sequences() - plain));
  }
  const WordVectors* const vectors = options.vectors.table.get();
  if (vectors == nullptr || corpus.columns.empty()) return;
  const auto has_vector = [&](auto word) { return vectors->find(word) != StringTable::missing; };
  progress.say(fmt::format("Read {} vectors of {} numbers. Tokens that have one: {}.",
                           vectors->words().size(), vectors->dimensions(),
                           count_tokens(corpus.columns[0], has_vector)));
}

std::string choices_as_text(const TrainResult& result) {
  std::string text;
  const TrainingRecord& training = result.model.training();
  for (const auto& [penalty, score, error] : result.trials) {
    const bool is_chosen = penalty.l1 == training.l1 && penalty.l2 == training.l2;
    text += fmt::format("l1 {:<5} l2 {:<6} held-out score {:.2f} +- {:.2f}{}\n", penalty.l1,
                        penalty.l2, 100 * score, 100 * error, is_chosen ? "  chosen" : "");
  }
  if (result.best_iteration > 0) {
    text += fmt::format("Kept iteration {}, the best on the dev data.\n", result.best_iteration);
  }
  return text;
}

}  // namespace sepset::cli
