// A chain, and links between the repeats of a capitalised word in a document, so that what one
// context shows helps in the others (Sutton and McCallum, 2004).

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "features/text_function.hpp"
#include "structures/graphs/text_graph.hpp"

namespace sepset {
namespace {

constexpr std::size_t skip = 1;  // The table after the chain's.

struct Mention {
  std::size_t sequence;
  std::size_t token;
};

// A capital says little on a single letter, or on a word that the document also has without one,
// as it has the `The` that begins its sentences.
std::vector<std::pair<Mention, Mention>> find_repeats(const Passage& passage) {
  const Corpus& corpus = passage.corpus;
  const Column& words = corpus.columns[0];
  std::vector<StringTable::Id> used(words.ids.data() + corpus.starts[passage.first],
                                    words.ids.data() + corpus.starts[passage.end]);
  std::ranges::sort(used);
  const TextFunction to_lower = make_text_function("lower", std::nullopt);
  const auto is_common = [&](std::string_view word) {
    std::string lower;
    to_lower(word, lower);
    return std::ranges::binary_search(used, words.values.find(lower));
  };

  std::vector<std::pair<Mention, Mention>> repeats;
  std::map<std::pair<StringTable::Id, double>, std::vector<Mention>> earlier;
  for (std::size_t s = passage.first; s < passage.end; ++s) {
    const double importance = passage.importance.empty() ? 1 : passage.importance[s];
    for (std::size_t t = corpus.starts[s]; t < corpus.starts[s + 1]; ++t) {
      if (!is_capitalised_word(words[t]) || is_common(words[t])) continue;
      std::vector<Mention>& mentions = earlier[{words.ids[t], importance}];
      const std::size_t links = std::min(mentions.size(), passage.settings.max_links);
      for (const Mention& before : std::span(mentions).last(links))
        repeats.emplace_back(before, Mention{s, t});
      mentions.push_back({s, t});
    }
  }
  return repeats;
}

// Small graphs converge sooner, and give the optimiser more steps in a pass. So each has only the
// sequences that links connect.
std::vector<TextGraph> link(const Passage& passage) {
  const Corpus& corpus = passage.corpus;
  const std::size_t first = passage.first;
  const auto repeats = find_repeats(passage);
  boost::disjoint_sets_with_storage<> connected(passage.end - first);
  for (const auto& [from, to] : repeats)
    connected.union_set(from.sequence - first, to.sequence - first);

  std::vector<TextGraph> graphs;
  std::map<std::size_t, std::size_t> graph_of_set;
  const auto graph_of = [&](std::size_t sequence) -> TextGraph& {
    const auto [entry, is_new] =
        graph_of_set.try_emplace(connected.find_set(sequence - first), graphs.size());
    return is_new ? graphs.emplace_back() : graphs[entry->second];
  };
  std::vector<Variable> first_variables;
  for (std::size_t s = first; s < passage.end; ++s)
    first_variables.push_back(graph_of(s).add_sequence(corpus, s));
  const auto variable = [&](const Mention& mention) {
    return first_variables[mention.sequence - first] +
           static_cast<Variable>(mention.token - corpus.starts[mention.sequence]);
  };
  for (TextGraph& graph : graphs) graph.add_chains(corpus, 0);
  for (const auto& [from, to] : repeats)
    graph_of(to.sequence).links.push_back({skip, variable(from), variable(to)});
  return graphs;
}

void add_tables(GraphDesign& design) {
  design.add_pairs("links from a word to its repeat", {"earlier repeat", "later repeat"});
}

constexpr GraphRules skip_graphs{add_tables, link, true};

}  // namespace

StructureRules skip_chain_rules() {
  return on_graphs<skip_graphs>({.title = "Skip-chain CRF",
                                 .defaults = {.document_length = 50, .max_links = 1},
                                 .reads_words = true});
}

}  // namespace sepset
