#include <fmt/core.h>

#include <algorithm>

#include "structures/graphs/text_graph.hpp"

namespace sepset {
namespace {

// A variable of a tagged graph.
struct Site {
  Label label;
  std::string_view label_name;
  std::vector<Neighbour>* neighbours;  // Null unless it is to be explained.
};

std::vector<Site> sites_of(const SequenceModel& model, const TaggedPassage& tagged,
                           const TextGraph& graph, Neighbours& found) {
  std::vector<Site> sites;
  for (std::size_t layer = 0; layer < (model.has_second_labels() ? 2 : 1); ++layer) {
    const StringTable& names = layer == 0 ? model.labels() : model.second_labels();
    graph.for_each_token(tagged.corpus, layer, [&](auto, std::size_t token, std::size_t sequence) {
      const Tagging& tagging = tagged.taggings[sequence - tagged.first];
      const std::size_t t = token - tagged.corpus.starts[sequence];
      const Label label = (layer == 0 ? tagging.labels : tagging.second_labels)[t];
      const bool is_explained = layer == 0 && sequence == tagged.sequence;
      sites.push_back({label, names[label], is_explained ? &found[t] : nullptr});
    });
  }
  return sites;
}

void add_link(const SequenceModel& model, const GraphDesign::Table& table,
              const TextGraph::Link& link, const Site& from, const Site& to) {
  const ChainWeights& weights = weights_of(model, table.set);
  const auto edge_token = table.is_transitions ? std::optional(link.token) : std::nullopt;
  if (to.neighbours != nullptr && !table.from) {
    to.neighbours->push_back({std::string(table.wording.from), &weights, 0, table.row(weights, 0)});
  } else if (to.neighbours != nullptr) {
    to.neighbours->push_back({fmt::format("{} {}", table.wording.from, from.label_name), &weights,
                              from.label, table.row(weights, from.label), edge_token});
  }
  if (from.neighbours != nullptr && table.from) {
    from.neighbours->push_back({fmt::format("{} {}", table.wording.to, to.label_name), &weights,
                                to.label, std::nullopt, edge_token});
  }
}

}  // namespace

Neighbours graph_neighbours(const GraphRules& rules, const SequenceModel& model,
                            const TaggedPassage& tagged) {
  const GraphDesign design = rules.design(model);
  Neighbours found(tagged.taggings[tagged.sequence - tagged.first].labels.size());
  const std::size_t end = tagged.first + tagged.taggings.size();
  for (const TextGraph& graph : rules.link({tagged.corpus, tagged.first, end, model.structure()})) {
    if (std::ranges::count(graph.sequences, tagged.sequence) == 0) continue;
    const std::vector<Site> sites = sites_of(model, tagged, graph, found);
    for (const TextGraph::Link& link : graph.links)
      add_link(model, design.tables()[link.table], link, sites[link.from], sites[link.to]);
  }
  return found;
}

}  // namespace sepset
