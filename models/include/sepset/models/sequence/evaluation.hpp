#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sepset/models/sequence/corpus.hpp"
#include "sepset/models/sequence/spans.hpp"

namespace sepset {

// A score whose denominator is 0 is 0.
struct Tally {
  std::string name;
  std::size_t gold = 0;
  std::size_t predicted = 0;
  std::size_t correct = 0;

  [[nodiscard]] double precision() const;
  [[nodiscard]] double recall() const;
  [[nodiscard]] double f1() const;
};

struct EvaluationOptions {
  bool strict = false;  // Count only well-formed spans, instead of following conlleval.
};

struct Evaluation {
  struct Spans {
    SpanScheme strict_scheme = SpanScheme::none;  // None under conlleval's lenient rules.
    Tally total;
    std::vector<Tally> types;  // By name.
  };
  struct Confusion {
    std::size_t gold;  // Indices into `labels`.
    std::size_t predicted;
    std::size_t count;
  };

  Tally tokens;
  Tally sequences;                   // Correct if every token is.
  std::vector<Tally> labels;         // By name.
  std::vector<Confusion> confusion;  // The cells that are not 0, row by row.
  std::optional<Spans> spans;        // If the labels mark spans.

  [[nodiscard]] double accuracy() const { return tokens.recall(); }
};

// Every token counts, also one whose gold label is never predicted.
[[nodiscard]] Evaluation evaluate(const Column& gold, const Column& predicted,
                                  std::span<const std::size_t> starts,
                                  const EvaluationOptions& options = {});

// The same with no spans, for labels that are mere names.
[[nodiscard]] Evaluation evaluate_labels(const Column& gold, const Column& predicted,
                                         std::span<const std::size_t> starts);

}  // namespace sepset
