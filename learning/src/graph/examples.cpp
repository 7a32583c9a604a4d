#include "sepset/learning/graph/examples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

// Throws the causes, without the name of the graph.
class Checker {
 public:
  Checker(const GraphSchema& schema, const GraphExamples& examples, std::size_t graph)
      : schema_(schema), examples_(examples), kinds_(examples.kinds(graph)) {}

  void check_variables() const {
    for (std::size_t v = 0; v < kinds_.size(); ++v) {
      if (kinds_[v] < schema_.num_states.size()) continue;
      throw Error(fmt::format("variable {} is of kind {}, but there are {} kinds.", v, kinds_[v],
                              schema_.num_states.size()));
    }
  }

  void check_factor(std::size_t index, const GraphExamples::Factor& factor) const {
    if (factor.group >= schema_.groups.size()) {
      throw Error(fmt::format("factor {} is of group {}, but there are {} groups.", index,
                              factor.group, schema_.groups.size()));
    }
    const FactorGroup& group = schema_.groups[factor.group];
    const auto fault = [&](std::string_view cause) {
      return Error(fmt::format("factor {} of group {} {}.", index, in_quotes(group.name), cause));
    };
    if (factor.scope.size() != group.kinds.size()) {
      throw fault(fmt::format("has {} variables, but the group's factors have {}",
                              factor.scope.size(), group.kinds.size()));
    }
    for (std::size_t k = 0; k < factor.scope.size(); ++k) {
      const Variable v = factor.scope[k];
      if (v >= kinds_.size()) {
        throw fault(fmt::format("names variable {}, but the graph has {}", v, kinds_.size()));
      }
      if (std::ranges::count(factor.scope.first(k), v) > 0) {
        throw fault(fmt::format("names variable {} twice", v));
      }
      if (kinds_[v] == group.kinds[k]) continue;
      throw fault(fmt::format("has variable {}, of kind {}, where the group has kind {}", v,
                              kinds_[v], group.kinds[k]));
    }
    const std::size_t vectors = examples_.features().starts.size() - 1;
    const auto vector = static_cast<std::size_t>(factor.features);
    if (factor.features != GraphExamples::Features::none && vector >= vectors) {
      throw fault(fmt::format("names feature vector {}, but there are {}", vector, vectors));
    }
    examples_.for_each_feature(factor.features, [&](std::uint32_t id, float value) {
      if (id >= group.num_features) {
        throw fault(fmt::format("has feature {}, but the group has {}", id, group.num_features));
      }
      if (!std::isfinite(value))
        throw fault(fmt::format("gives feature {} the value {}", id, value));
    });
  }

  void check_labels(std::span<const State> labels, double importance) const {
    if (labels.size() != kinds_.size()) {
      throw Error(
          fmt::format("there are {} labels for {} variables.", labels.size(), kinds_.size()));
    }
    for (std::size_t v = 0; v < labels.size(); ++v) {
      const std::size_t states = schema_.num_states[kinds_[v]];
      if (labels[v] < states || labels[v] == hidden_state) continue;
      throw Error(
          fmt::format("variable {} has label {}, but only {} states.", v, labels[v], states));
    }
    if (importance >= 0 && std::isfinite(importance)) return;
    throw Error(
        fmt::format("the importance is {}, but must be finite and not negative.", importance));
  }

 private:
  const GraphSchema& schema_;
  const GraphExamples& examples_;
  std::span<const KindId> kinds_;
};

}  // namespace

GraphExamples::GraphExamples(Attributes features) : features_(std::move(features)) {
  const auto& [count, starts, ids, values] = features_;
  if (starts.empty() || starts.back() != ids.size() || !std::ranges::is_sorted(starts) ||
      (!values.empty() && values.size() != ids.size())) {
    throw Error("the starts, ids and values of the features do not fit together.");
  }
}

