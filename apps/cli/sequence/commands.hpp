#pragma once

#include "models/commands.hpp"

namespace sepset::cli {

void run_on_sequences(const Train& train, const Common& common);
void run_on_sequences(const Tag& tag, const Common& common);
void run_on_sequences(const Eval& eval, const Common& common);
void run_on_sequences(const Inspect& inspect, const Common& common);

// What is labelled, and what those are parts of.
struct ScoredUnits {
  std::string part = "token";
  std::string whole = "sequence";
};
void print_scores(const Evaluation& scores, const Eval& eval, const Common& common,
                  const ScoredUnits& units);

// Nothing for an empty path.
[[nodiscard]] std::optional<FeatureTemplate> load_template(const std::string& path);

// Passes on what was read from `path`, or throws if it has no tokens.
[[nodiscard]] Corpus with_tokens(Corpus corpus, const std::string& path);

}  // namespace sepset::cli
