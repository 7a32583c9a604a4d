#include "graphs/parse_graphs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "graphs/read_features.hpp"
#include "sepset/graph/support/enum_names.hpp"

namespace sepset {
namespace {

using namespace std::string_view_literals;

// Beside ours are those that NetworkX's node_link_data writes.
constexpr std::array graph_keys = {"nodes"sv,  "edges"sv, "factors"sv,   "id"sv,
                                   "weight"sv, "kinds"sv, "meta"sv,      "directed"sv,
                                   "links"sv,  "graph"sv, "multigraph"sv};
constexpr std::array node_keys = {"id"sv, "features"sv, "label"sv, "kind"sv, "meta"sv};
constexpr std::array factor_keys = {"nodes"sv,  "features"sv, "group"sv, "tying"sv,
                                    "source"sv, "target"sv,   "meta"sv,  "key"sv};

// Keys come in any order, so what depends on others waits for the end of the line.
class GraphParser {
 public:
  explicit GraphParser(Text text) : corpus_{.file = text.file}, scanner_(std::move(text)) {
    scanner_.use(json::syntax);
  }

  GraphCorpus parse() {
    while (!scanner_.at_end()) {
      corpus_.graphs.push_back({.line = scanner_.line()});
      try {
        read_graph();
      } catch (const Error& error) {
        throw explained(error);
      }
    }
    return std::move(corpus_);
  }

 private:
  struct PendingFactor {
    std::size_t scope_end;
    std::optional<Tying> tying;
  };

  // Puts the example's line and id in place of any other.
  [[nodiscard]] InputError explained(const Error& error) {
    const GraphCorpus::Graph& graph = corpus_.graphs.back();
    std::string_view cause = error.what();
    if (dynamic_cast<const InputError*>(&error) != nullptr) {
      cause.remove_prefix(cause.find(": ", corpus_.file.size()) + 2);
      if (scanner_.line() != graph.line || cause.find("end of the file") != std::string::npos)
        cause = unfinished;
    }
    const std::string example =
        graph.id.empty() ? "" : fmt::format("example {}: ", in_quotes(graph.id));
    return {corpus_.file, graph.line, example + std::string(cause)};
  }
  static constexpr std::string_view unfinished =
      "the line ends before the graph does. Each graph goes on one line, with no indentation.";

  // 7, 7.0 and "7" are one name. It is valid until the next is read.
  std::string_view name(std::string_view what) {
    const bool is_string = scanner_.peek() == '"';
    std::string_view text = json::read_name(scanner_, what, storage_);
    if (!is_string && text.ends_with(".0")) text.remove_suffix(2);
    return text;
  }

  void skip_value(std::size_t depth = 0) {
    if (depth > 100) throw Error("the values are nested too deeply.");
    if (scanner_.peek() == '[')
      return json::read_list(scanner_, "", [&] { skip_value(depth + 1); });
    if (scanner_.peek() == '{')
      return json::read_object(scanner_, "", [&](auto&& /*key*/) { skip_value(depth + 1); });
    if (scanner_.peek() == '"' || scanner_.word().empty()) name("a value");
  }

  // Calls read_value(key) for each that is not null.
  void read_fields(std::span<const std::string_view> allowed, std::string_view what,
                   auto read_value) {
    json::Keys keys(allowed);
    json::read_object(scanner_, what, [&](std::string_view key) {
      if (key == "weight" && std::ranges::count(allowed, key) == 0) {
        throw Error(R"(only a graph has a "weight". To learn from a node's or an edge's, write )"
                    R"("features": {"weight": 0.5}.)");
      }
      keys.meet(key, scanner_);
      if (!accept_null(scanner_)) read_value(key);
    });
  }

  bool read_flag() {
    const std::string_view word = scanner_.peek_word();
    if (word != "true" && word != "false") throw scanner_.expected("true or false");
    return scanner_.word() == "true";
  }

