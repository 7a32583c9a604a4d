#pragma once

#include "models/commands.hpp"

namespace sepset::cli {

void run_on_sequences(const Train& train, const Common& common);
void run_on_sequences(const Tag& tag, const Common& common);
void run_on_sequences(const Eval& eval, const Common& common);
void run_on_sequences(const Inspect& inspect, const Common& common);

// Nothing for an empty path.
[[nodiscard]] std::optional<FeatureTemplate> load_template(const std::string& path);

// Passes on what was read from `path`, or throws if it has no tokens.
[[nodiscard]] Corpus with_tokens(Corpus corpus, const std::string& path);

}  // namespace sepset::cli
