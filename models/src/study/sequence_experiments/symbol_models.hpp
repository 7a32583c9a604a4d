#pragma once

#include "sepset/graph/support/random.hpp"
#include "sepset/learning/hmm/parameters.hpp"
#include "sepset/models/sequence/tagger.hpp"
#include "sepset/models/study/comparison.hpp"

// What the experiments on generated symbols share.
namespace sepset {

// A model that sees each position's own symbol and nothing else, to be trained on one thread.
[[nodiscard]] TrainOptions on_symbols(ModelKind kind, const StudyRun& run);

// Its `model`, `accuracy`, `error` and `sequence_error`.
[[nodiscard]] Record score_row(const SequenceModel& model, const Corpus& test);

struct NamedHmm {
  HmmParameters parameters;
  std::vector<std::string> states;
  std::vector<std::string> symbols;

  [[nodiscard]] Corpus sample(std::size_t sequences, std::size_t length, std::uint64_t seed) const;
};

// Labels depend on two labels, and symbols on the label and the symbol before, with weight alpha.
// With the rest they are as in an HMM. Rows of the tables have at most two labels or three symbols.
class MixedOrderSource {
 public:
  MixedOrderSource(std::size_t labels, std::size_t symbols, std::uint64_t seed);

  [[nodiscard]] Corpus sample(double alpha, std::size_t sequences, std::size_t length,
                              std::uint64_t seed) const;

 private:
  using Table = std::vector<std::vector<double>>;

  Table transitions_;         // [label before]
  Table second_transitions_;  // [label before that][label before]
  Table emissions_;           // [label]
  Table second_emissions_;    // [symbol before][label]
};

}  // namespace sepset
