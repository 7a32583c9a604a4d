// Labels on a dependency tree: each depends on that of its head, and on which side that lies.

#include "structures/graphs/text_graph.hpp"

namespace sepset {
namespace {

// With every head just before its word, the model is a chain.
enum Table : std::uint8_t { head_before, head_after, root };

void add_tables(GraphDesign& design) {
  design.word_transitions({"earlier head", "later dependent"});
  design.add_transitions("transitions from a head that comes later",
                         {"later head", "earlier dependent"});
  design.add_single_labels("labels of roots", "root");
}

std::vector<TextGraph> link(const Passage& passage) {
  const Corpus& corpus = passage.corpus;
  std::vector<TextGraph> graphs(1);
  TextGraph& graph = graphs[0];
  graph.add_sequence(corpus, passage.first);
  graph.links.reserve(graph.num_tokens);
  graph.for_each_token(corpus, 0, [&](Variable word, std::size_t token, auto /*sequence*/) {
    if (corpus.heads[token] == 0) return graph.links.push_back({root, word, word});
    const Variable head = corpus.heads[token] - 1;
    graph.links.push_back({head < word ? head_before : head_after, head, word, token});
  });
  return graphs;
}

constexpr GraphRules tree_graphs{add_tables, link, false};

}  // namespace

StructureRules tree_rules() {
  return on_graphs<tree_graphs>({.title = "Dependency-tree CRF", .reads_heads = true});
}

}  // namespace sepset
