// Two chains of labels over the same attributes, joined at each token (Sutton, McCallum and
// Rohanimanesh, 2007).

#include "structures/graphs/text_graph.hpp"

namespace sepset {
namespace {

constexpr std::size_t same_token = 2;  // The table after those of the two chains.

void add_tables(GraphDesign& design) {
  design.add_pairs_across_layers("labels with the token's second label", {"second label"});
}

std::vector<TextGraph> link(const Passage& passage) {
  std::vector<TextGraph> graphs(1);
  TextGraph& graph = graphs[0];
  graph.add_sequence(passage.corpus, passage.first);
  graph.add_chains(passage.corpus, 0);
  graph.add_chains(passage.corpus, 1);
  const auto length = static_cast<Variable>(graph.num_tokens);
  for (Variable t = 0; t < length; ++t) graph.links.push_back({same_token, length + t, t});
  return graphs;
}

constexpr GraphRules factorial_graphs{add_tables, link, true};

}  // namespace

StructureRules factorial_rules() {
  return on_graphs<factorial_graphs>({.title = "Factorial CRF", .reads_second_label = true});
}

}  // namespace sepset