  void read_graph() {
    GraphCorpus::Graph& graph = corpus_.graphs.back();
    first_node_ = corpus_.num_nodes();
    bool has_nodes = false;
    bool is_directed = true;
    read_fields(graph_keys, "a graph in { }, one to a line", [&](std::string_view key) {
      if (key == "nodes") {
        has_nodes = true;
        json::read_list(scanner_, "a list of nodes in [ ]", [&] { read_node(); });
      } else if (key == "edges" || key == "factors" || key == "links") {
        json::read_list(scanner_, "a list in [ ]", [&] { read_factor(key != "factors"); });
      } else if (key == "id") {
        graph.id = name("an id");
      } else if (key == "weight") {
        graph.weight = scanner_.real("a weight");
        check_graph_weight(graph.weight);
      } else if (key == "kinds") {
        json::read_object(scanner_, "kinds in { }", [&](const auto& kind) { read_kind(kind); });
      } else if (key == "directed") {
        is_directed = read_flag();
      } else {
        skip_value();
      }
    });
    if (scanner_.line() != graph.line) throw Error(std::string(unfinished));
    if (!has_nodes) throw Error(R"(a graph needs the key "nodes".)");
    resolve_factors(is_directed);
    graph.node_end = corpus_.num_nodes();
    graph.factor_end = corpus_.scopes.size();
  }

  void read_kind(const std::string& kind) {
    const auto declare = [&](std::string_view label) {
      if (declared_.emplace(kind, label).second)
        corpus_.declared.push_back({kind, std::string(label)});
    };
    if (scanner_.peek() == '[')
      return json::read_list(scanner_, "", [&] { declare(name("a label")); });
    const std::size_t count =
        scanner_.integer("a list of labels or their number", 1, GraphSchema::max_states);
    for (std::size_t k = 0; k < count; ++k) declare(std::to_string(k));
  }

  void read_node() {
    std::optional<StringTable::Id> id;
    std::optional<StringTable::Id> kind;
    StringTable::Id label = StringTable::missing;
    bool has_features = false;
    read_fields(node_keys, "a node in { }", [&](std::string_view key) {
      if (key == "features") {
        has_features = true;
        features_.read();
      } else if (key == "label") {
        const std::string_view text = name("a label, or null for a hidden node");
        if (text.empty())
          throw Error(R"(a label is empty. For a hidden node, write "label": null.)");
        label = corpus_.labels.values.intern(text);
      } else if (key == "id") {
        id = corpus_.ids.values.intern(name("an id"));
      } else if (key == "kind") {
        kind = corpus_.kinds.values.intern(name("a kind"));
      } else {
        skip_value();
      }
    });
    const std::size_t node = corpus_.num_nodes();
    const auto own = id ? *id : corpus_.ids.values.intern(std::to_string(node - first_node_));
    if (find_node(own))
      throw Error(fmt::format("two nodes have the id {}.", in_quotes(corpus_.ids.values[own])));
    node_after_[own] = node + 1;
    corpus_.ids.ids.push_back(own);
    corpus_.kinds.ids.push_back(kind ? *kind : corpus_.kinds.values.intern(default_kind));
    corpus_.labels.ids.push_back(label);
    if (!has_features) corpus_.features.add("bias", 1);
    members_.push_back(own);
    end_factor(corpus_.groups.values.intern(node_group), Tying::none);
  }

  StringTable::Id read_member() { return corpus_.ids.values.intern(name("a node's id")); }
  void read_members() {
    json::read_list(scanner_, "a list of nodes' ids", [&] { members_.push_back(read_member()); });
  }

