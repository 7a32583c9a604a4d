#include <algorithm>
#include <array>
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

// How many labels a variable has, and how far apart they lie in a table.
struct Axis {
  std::size_t labels = 0;
  std::size_t step = 0;
};

// A link's belief is b(i, j) = q(i) odds(i, j) r(j), so its slice at one j gives q up to a
// constant. The message from i to j is then Sum_i q(i) odds(i, j).
class Direction {
 public:
  Direction() = default;
  Direction(std::span<const float> table, Axis source, Axis target)
      : source_(source), sums_(target.labels) {
    constexpr double lowest = -300;  // Quotients of two such odds are still finite.
    const double highest = std::ranges::max(table);
    for (std::size_t i = 0; i < source.labels; ++i) {
      for (std::size_t j = 0; j < target.labels; ++j) {
        const double score = table[i * source.step + j * target.step];
        odds_.push_back(std::exp(std::max(score - highest, lowest)));
      }
    }
  }

  // `slice` points at b(0, given).
  void add_message(const float* slice, std::size_t given, float* log_message) {
    std::ranges::fill(sums_, 0);
    for (std::size_t i = 0; i < source_.labels; ++i) {
      const double* const row = &odds_[i * sums_.size()];
      const double q = slice[i * source_.step] / row[given];
      for (std::size_t j = 0; j < sums_.size(); ++j) sums_[j] += q * row[j];
    }
    for (std::size_t j = 0; j < sums_.size(); ++j)
      log_message[j] += static_cast<float>(std::log(sums_[j]));
  }

 private:
  Axis source_;
  std::vector<double> odds_;  // [i][j]
  std::vector<double> sums_;
};

// A large entry of a link's belief, whose slices have thus not underflowed. Once the messages have
// converged, the likeliest row by its variable's own marginals has one.
std::size_t find_peak(const float* belief, std::size_t rows, std::size_t stride,
                      const float* marginals) {
  constexpr float large = 1e-4F;
  const auto likeliest =
      static_cast<std::size_t>(std::max_element(marginals, marginals + rows) - marginals);
  const float* const row = belief + likeliest * stride;
  const float* peak = std::max_element(row, row + stride);
  if (*peak < large) peak = std::max_element(belief, belief + rows * stride);
  return static_cast<std::size_t>(peak - belief);
}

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
    const std::array sizes = {model.labels().size(), model.second_labels().size()};
    for (const GraphDesign::Table& table : scorer_.design().tables()) {
      const std::span<const float> scores = scorer_.table(directions_.size());
      auto& [forward, backward] = directions_.emplace_back();
      if (table.is_transitions || !table.from) continue;
      const Axis rows{sizes.at(*table.from), scorer_.stride()};
      const Axis columns{sizes.at(table.to), 1};
      forward = Direction(scores, rows, columns);
      backward = Direction(scores, columns, rows);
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
    const auto is_in_chain = [&](const TextGraph::Link& link) {
      return scorer_.design().tables()[link.table].is_transitions;
    };
    if (std::ranges::all_of(graph.links, is_in_chain)) return;
    const GraphStructure structure(scorer_.score(observations, graph, potentials_));
    find_marginals(structure, GraphMethod::bethe);
    const std::size_t stride = scorer_.stride();
    for (std::size_t f = 0; f < graph.links.size(); ++f) {
      const TextGraph::Link& link = graph.links[f];
      if (is_in_chain(link)) continue;
      const std::size_t rows = structure.num_states(link.from);
      const float* const belief = &marginals_[structure.offset(f)];
      const std::size_t peak = find_peak(belief, rows, stride, &marginals_[link.from * stride]);
      auto& [forward, backward] = directions_[link.table];
      const std::size_t row = peak / stride;
      const std::size_t column = peak % stride;
      forward.add_message(belief + column, column, &messages_[link.to * stride]);
      backward.add_message(belief + row * stride, row, &messages_[link.from * stride]);
    }
  }

  SpanLabels span_labels_;
  std::vector<ChainSolver<float>> chain_solvers_;  // Each keeps its layer's transitions prepared.
  std::vector<std::array<Direction, 2>> directions_;  // Of each table but the chains' own.
  std::vector<float> messages_;  // Their logs, summed in a row for each variable.
};

}  // namespace

std::unique_ptr<Decoder> graph_decoder(const GraphRules& rules, const SequenceModel& model,
                                       const TagOptions& options) {
  if (rules.has_chains) return std::make_unique<LinkedChainsDecoder>(rules, model, options);
  return std::make_unique<ForestDecoder>(rules, model, options);
}

}  // namespace sepset
