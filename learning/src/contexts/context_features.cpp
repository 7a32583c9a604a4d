#include "sepset/learning/contexts/context_features.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "contexts/context_problem.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset {
namespace {

// The labelled data, as paths of states.
struct Traced {
  const LabelContexts& contexts;
  const std::vector<std::size_t>& starts;
  const Labelling& labelling;
  Path paths;

  // Whether the labels at t and on both sides are known.
  [[nodiscard]] bool is_sure(std::size_t sequence, std::size_t t) const {
    return labelling.is_known(t) && (t == starts[sequence] || labelling.is_known(t - 1)) &&
           (t + 1 == starts[sequence + 1] || labelling.is_known(t + 1));
  }
};

// Which attributes occur `least` times or more.
std::vector<bool> frequent(const Attributes& attributes, double least) {
  if (least <= 1) return {};
  Buffer<std::uint32_t> uses(attributes.count, 0);
  for (const std::uint32_t id : attributes.ids) ++uses[id];
  std::vector<bool> is_frequent(attributes.count);
  for (std::size_t id = 0; id < uses.size(); ++id) is_frequent[id] = uses[id] >= least;
  return is_frequent;
}

// A weight exists for each column that the labels select, with each attribute of its row that is
// `wanted`, or with each of them if that is empty. The last column may stand for "none".
AttributeFeatures features_of(const Traced& data, std::size_t table, const Attributes& attributes,
                              const std::vector<bool>& wanted, bool last_is_none,
                              double min_count) {
  const auto [kind, rows, columns] = data.contexts.tables()[table];
  const std::vector<std::uint32_t>& entries = data.contexts.graph().tables[table].entries;
  Observations selected{data.starts, {attributes.count}};
  Attributes& kept = selected.states;
  kept.ids.reserve(attributes.ids.size());
  Labelling answers{columns, {}, data.labelling.importance};
  for (std::size_t s = 0, t = 0, stride = padded(columns); t < data.paths.size(); ++t) {
    if (t == data.starts[s + 1]) ++s;
    const std::uint32_t entry = entries[data.paths[t]];
    answers.labels.push_back(static_cast<Label>(entry % stride));
    if (data.is_sure(s, t) && !(last_is_none && entry + 1 == columns)) {
      attributes.for_each(t * rows + entry / stride, [&](std::uint32_t id, float value) {
        if (!wanted.empty() && !wanted[id]) return;
        kept.ids.push_back(id);
        if (!attributes.values.empty()) kept.values.push_back(value);
      });
    }
    kept.starts.push_back(kept.ids.size());
  }
  return {selected, answers, {UnseenWeights::none, false, true, min_count}};
}

// A map with no rows, whose shared weights are the triples.
FeatureMap map_of_triples(const Traced& data, const ContextFeatureOptions& options) {
  const std::size_t size = padded(data.contexts.triple_places());
  const std::size_t sequences = data.starts.size() - 1;
  FeatureMap map{.stride = padded(1), .num_weights = size, .shared_weights = size};
  map.starts.resize(sequences + 1);
  map.bands = {{size, static_cast<double>(data.paths.size())}};
  std::vector<double> counts(size, 0);
  for (std::size_t s = 0; s < sequences; ++s) {
    for (std::size_t t = data.starts[s] + 1; t < data.starts[s + 1]; ++t) {
      counts[data.contexts.weights_between(data.paths[t - 1], data.paths[t]).triple] +=
          data.labelling.importance_of(s);
    }
  }
  map.is_weight.resize(size / 16 + 1);
  map.curvature_hints.assign(size, 0);
  for (std::size_t k = 0; options.transitions && k < data.contexts.triples().size(); ++k) {
    const bool is_seen = counts[k] > 0 && counts[k] >= options.min_count;
    if (!is_seen && options.unseen_weights == UnseenWeights::none) continue;
    map.is_weight[k / 16] |= static_cast<std::uint16_t>(1U << k % 16);
    const auto count = static_cast<float>(counts[k]);
    map.curvature_hints[k] = curvature_hint(count, count);
  }
  return map;
}

// Ends a row of weights, which are given in any order.
void add_row(std::vector<std::pair<std::size_t, double>>& row, ChainWeights& weights) {
  std::ranges::sort(row);
  for (const auto& [label, value] : row) {
    if (static_cast<float>(value) == 0) continue;
    weights.labels.push_back(static_cast<std::uint16_t>(label));
    weights.values.push_back(static_cast<float>(value));
  }
  weights.starts.push_back(static_cast<std::uint32_t>(weights.values.size()));
  row.clear();
}

// Fills the rows of transitions, which `pairs` has left empty.
void add_triples(const LabelContexts& contexts, std::span<const double> values,
                 ChainWeights& pairs) {
  ChainWeights front{.starts = {0}};
  std::vector<std::pair<std::size_t, double>> row;
  const auto triples = contexts.triples();
  for (std::size_t first = 0, k = 0; first < pairs.num_labels; ++first) {
    for (; k < triples.size() && triples[k].first == first; ++k)
      row.emplace_back(triples[k].second, values[k]);
    add_row(row, front);
  }
  pairs.labels.insert(pairs.labels.begin(), front.labels.begin(), front.labels.end());
  pairs.values.insert(pairs.values.begin(), front.values.begin(), front.values.end());
  for (std::uint32_t& start : pairs.starts) start += front.starts.back();
  std::ranges::copy(front.starts, pairs.starts.begin());
}

// A chain has a row for each edge attribute and label before, where `edges` has one for all pairs.
void add_edge_rows(const ContextShape& shape, const ChainWeights& edges, ChainWeights& chain) {
  chain.num_edge_attributes = edges.num_state_attributes;
  std::vector<std::vector<std::pair<std::size_t, double>>> rows(chain.num_labels);
  for (std::size_t row = edges.state_row(0); row < edges.num_rows(); ++row) {
    for (std::size_t k = edges.starts[row]; k < edges.starts[row + 1]; ++k) {
      if (edges.values[k] == 0) continue;
      const LabelPair pair = shape.pairs[edges.labels[k]];
      rows[pair.first].emplace_back(pair.second, edges.values[k]);
    }
    for (auto& own : rows) add_row(own, chain);
  }
}

}  // namespace

