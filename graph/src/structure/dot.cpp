#include "sepset/graph/structure/dot.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sepset/graph/structure/dag.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

// Graphviz reads backslash escapes and HTML entities in a label, and limits the length of a string.
// Boost's writer escapes quotes alone.
std::string label(std::string_view text) {
  constexpr std::size_t longest_piece = 2000;
  std::string quoted = "label=\"";
  std::size_t piece = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool starts_character = (byte & 0xc0) != 0x80;
    if (++piece > longest_piece && starts_character) {
      quoted += "\" + \"";
      piece = 0;
    }
    if (c == '\n') {
      quoted += "\\n";
    } else if (c == '&') {
      quoted += "&amp;";
    } else if (byte < ' ' || byte == 0x7f) {
      quoted += '\\' + printable({&c, 1});
    } else {
      if (c == '"' || c == '\\') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + '"';
}

// The names in a block that is wider than it is tall.
std::string label(const NamedGraph& named, std::span<const Variable> variables) {
  const auto per_line = static_cast<std::size_t>(2 + std::sqrt(variables.size()));
  std::string text;
  for (std::size_t k = 0; k < variables.size(); ++k) {
    if (k > 0) text += k % per_line == 0 ? ",\n" : ", ";
    text += named.name(variables[k]);
  }
  return label(text);
}

class Drawing {
 public:
  static constexpr std::string_view layers = "layout=dot, ranksep=0.3";
  static constexpr std::string_view springs =
      "layout=neato, overlap=false, sep=\"+6\", splines=true";

  Drawing(std::string_view kind, std::string_view layout) : text_(fmt::format("{} {{\n", kind)) {
    add("graph [{}, pad=0.2]", layout);
    add(R"(node [fontname=Helvetica, fontsize=11, style=filled, color="#35618f", )"
        R"(fillcolor="#e3eefa", width=0.4, height=0.4, margin=0.04])");
    add(R"(edge [color="#66707a", arrowsize=0.7])");
  }

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> statement, Arguments&&... arguments) {
    text_ += "  ";
    fmt::format_to(std::back_inserter(text_), statement, std::forward<Arguments>(arguments)...);
    text_ += ";\n";
  }

  void add_variables(const NamedGraph& named) {
    for (Variable v = 0; v < named.graph.num_variables(); ++v)
      add("v{} [{}]", v, label(named.name(v)));
  }

  std::string finish() { return std::move(text_) + "}\n"; }

 private:
  std::string text_;
};

}  // namespace

std::string draw_graph(const NamedGraph& named) {
  if (!named.directed) return draw_network(named, Network(named.graph));
  const Dag dag(named);
  Drawing drawing("digraph", Drawing::layers);
  drawing.add_variables(named);
  for (Variable v = 0; v < dag.num_variables(); ++v) {
    for (const Variable child : dag.children(v)) drawing.add("v{} -> v{}", v, child);
  }
  return drawing.finish();
}

std::string draw_network(const NamedGraph& named, const Network& network) {
  Drawing drawing("graph", Drawing::springs);
  drawing.add_variables(named);
  for (const auto [a, b] : network.topology().edges) drawing.add("v{} -- v{}", a, b);
  return drawing.finish();
}

std::string draw_factor_graph(const NamedGraph& named) {
  Drawing drawing("graph", Drawing::springs);
  drawing.add_variables(named);
  drawing.add(
      R"(node [shape=square, label="", width=0.13, height=0.13, color="#30363d", fillcolor="#30363d"])");
  for (std::size_t f = 0; f < named.graph.num_factors(); ++f) {
    const auto scope = named.graph.factor(f).scope;
    drawing.add("f{}", f);
    for (const Variable v : scope)
      drawing.add("f{} -- v{} [len={}]", f, v, scope.size() == 1 ? 0.5 : 0.8);
  }
  return drawing.finish();
}

std::string draw_clique_tree(const NamedGraph& named, const CliqueTree& tree) {
  Drawing drawing("graph", Drawing::layers);
  drawing.add(R"(node [shape=box, style="filled,rounded", margin="0.12,0.06"])");
  for (std::size_t c = 0; c < tree.cliques.size(); ++c)
    drawing.add("c{} [{}]", c, label(named, tree.cliques[c]));
  drawing.add(
      R"(node [style=filled, fontsize=9, height=0.2, color="#b08a3c", fillcolor="#fdf4dd", margin="0.06,0.03"])");
  for (std::size_t c = 0; c < tree.cliques.size(); ++c) {
    if (tree.parents[c] == CliqueTree::no_parent) continue;
    drawing.add("s{} [{}]", c, label(named, tree.sepsets[c]));
    drawing.add("c{} -- s{} -- c{}", tree.parents[c], c, c);
  }
  return drawing.finish();
}

}  // namespace sepset
