#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sepset/graph/named_graph.hpp"

// The formats are described in docs/graph-files.md.
namespace sepset {

enum class GraphFormat { uai, bif, fg, json };
[[nodiscard]] std::string_view name_of(GraphFormat format);

// What the file's name says, in any letter case and before any ".gz".
[[nodiscard]] std::optional<GraphFormat> graph_format_of(const std::filesystem::path& path);

struct GraphReadOptions {
  std::optional<GraphFormat> format;  // By default the file's name decides, or else its first word.
  std::string encoding;               // By default UTF-8.
  std::size_t threads = 0;            // 0: one per core.
};

// "-" is standard input. Any file may be gzipped.
[[nodiscard]] NamedGraph read_graph(const std::filesystem::path& path,
                                    const GraphReadOptions& options = {});

struct GraphWriteOptions {
  std::optional<GraphFormat> format;  // By default the file's name decides; "-" gets JSON.
  std::size_t threads = 0;            // 0: one per core.
};

// Writes the whole file or nothing, and compresses it if the name ends in ".gz". Throws if the
// format cannot hold the distribution and its Z. Returns a sentence for each lesser thing that it
// cannot hold, such as names.
std::vector<std::string> write_graph(const NamedGraph& named, const std::filesystem::path& path,
                                     const GraphWriteOptions& options = {});

}  // namespace sepset
