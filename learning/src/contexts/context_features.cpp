#include "sepset/learning/contexts/context_features.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "contexts/context_problem.hpp"
#include "contexts/part_weights.hpp"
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

// Attributes, the table that they score, and what they are multiplied by.
struct Input {
  const Observations& observations;
  std::size_t table;
  float value;
};

PartWeights kept_parts(const LabelContexts& contexts, std::span<const ChainWeights* const> tables,
                       std::span<const Input> inputs) {
  if (tables.empty()) return {};
  std::vector<std::size_t> attributes;
  for (const Input& input : inputs) attributes.push_back(input.observations.states.count);
  return to_parts(contexts, tables, attributes);
}

// Which attributes occur `least` times or more.
std::vector<bool> frequent(const Attributes& attributes, double least) {
  Buffer<std::uint32_t> uses(attributes.count, 0);
  for (const std::uint32_t id : attributes.ids) ++uses[id];
  std::vector<bool> is_frequent(attributes.count);
  for (std::size_t id = 0; id < uses.size(); ++id) is_frequent[id] = uses[id] >= least;
  return is_frequent;
}

// A weight exists for each column that the labels select, with each attribute of its row. Given
// `wanted`, only those count. Otherwise all do, but the last column stands for "none".
AttributeFeatures features_of(const Traced& data, std::size_t table, const Attributes& attributes,
                              const std::vector<bool>* wanted,
                              const AttributeFeatureOptions& options) {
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
    if (data.is_sure(s, t) && (wanted != nullptr || entry + 1 != columns)) {
      attributes.for_each(t * rows + entry / stride, [&](std::uint32_t id, float value) {
        if (wanted != nullptr && !(*wanted)[id]) return;
        kept.ids.push_back(id);
        if (!attributes.values.empty()) kept.values.push_back(value);
      });
    }
    kept.starts.push_back(kept.ids.size());
  }
  return {selected, answers, options};
}

// A map with no rows, whose shared weights are the triples.
FeatureMap map_of_triples(const Traced& data, const ContextFeatureOptions& options,
                          std::span<const double> kept) {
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
    const bool is_kept = !kept.empty() && kept[k] != 0;
    if (!is_seen && !is_kept && options.unseen_weights == UnseenWeights::none) continue;
    map.is_weight[k / 16] |= static_cast<std::uint16_t>(1U << k % 16);
    const auto count = static_cast<float>(counts[k]);
    map.curvature_hints[k] = curvature_hint(count, count);
  }
  return map;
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

  std::vector<Input> inputs = {{observations, 0, 1}};
  for (std::size_t k = 1; k < tables.size(); ++k) {
    const bool has_segments = tables[k].kind == ContextTable::segments;
    inputs.push_back(has_segments ? Input{segments, k, 1}
                                  : Input{observations, k, options.context_value});
  }
  if (has_edges) inputs.push_back({edges, 1, 1});
  const PartWeights kept = kept_parts(*contexts_, options.kept, inputs);
  const std::vector<bool> is_frequent = frequent(observations.states, options.least_uses);

  std::vector<FeatureMap> maps;
  std::vector<float> values;
  for (const auto& [input, table, value] : inputs) {
    const ChainWeights* const own = kept.parts.empty() ? nullptr : &kept.parts[maps.size()];
    // Local features have no matrix of transitions, and these none for the label before either.
    const Path before(table == 0 ? 0 : input.starts.back(), 0);
    AttributeFeatures features =
        table == 0 ? AttributeFeatures(input, labelling,
                                       {options.unseen_weights, options.transitions, false,
                                        options.min_count, own})
                   : features_of(data, table, input.states,
                                 &input == &observations ? &is_frequent : nullptr,
                                 {UnseenWeights::none, false, true, options.min_count, own});
    if (own != nullptr) {
      for (const double weight : features.pack(*own)) kept_.push_back(weight / value);
    }
    maps.push_back(features.compile(input, pool, before));
    values.push_back(value);
    size_ += features.size();
    parts_.push_back({std::move(features), maps.back().num_weights, value});
  }
  maps.push_back(map_of_triples(data, options, kept.triples));
  if (!kept.parts.empty()) {
    kept_.insert(kept_.end(), kept.triples.begin(), kept.triples.end());
    kept_.resize(kept_.size() + maps.back().num_weights - kept.triples.size(), 0);
  }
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
  return to_tables(*contexts_, {std::move(tables), {weights.begin(), weights.end()}});
}

}  // namespace sepset
