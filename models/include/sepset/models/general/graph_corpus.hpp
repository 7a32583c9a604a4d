#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/ragged.hpp"
#include "sepset/learning/graph/schema.hpp"
#include "sepset/models/sequence/corpus.hpp"

// Graphs whose kinds, labels, groups and features go by name, as in docs/graph-data.md.
namespace sepset {

// The kind of a node that names none, and the group of every node's own features.
inline constexpr std::string_view default_kind = "node";
inline constexpr std::string_view node_group = "node";

// One graph, as a program gives it.
struct LabelledGraph {
  struct Node {
    std::vector<Attribute> features = {{"bias"}};
    std::optional<std::string> label;  // Without one, the node is hidden.
    std::string kind{default_kind};
    std::string id;  // By default, its index.
  };
  struct Factor {
    std::vector<Variable> nodes;  // Indices.
    std::vector<Attribute> features;
    std::string group;  // By default "edge" on two nodes, and "factor" on any other number.
    Tying tying = Tying::none;
  };

  std::vector<Node> nodes;
  std::vector<Factor> factors;
  std::string id;
  double weight = 1;  // Scales its loss.
};

// Graphs in flat arrays. A node's own features are those of a factor on it alone.
struct GraphCorpus {
  struct Graph {
    std::string id;
    double weight = 1;
    std::size_t line = 0;  // In the file, if it came from one.
    std::size_t node_end = 0;
    std::size_t factor_end = 0;
  };
  struct Declaration {
    std::string kind;
    std::string label;
    bool operator==(const Declaration&) const = default;
  };

  std::string file;
  std::vector<Graph> graphs;
  std::vector<Declaration> declared;  // Labels that exist even if no node has them.

  // For each node. A hidden one's label has the id StringTable::missing.
  Column ids;
  Column kinds;
  Column labels;

  // For each factor.
  Column groups;
  Ragged<Variable> scopes;
  std::vector<Tying> tyings;
  NamedAttributes features;

  // Throws, and adds nothing, if a factor names a missing node or one twice, or a number is bad.
  void add(const LabelledGraph& graph);
  void append(const GraphCorpus& other);

  [[nodiscard]] std::size_t size() const { return graphs.size(); }
  [[nodiscard]] std::size_t num_nodes() const { return kinds.ids.size(); }
  [[nodiscard]] std::size_t first_node(std::size_t g) const {
    return g == 0 ? 0 : graphs[g - 1].node_end;
  }
  [[nodiscard]] std::size_t first_factor(std::size_t g) const {
    return g == 0 ? 0 : graphs[g - 1].factor_end;
  }
  [[nodiscard]] bool is_labelled(std::size_t node) const {
    return labels.ids[node] != StringTable::missing;
  }
  // For messages, such as `data.jsonl:3: example "a"`.
  [[nodiscard]] std::string name(std::size_t g) const;
};

struct GraphDataOptions {
  std::string encoding;     // By default UTF-8.
  std::size_t threads = 0;  // 0: one per core.
  std::stop_token stop;
};

// A JSON Lines file with a graph on each line. "-" is standard input, and it may be gzipped.
[[nodiscard]] GraphCorpus read_graph_corpus(const std::filesystem::path& path,
                                            const GraphDataOptions& options = {});

// Whether the file starts with an object that has "nodes". False for a pipe, which cannot be read
// twice.
[[nodiscard]] bool holds_graphs(const std::filesystem::path& path,
                                const std::string& encoding = {});

}  // namespace sepset
