#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "sepset/inference/chain_solver.hpp"
#include "sepset/models/sequence/sequence_scorer.hpp"

namespace sepset {

struct TagOptions {
  // Forbid label sequences that the model's span scheme does not allow. All probabilities are then
  // those among the well-formed sequences.
  bool well_formed_spans = true;
  bool marginals = false;
  bool spans = false;
  std::size_t nbest = 0;
};

struct ScoredSpan {
  std::size_t begin = 0;
  std::size_t end = 0;  // One past the last token.
  std::string type;
  double confidence = 0;  // The probability of a span of this type with exactly these ends.
};

// What a tagger says of one sequence. Labels are numbered as in the model.
struct Tagging {
  Path labels;
  std::vector<double> marginals;  // [token][label]
  std::vector<ScoredSpan> spans;
  std::vector<ScoredPath> best_paths;

  // Of a model with two labels for a token.
  Path second_labels;
  std::vector<double> second_marginals;
};

class Decoder;

// A workspace for tagging; use one per thread. The model must outlive it.
class Tagger {
 public:
  explicit Tagger(const SequenceModel& model, const TagOptions& options = {});
  Tagger(Tagger&&) noexcept;
  Tagger& operator=(Tagger&&) noexcept;
  ~Tagger();

  [[nodiscard]] std::vector<Tagging> tag(const Corpus& corpus);
  [[nodiscard]] std::vector<std::string> tag_words(const std::vector<std::string>& words);
  // One of the model's passages(), from sequence `first` to `end`, with what it can observe().
  [[nodiscard]] std::vector<Tagging> tag(const Corpus& corpus, const Observations& observations,
                                         std::size_t first, std::size_t end);

  // The chain of the sequence tagged last, for any further query. Other structures have none.
  [[nodiscard]] ChainSolver<float>& solver();

 private:
  const SequenceModel* model_;
  TagOptions options_;
  std::unique_ptr<Decoder> decoder_;
};

// The best label of every token.
struct Prediction {
  Column labels;
  Column second_labels;  // Of a model with two labels for a token.
};

[[nodiscard]] Prediction predict(const SequenceModel& model, const Corpus& corpus,
                                 const TagOptions& options = {}, std::size_t threads = 0);

enum class TagOutput {
  rows,       // The input's rows, with the label as a new last column.
  fill,       // The input's rows, with the label in the place of the one that they had.
  json_lines  // An object for each sequence.
};

// Tags a file in constant memory. From a pipe, each passage is answered as soon as it has arrived.
void tag_file(const SequenceModel& model, const std::filesystem::path& path, OutputFile& out,
              const TagOptions& options = {}, const ReadOptions& read = {},
              TagOutput output = TagOutput::rows);

}  // namespace sepset
