#include <algorithm>
#include <cmath>

#include "sepset/inference/graph_solver.hpp"
#include "structures/graphs/graph_scorer.hpp"
#include "tagging/chain_answers.hpp"

namespace sepset {
namespace {

class GraphDecoder : public Decoder {
 public:
  GraphDecoder(const GraphRules& rules, const SequenceModel& model, const TagOptions& options)
      : options_(options), scorer_(rules, model, options), rules_(&rules), model_(&model) {}

  void tag(const Corpus& corpus, const Observations& observations, std::size_t first,
           std::span<Tagging> taggings) final {
    const std::size_t end = first + taggings.size();
    if (corpus.starts[first] == corpus.starts[end]) return;
    for (const TextGraph& graph : rules_->link({corpus, first, end, model_->structure(), {}}))
      tag_graph(observations, graph, first, taggings);
  }

 protected:
  // The taggings are those of the passage, which begins with the sequence `first`.
  virtual void tag_graph(const Observations& observations, const TextGraph& graph,
                         std::size_t first, std::span<Tagging> taggings) = 0;

  void find_marginals(const GraphStructure& structure, GraphMethod method) {
    marginals_.resize(potentials_.size());
    solver_.marginals(structure, potentials_, marginals_, {.method = method, .tolerance = 1e-4});
  }

  TagOptions options_;
  GraphScorer scorer_;
  GraphSolver<float> solver_;
  Buffer<float> potentials_;
  Buffer<float> marginals_;

 private:
  const GraphRules* rules_;
  const SequenceModel* model_;
};

// Exact, for graphs of one sequence and one layer.
class ForestDecoder final : public GraphDecoder {
 public:
  using GraphDecoder::GraphDecoder;

 private:
  void tag_graph(const Observations& observations, const TextGraph& graph, std::size_t first,
                 std::span<Tagging> taggings) override {
    const GraphStructure structure(scorer_.score(observations, graph, potentials_));
    Tagging& tagging = taggings[graph.sequences[0] - first];
    tagging.labels.resize(graph.num_tokens);
    solver_.best(structure, potentials_, tagging.labels);
    if (!options_.marginals) return;
    find_marginals(structure, GraphMethod::exact);
    for (Variable v = 0; v < graph.num_tokens; ++v) {
      const float* const row = &marginals_[v * scorer_.stride()];
      tagging.marginals.insert(tagging.marginals.end(), row, row + structure.num_states(v));
    }
  }
};

// Belief propagation sums out all that lies beyond a sequence's layer, and leaves it as messages at
// the ends of the links. With those the layer is a chain, whose best path is well-formed whether or
// not the messages have converged, and which has spans and runners-up like any other.
class LinkedChainsDecoder final : public GraphDecoder {
 public:
  LinkedChainsDecoder(const GraphRules& rules, const SequenceModel& model,
                      const TagOptions& options)
      : GraphDecoder(rules, model, options),
        span_labels_(model.labels()),
        chain_solvers_(scorer_.design().num_layers()) {
    constexpr double lowest = -300;  // Quotients of two such odds are still finite.
    for (std::size_t k = 0; k < scorer_.design().tables().size(); ++k) {
      std::vector<double>& odds = odds_.emplace_back();
      if (scorer_.design().tables()[k].is_transitions) continue;
      const double highest = std::ranges::max(scorer_.table(k));
      for (const float score : scorer_.table(k))
        odds.push_back(std::exp(std::max(score - highest, lowest)));
    }
  }

 private:
  void tag_graph(const Observations& observations, const TextGraph& graph, std::size_t first,
                 std::span<Tagging> taggings) override {
    find_messages(observations, graph);
    const float* messages = messages_.data();
    for (std::size_t layer = 0; layer < chain_solvers_.size(); ++layer) {
      for (const std::size_t sequence : graph.sequences) {
        chain_solvers_[layer].load(scorer_.chain(observations, sequence, layer, messages));
        messages += observations.length(sequence) * scorer_.stride();
        answer(layer, taggings[sequence - first]);
      }
    }
  }

  void answer(std::size_t layer, Tagging& tagging) {
    ChainSolver<float>& chain = chain_solvers_[layer];
    Path& labels = layer == 0 ? tagging.labels : tagging.second_labels;
    labels.resize(chain.chain().length);
    chain.viterbi(labels);
    if (options_.marginals)
      (layer == 0 ? tagging.marginals : tagging.second_marginals) = marginals_of(chain);
    if (layer > 0) return;
    if (options_.spans) tagging.spans = scored_spans(chain, span_labels_, labels);
    if (options_.nbest > 0) tagging.best_paths = chain.best_paths(options_.nbest);
  }

  void find_messages(const Observations& observations, const TextGraph& graph) {
    messages_.assign(chain_solvers_.size() * graph.num_tokens * scorer_.stride(), 0);
    const auto is_in_chain = [&](const TextGraph::Link& link) { return odds_[link.table].empty(); };
    if (std::ranges::all_of(graph.links, is_in_chain)) return;
    const GraphStructure structure(scorer_.score(observations, graph, potentials_));
    find_marginals(structure, GraphMethod::bethe);
    for (std::size_t f = 0; f < graph.links.size(); ++f) {
      if (is_in_chain(graph.links[f])) continue;
      const TextGraph::Link& link = graph.links[f];
      const End from{link.from, structure.num_states(link.from), scorer_.stride()};
      const End to{link.to, structure.num_states(link.to), 1};
      const std::span belief(&marginals_[structure.offset(f)], from.labels * from.step);
      const auto peak = static_cast<std::size_t>(std::ranges::max_element(belief) - belief.begin());
      add_message(belief, odds_[link.table], from, to, peak % from.step);
      add_message(belief, odds_[link.table], to, from, peak - peak % from.step);
    }
  }

  // A variable of a link, and how far apart its labels lie in the link's table.
  struct End {
    Variable variable;
    std::size_t labels;
    std::size_t step;
  };

  // A link's belief is b(i, j) = q(i) odds(i, j) r(j), so the slice at the likeliest j gives q up
  // to a constant. The message to j is Sum_i q(i) odds(i, j).
  void add_message(std::span<const float> belief, const std::vector<double>& odds, End source,
                   End target, std::size_t slice) {
    sums_.assign(target.labels, 0);
    for (std::size_t i = 0, at = 0; i < source.labels; ++i, at += source.step) {
      const double q = belief[slice + at] / odds[slice + at];
      for (std::size_t j = 0; j < target.labels; ++j) sums_[j] += q * odds[at + j * target.step];
    }
    float* const row = &messages_[target.variable * scorer_.stride()];
    for (std::size_t j = 0; j < target.labels; ++j)
      row[j] += static_cast<float>(std::log(sums_[j]));
  }

  SpanLabels span_labels_;
  std::vector<ChainSolver<float>> chain_solvers_;  // Each keeps its layer's transitions prepared.
  std::vector<std::vector<double>> odds_;          // exp(table); empty for the chains' own.
  std::vector<float> messages_;                    // Their logs, summed in a row for each variable.
  std::vector<double> sums_;
};

}  // namespace

std::unique_ptr<Decoder> graph_decoder(const GraphRules& rules, const SequenceModel& model,
                                       const TagOptions& options) {
  if (rules.has_chains) return std::make_unique<LinkedChainsDecoder>(rules, model, options);
  return std::make_unique<ForestDecoder>(rules, model, options);
}

}  // namespace sepset
