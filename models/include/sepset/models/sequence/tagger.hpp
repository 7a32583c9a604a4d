#pragma once

#include <filesystem>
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
};

// A workspace for tagging; use one per thread. The model must outlive it.
class Tagger {
 public:
  explicit Tagger(const SequenceModel& model, const TagOptions& options = {});

  [[nodiscard]] std::vector<Tagging> tag(const Corpus& corpus);
  [[nodiscard]] std::vector<std::string> tag_words(const std::vector<std::string>& words);
  [[nodiscard]] Tagging tag(const Observations& observations, std::size_t sequence);

  // The chain of the sequence tagged last, for any further query.
  [[nodiscard]] ChainSolver<float>& solver();

 private:
  void decode_each_token(const BasicChain<float>& chain, Tagging& tagging);
  void decode_chain(const BasicChain<float>& chain, Tagging& tagging);
  [[nodiscard]] double confidence(const Span& span, std::size_t length);

  const SequenceModel* model_;
  TagOptions options_;
  SpanLabels span_labels_;
  SequenceScorer scorer_;
  std::optional<BasicChain<float>> unloaded_;  // The last chain, until the solver has it.
  ChainSolver<float> solver_;
  Buffer<float> marginals_;
};

// The best label of every token.
[[nodiscard]] Column predict(const SequenceModel& model, const Corpus& corpus,
                             const TagOptions& options = {}, std::size_t threads = 0);

enum class TagOutput {
  rows,       // The input's rows, with the label as a new last column.
  fill,       // The input's rows, with the label in the place of the one that they had.
  json_lines  // An object for each sequence.
};

// Tags a file in constant memory. From a pipe, each sequence is answered as soon as it has arrived.
void tag_file(const SequenceModel& model, const std::filesystem::path& path, OutputFile& out,
              const TagOptions& options = {}, const ReadOptions& read = {},
              TagOutput output = TagOutput::rows);

}  // namespace sepset