ContextFeatures::ContextFeatures(LabelContexts contexts, Observations observations,
                                 const Observations& segments, const Labelling& labelling,
                                 const ContextFeatureOptions& options, const ThreadPool& pool)
    : contexts_(std::make_shared<const LabelContexts>(std::move(contexts))) {
  const std::vector<std::size_t>& starts = observations.starts;
  labelling.check(starts);
  const auto tables = contexts_->tables();
  const std::size_t rows = contexts_->shape().segments.longest_of_all();
  const Observations edges{starts, std::exchange(observations.edges, {})};
  const bool has_edges = edges.states.count > 0;
  if (labelling.num_labels != contexts_->shape().num_labels ||
      (rows > 0 && segments.starts.back() != rows * starts.back()) ||
      (has_edges && (tables.size() < 2 || tables[1].kind != ContextTable::pairs))) {
    throw Error("the labels, segments or edge attributes do not fit the contexts.");
  }
  Traced data{*contexts_, starts, labelling, Path(starts.back())};
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    contexts_->trace(std::span(labelling.labels).subspan(starts[s], observations.length(s)),
                     std::span(data.paths).subspan(starts[s]));
  }

  std::vector<FeatureMap> maps;
  std::vector<float> values;
  const auto add_part = [&](AttributeFeatures features, const Observations& input, float value) {
    // Local features have no matrix of transitions, and these none for the label before either.
    const Path before(maps.empty() ? 0 : input.starts.back(), 0);
    maps.push_back(features.compile(input, pool, before));
    size_ += features.size();
    parts_.push_back({std::move(features), maps.back().num_weights, value});
    values.push_back(value);
  };
  add_part({observations,
            labelling,
            {options.unseen_weights, options.transitions, false, options.min_count}},
           observations, 1);
  const std::vector<bool> is_frequent = frequent(observations.states, options.least_uses);
  for (std::size_t k = 1; k < tables.size(); ++k) {
    if (tables[k].kind == ContextTable::segments) {
      add_part(features_of(data, k, segments.states, {}, true, options.min_count), segments, 1);
    } else {
      add_part(features_of(data, k, observations.states, is_frequent, false, options.min_count),
               observations, options.context_value);
    }
  }
  if (has_edges)
    add_part(features_of(data, 1, edges.states, {}, true, options.min_count), edges, 1);
  maps.push_back(map_of_triples(data, options));
  values.push_back(1);
  for (const std::uint16_t bits : maps.back().is_weight) size_ += std::popcount(bits);
  problem_ = std::make_unique<ContextProblem>(contexts_, std::move(maps), std::move(values), starts,
                                              data.paths, labelling);
}

std::vector<ChainWeights> ContextFeatures::unpack(std::span<const double> weights) const {
  std::vector<ChainWeights> tables;
  for (const auto& [features, num_weights, value] : parts_) {
    tables.push_back(features.unpack(weights.first(num_weights)));
    for (float& weight : tables.back().values) weight *= value;
    weights = weights.subspan(num_weights);
  }
  if (contexts_->shape().has_triples) add_triples(*contexts_, weights, tables[1]);
  if (tables.size() > contexts_->tables().size()) {
    add_edge_rows(contexts_->shape(), tables.back(), tables[0]);
    tables.pop_back();
  }
  return tables;
}

}  // namespace sepset
