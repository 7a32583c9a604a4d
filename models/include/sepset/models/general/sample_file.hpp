#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "sepset/graph/named_graph.hpp"
#include "sepset/learning/field/samples.hpp"

// Tables with a column for each variable, as docs/random-fields.md describes them.
namespace sepset {

struct NamedSamples {
  Samples samples;
  std::vector<std::string> variable_names;
  std::vector<std::vector<std::string>> state_names;
  std::vector<std::string> unused_columns;  // Those for which a given graph has no variable.
  std::string first_gap;  // "FILE:LINE: column NAME" of the first missing cell that counts, if any.
};

struct SampleReadOptions {
  std::string encoding;
  std::optional<bool> header;  // By default there is one, and a doubtful one is an error.
  // The column that says how many samples a row stands for, or "none". Without this, a column of
  // numbers that is named like weights is an error, unless a given graph shows that it holds them.
  std::string weight_column;
  std::vector<std::string> ignored_columns;
  std::size_t max_states = 100;  // More suggest identifiers or measurements. A graph overrides it.
  bool similar_names = false;    // Otherwise "Yes" beside "yes" is an error.
  std::size_t threads = 0;       // 0: one per core.
  std::stop_token stop;
};

// A variable's states are the values in its column: numbers by size, and then names in order.
[[nodiscard]] NamedSamples read_samples(const std::filesystem::path& path,
                                        const SampleReadOptions& options = {});

// Samples of the graph's variables, in its order. Columns and states are matched by name. Throws on
// a row that the graph forbids.
[[nodiscard]] NamedSamples read_samples(const std::filesystem::path& path, const NamedGraph& named,
                                        const SampleReadOptions& options = {});

}  // namespace sepset
