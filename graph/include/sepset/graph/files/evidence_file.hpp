#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sepset/graph/evidence.hpp"
#include "sepset/graph/named_graph.hpp"

// The formats are described in docs/graph-files.md. Readers check what they read against the graph.
namespace sepset {

enum class EvidenceFormat {
  uai,          // A count, then pairs of indices: variable, state.
  uai_samples,  // A count, then that many of the above.
  lines,        // NAME=STATE on each line.
  json,         // {"NAME": "STATE", ...}, or a list of those.
};
[[nodiscard]] std::string_view name_of(EvidenceFormat format);

struct EvidenceReadOptions {
  std::optional<EvidenceFormat> format;  // By default the content decides.
  std::string encoding;                  // By default UTF-8.
};

// One Evidence for each sample in the file, and at least one.
[[nodiscard]] std::vector<Evidence> read_evidence(const std::filesystem::path& path,
                                                  const NamedGraph& named,
                                                  const EvidenceReadOptions& options = {});

// Each statement is NAME=STATE, or soft evidence with a likelihood for each state: NAME=0.2,0.8.
[[nodiscard]] Evidence parse_evidence(std::span<const std::string> statements,
                                      const NamedGraph& named);

// Throws if the format cannot hold the evidence: only JSON holds every kind.
void write_evidence(std::span<const Evidence> samples, const NamedGraph& named,
                    const std::filesystem::path& path, EvidenceFormat format);

// The variables of a marginal MAP query: a count and indices as in UAI, or a name on each line.
[[nodiscard]] std::vector<Variable> read_query(const std::filesystem::path& path,
                                               const NamedGraph& named,
                                               const std::string& encoding = {});
void write_query(std::span<const Variable> query, const std::filesystem::path& path);

}  // namespace sepset