  void read_factor(bool is_edge) {
    const std::size_t before = members_.size();
    std::optional<StringTable::Id> group;
    std::optional<Tying> tying;
    std::array ends = {StringTable::missing, StringTable::missing};
    const auto read_value = [&](std::string_view key) {
      if (key == "nodes") return read_members();
      if (key == "features") return features_.read();
      if (key == "source" || key == "target") {
        ends[key == "target" ? 1 : 0] = read_member();
      } else if (key == "group") {
        group = corpus_.groups.values.intern(name("a group"));
      } else if (key == "tying") {
        tying = enum_named(name("a tying"), Tying::potts);
      } else {
        skip_value();
      }
    };
    scanner_.peek() == '['
        ? read_members()
        : read_fields(factor_keys, "ids in [ ], or an object in { }", read_value);
    const auto absent = std::ranges::count(ends, StringTable::missing);
    if (absent != (members_.size() > before ? 2 : 0))
      throw Error(R"(an edge or factor needs either "nodes", or "source" and "target".)");
    if (absent == 0) members_.insert(members_.end(), ends.begin(), ends.end());
    const std::size_t arity = members_.size() - before;
    if (is_edge && arity != 2) {
      throw Error(fmt::format(
          R"(an edge lists {} nodes, not 2. Other numbers belong under "factors".)", arity));
    }
    check_arity(arity);
    end_factor(group ? *group : corpus_.groups.values.intern(default_group(arity)), tying);
  }

  void end_factor(StringTable::Id group, std::optional<Tying> tying) {
    corpus_.groups.ids.push_back(group);
    corpus_.features.end_token();
    pending_.push_back({members_.size(), tying});
  }

  // Its index in this graph.
  std::optional<Variable> find_node(StringTable::Id id) {
    node_after_.resize(corpus_.ids.values.size());
    if (node_after_[id] <= first_node_) return std::nullopt;
    return static_cast<Variable>(node_after_[id] - 1 - first_node_);
  }

  // A tying covers all of a factor's nodes or none. The scope is sorted by kind.
  void refuse_repeated_kind(std::span<const Variable> scope) const {
    const auto kind_of = [&](Variable v) { return corpus_.kinds[first_node_ + v]; };
    const auto repeated = std::ranges::adjacent_find(scope, {}, kind_of);
    if (repeated == scope.end()) return;
    throw Error(fmt::format(
        R"("directed" is false, but a factor joins several nodes of kind {} with another kind, )"
        R"(and their order would matter. Split it into edges, or give it "tying": "none".)",
        in_quotes(kind_of(*repeated))));
  }

  void resolve_factors(bool is_directed) {
    const auto kind_of = [&](Variable v) { return corpus_.kinds[first_node_ + v]; };
    std::size_t at = 0;
    for (const auto& [scope_end, tying] : pending_) {
      const std::span<Variable> scope = corpus_.scopes.add_row(scope_end - at);
      for (std::size_t k = 0; k < scope.size(); ++k, ++at) {
        const std::optional<Variable> node = find_node(members_[at]);
        if (!node || std::ranges::count(scope.first(k), *node) > 0) {
          throw Error(fmt::format("an edge or factor names the node {}{}.",
                                  in_quotes(corpus_.ids.values[members_[at]]),
                                  node ? " twice" : ", which is missing"));
        }
        scope[k] = *node;
      }
      // Without a direction, nodes of different kinds can only be told apart by those.
      const bool is_unordered = !is_directed && !tying && scope.size() > 1;
      if (is_unordered) std::ranges::stable_sort(scope, {}, kind_of);
      const bool is_symmetric = is_unordered && kind_of(scope.front()) == kind_of(scope.back());
      if (is_unordered && !is_symmetric) refuse_repeated_kind(scope);
      corpus_.tyings.push_back(tying.value_or(is_symmetric ? Tying::symmetric : Tying::none));
    }
    pending_.clear();
    members_.clear();
  }

  GraphCorpus corpus_;
  Scanner scanner_;
  FeatureReader features_{scanner_, corpus_.features};
  std::string storage_;
  std::set<std::pair<std::string, std::string>> declared_;
  std::size_t first_node_ = 0;
  std::vector<std::size_t> node_after_;  // For each id, 1 + the latest node that has it.
  std::vector<StringTable::Id> members_;
  std::vector<PendingFactor> pending_;
};

}  // namespace

GraphCorpus parse_graphs(Text text) { return GraphParser(std::move(text)).parse(); }

}  // namespace sepset
