#include "structures/graphs/graph_design.hpp"

#include <algorithm>
#include <numeric>

namespace sepset {
namespace {

auto& set_of(auto& weights, std::size_t set) {
  return set == 0 ? weights.chain : weights.groups[set - 1].weights;
}

void forbid(const AllowedTransitions& topology, GraphSchema& schema, GroupId transitions) {
  constexpr Label boundary = AllowedTransitions::boundary;
  const auto labels = static_cast<Label>(schema.num_states[0]);
  FactorGroup first{.name = "first labels", .kinds = {0}, .has_bias = false};
  FactorGroup last{.name = "last labels", .kinds = {0}, .has_bias = false};
  for (Label i = 0; i < labels; ++i) {
    if (!topology.allows(boundary, i)) first.forbidden_entries.push_back(i);
    if (!topology.allows(i, boundary)) last.forbidden_entries.push_back(i);
    for (Label j = 0; j < labels; ++j) {
      if (!topology.allows(i, j))
        schema.groups[transitions].forbidden_entries.push_back(i * labels + j);
    }
  }
  schema.add_group(std::move(first));
  schema.add_group(std::move(last));
}

}  // namespace

GraphDesign::GraphDesign(const StringTable& labels, const StringTable& second_labels,
                         const Featurizer& featurizer, const AllowedTransitions& topology)
    : layers_{&labels}, featurizer_(&featurizer), topology_(&topology) {
  blank_.chain = {labels.size(), featurizer.states.size(), featurizer.edges.size()};
  tables_.push_back({.set = 0, .from = 0, .to = 0, .is_transitions = true});
  if (second_labels.empty()) return;
  layers_.push_back(&second_labels);
  add_group("features of the second labels", 1, std::nullopt);
  tables_.push_back({.set = 1, .from = 1, .to = 1, .is_transitions = true});
}

void GraphDesign::add_group(std::string name, std::size_t layer,
                            std::optional<StringTable> attributes) {
  WeightGroup& group = blank_.groups.emplace_back();
  group.name = std::move(name);
  group.labels = *layers_[layer];
  group.weights = blank_.chain;
  group.weights.num_labels = group.labels.size();
  if (attributes) group.weights = {group.labels.size(), attributes->size()};
  group.attributes = std::move(attributes);
}

void GraphDesign::add_transitions(std::string name, Wording wording) {
  const bool has_edges = featurizer_->edges.size() > 0;
  add_group(std::move(name), 0, has_edges ? std::nullopt : std::optional(StringTable()));
  tables_.push_back({.set = blank_.groups.size(),
                     .from = 0,
                     .to = 0,
                     .is_transitions = true,
                     .wording = wording});
}

void GraphDesign::add_pairs(std::string name, Wording wording) {
  add_group(std::move(name), 0, StringTable());
  tables_.push_back({.set = blank_.groups.size(), .from = 0, .to = 0, .wording = wording});
}

void GraphDesign::add_pairs_across_layers(std::string name, Wording wording) {
  add_group(std::move(name), 0, *layers_.at(1));
  tables_.push_back({.set = blank_.groups.size(), .from = 1, .to = 0, .wording = wording});
}

void GraphDesign::add_single_labels(std::string name, std::string_view attribute) {
  StringTable attributes;
  attributes.intern(attribute);
  add_group(std::move(name), 0, std::move(attributes));
  tables_.push_back({.set = blank_.groups.size(), .to = 0, .wording = {attribute}});
}

bool GraphDesign::fits(const SequenceModel& model) const {
  const auto has_rows_of = [&](const Table& table) {
    const ChainWeights& weights = weights_of(model, table.set);
    const ChainWeights& blank = set_of(blank_, table.set);
    return weights.num_labels == blank.num_labels &&
           table.num_rows(weights) == table.num_rows(blank) &&
           weights.num_edge_attributes == blank.num_edge_attributes &&
           (table.set >= num_layers() ||
            weights.num_state_attributes == blank.num_state_attributes);
  };
  return model.groups().size() == blank_.groups.size() && std::ranges::all_of(tables_, has_rows_of);
}

GraphSchema GraphDesign::schema() const {
  GraphSchema schema;
  for (const StringTable* labels : layers_) {
    const KindId kind = schema.add_kind(labels->size());
    schema.add_group({.name = kind == 0 ? "labels" : "second labels",
                      .kinds = {kind},
                      .num_features = featurizer_->states.size(),
                      .has_bias = false});
  }
  for (const Table& table : tables_) {
    FactorGroup group{.name = table.set == 0 ? "transitions" : blank_.groups[table.set - 1].name};
    if (table.from) group.kinds.push_back(static_cast<KindId>(*table.from));
    group.kinds.push_back(static_cast<KindId>(table.to));
    group.num_features = table.is_transitions ? featurizer_->edges.size() : 0;
    group.has_bias = !table.is_transitions || featurizer_->feature_template.has_transitions();
    schema.add_group(std::move(group));
  }
  if (has_topology()) forbid(*topology_, schema, static_cast<GroupId>(num_layers()));
  return schema;
}

void GraphDesign::for_each_row(const LearntWeights& weights, auto visit) const {
  using Row = std::optional<std::size_t>;
  for (std::size_t layer = 0; layer < num_layers(); ++layer) {
    visit(layer, Row());  // The bias, which state features do not have.
    const ChainWeights& set = set_of(weights, layer);
    for (std::size_t a = 0; a < set.num_state_attributes; ++a) visit(layer, Row(set.state_row(a)));
  }
  for (const Table& table : tables_) {
    const ChainWeights& set = set_of(weights, table.set);
    const std::size_t rows = table.num_rows(set_of(blank_, table.set));
    for (Label from = 0; from < rows; ++from)
      visit(table.set, from < table.num_rows(set) ? Row(table.row(set, from)) : Row());
    for (std::size_t a = 0; table.is_transitions && a < featurizer_->edges.size(); ++a) {
      for (Label from = 0; from < rows; ++from) {
        const bool is_there = a < set.num_edge_attributes && from < set.num_labels;
        visit(table.set, is_there ? Row(set.edge_row(a, from)) : Row());
      }
    }
  }
  for (int end = 0; end < 2 && has_topology(); ++end) visit(0, Row());
}

// Once to find the sizes of the rows, and once to fill them.
LearntWeights GraphDesign::unpack(const GraphWeights& weights) const {
  LearntWeights sets = blank_;
  const auto for_each_set = [&](auto visit) {
    for (std::size_t k = 0; k <= sets.groups.size(); ++k) visit(set_of(sets, k));
  };
  const auto for_each_pair_of_rows = [&](auto visit) {
    const std::uint32_t* source = weights.starts().data();
    for_each_row(blank_, [&](std::size_t set, std::optional<std::size_t> row) {
      if (row) visit(source[0], source[1] - source[0], set_of(sets, set), *row);
      ++source;
    });
  };
  for_each_set([](ChainWeights& set) { set.starts.assign(set.num_rows() + 1, 0); });
  for_each_pair_of_rows([](auto /*first*/, std::uint32_t size, ChainWeights& set, std::size_t row) {
    set.starts[row + 1] = size;
  });
  for_each_set([](ChainWeights& set) {
    std::inclusive_scan(set.starts.begin(), set.starts.end(), set.starts.begin());
    set.labels.resize(set.starts.back());
    set.values.resize(set.starts.back());
  });
  for_each_pair_of_rows([&](std::size_t first, auto size, ChainWeights& set, std::size_t row) {
    std::copy_n(weights.columns().data() + first, size, set.labels.data() + set.starts[row]);
    std::copy_n(weights.values().data() + first, size, set.values.data() + set.starts[row]);
  });
  return sets;
}

GraphWeights GraphDesign::pack(const LearntWeights& weights) const {
  Buffer<std::uint32_t> starts = {0};
  Buffer<std::uint16_t> columns;
  Buffer<float> values;
  for_each_row(weights, [&](std::size_t index, std::optional<std::size_t> row) {
    if (row) {
      const ChainWeights& set = set_of(weights, index);
      const auto append = [&](const auto& all, auto& some) {
        some.insert(some.end(), all.data() + set.starts[*row], all.data() + set.starts[*row + 1]);
      };
      append(set.labels, columns);
      append(set.values, values);
    }
    starts.push_back(static_cast<std::uint32_t>(values.size()));
  });
  return {schema(), std::move(starts), std::move(columns), std::move(values)};
}

}  // namespace sepset