GraphExamples::Start& GraphExamples::latest_end() {
  if (names_.empty()) throw Error("there is no graph to add to. Call add_graph() first.");
  return starts_.back();
}

std::size_t GraphExamples::add_graph(std::string name) {
  names_.push_back(std::move(name));
  starts_.push_back(starts_.back());
  return names_.size() - 1;
}

Variable GraphExamples::add_variables(KindId kind, std::size_t count) {
  Start& end = latest_end();
  const std::size_t first = num_variables(num_graphs() - 1);
  if (count > std::numeric_limits<Variable>::max() - first) {
    throw Error(fmt::format("{}: the limit is 4e9 variables.", name(num_graphs() - 1)));
  }
  kinds_.insert(kinds_.end(), count, kind);
  end.variable = kinds_.size();
  return static_cast<Variable>(first);
}

// Values are kept only once there is one that is not 1.
void GraphExamples::append_feature(FeatureValue feature) {
  if (feature.value != 1 || !features_.values.empty()) {
    features_.values.resize(features_.ids.size(), 1);
    features_.values.push_back(feature.value);
  }
  features_.ids.push_back(feature.id);
  features_.count = std::max(features_.count, std::size_t{feature.id} + 1);
}

GraphExamples::Features GraphExamples::close_features() {
  const auto features = static_cast<Features>(features_.starts.size() - 1);
  if (features == Features::none) throw Error("the limit is 4e9 vectors of features.");
  features_.starts.push_back(features_.ids.size());
  return features;
}

GraphExamples::Features GraphExamples::add_features(ListView<FeatureValue> features) {
  for (const FeatureValue feature : features) append_feature(feature);
  return close_features();
}

GraphExamples::Features GraphExamples::add_dense_features(ListView<float> values) {
  for (std::uint32_t id = 0; id < values.size(); ++id) {
    if (values[id] != 0) append_feature({id, values[id]});
  }
  return close_features();
}

void GraphExamples::add_factor(GroupId group, ListView<Variable> scope, Features features) {
  ++latest_end().factor;
  scopes_.insert(scopes_.end(), scope.begin(), scope.end());
  factors_.push_back({scopes_.size(), group, features});
}

void GraphExamples::add_labels(ListView<State> states, double importance) {
  ++latest_end().labelling;
  labels_.insert(labels_.end(), states.begin(), states.end());
  labellings_.push_back({labels_.size(), importance});
}

std::string GraphExamples::name(std::size_t graph) const {
  return names_[graph].empty() ? fmt::format("example {}", graph) : names_[graph];
}

void GraphExamples::check(const GraphSchema& schema, std::size_t graph) const {
  if (graph >= num_graphs()) {
    throw Error(fmt::format("there is no example {}, as there are {}.", graph, num_graphs()));
  }
  const Checker checker(schema, *this, graph);
  try {
    checker.check_variables();
    for (std::size_t f = 0; f < num_factors(graph); ++f) checker.check_factor(f, factor(graph, f));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name(graph), error.what()));
  }
}

void GraphExamples::check_labels(const GraphSchema& schema, std::size_t graph) const {
  const Checker checker(schema, *this, graph);
  const std::size_t count = num_labellings(graph);
  if (count == 0) throw Error(name(graph) + ": there are no labels to learn from.");
  for (std::size_t k = 0; k < count; ++k) {
    try {
      checker.check_labels(labels(graph, k), importance(graph, k));
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", name(graph, k), error.what()));
    }
  }
}

void GraphExamples::check_states(const GraphSchema& schema, std::size_t graph,
                                 std::span<const State> states) const {
  try {
    Checker(schema, *this, graph).check_labels(states, 1);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name(graph), error.what()));
  }
}

std::string GraphExamples::name(std::size_t graph, std::size_t labelling) const {
  if (num_labellings(graph) == 1) return name(graph);
  return fmt::format("{}, labelling {}", name(graph), labelling);
}

}  // namespace sepset
