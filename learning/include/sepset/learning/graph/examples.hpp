#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "sepset/graph/support/list_view.hpp"
#include "sepset/learning/attributes.hpp"
#include "sepset/learning/graph/schema.hpp"

namespace sepset {

// The label of a variable that was not observed.
inline constexpr State hidden_state = std::numeric_limits<State>::max();

struct FeatureValue {
  std::uint32_t id;
  float value = 1;
};

// Graphs with their features and labels, in flat arrays. Variables, factors and labels are added to
// the latest graph, and each graph numbers its variables from 0.
//
// A graph may have many labellings, as the samples of a Markov random field do. What does not
// depend on the labels is then done once for them all.
class GraphExamples {
 public:
  // Names a vector of features, which any factors of any graphs can share.
  enum class Features : std::uint32_t { none = std::numeric_limits<std::uint32_t>::max() };

  // A view, valid until something is added.
  struct Factor {
    GroupId group;
    std::span<const Variable> scope;
    Features features;
  };

  GraphExamples() = default;
  // Takes over vectors in bulk: that of position k is Features{k}.
  explicit GraphExamples(Attributes features);

  // The name, such as "file:line", is for messages.
  std::size_t add_graph(std::string name = {});
  // Returns the first of them.
  Variable add_variables(KindId kind, std::size_t count);
  Variable add_variable(KindId kind) { return add_variables(kind, 1); }

  Features add_features(ListView<FeatureValue> features);
  Features add_dense_features(ListView<float> values);  // Their ids are 0, 1, 2...

  void add_factor(GroupId group, ListView<Variable> scope, Features features = Features::none);
  void add_factor(GroupId group, ListView<Variable> scope, ListView<FeatureValue> features) {
    add_factor(group, scope, add_features(features));
  }

  // A state, or hidden_state, for each variable. The loss counts them `importance` times.
  void add_labels(ListView<State> states, double importance = 1);

  [[nodiscard]] std::size_t num_graphs() const { return names_.size(); }
  // The given name, or else "example 7".
  [[nodiscard]] std::string name(std::size_t graph) const;
  // The same, with the number of the labelling if there are several.
  [[nodiscard]] std::string name(std::size_t graph, std::size_t labelling) const;
  [[nodiscard]] std::span<const KindId> kinds(std::size_t graph) const {
    return {kinds_.data() + starts_[graph].variable, kinds_.data() + starts_[graph + 1].variable};
  }
  [[nodiscard]] std::size_t num_variables(std::size_t graph) const { return kinds(graph).size(); }
  [[nodiscard]] std::size_t num_factors(std::size_t graph) const {
    return starts_[graph + 1].factor - starts_[graph].factor;
  }
  [[nodiscard]] Factor factor(std::size_t graph, std::size_t index) const {
    const FactorRecord* const before = &factors_[starts_[graph].factor + index];
    return {before[1].group,
            {scopes_.data() + before->scope_end, scopes_.data() + before[1].scope_end},
            before[1].features};
  }
  // Calls visit(id, value) for each.
  void for_each_feature(Features features, auto visit) const {
    if (features != Features::none) features_.for_each(static_cast<std::size_t>(features), visit);
  }
  [[nodiscard]] const Attributes& features() const { return features_; }

  [[nodiscard]] std::size_t num_labellings(std::size_t graph) const {
    return starts_[graph + 1].labelling - starts_[graph].labelling;
  }
  [[nodiscard]] std::span<const State> labels(std::size_t graph, std::size_t index = 0) const {
    const LabellingRecord* const before = &labellings_[starts_[graph].labelling + index];
    return {labels_.data() + before->end, labels_.data() + before[1].end};
  }
  [[nodiscard]] double importance(std::size_t graph, std::size_t index = 0) const {
    return labellings_[starts_[graph].labelling + index + 1].importance;
  }

  // Throws, naming the graph, unless its variables and factors fit the schema and each other.
  // Training and prediction call it.
  void check(const GraphSchema& schema, std::size_t graph) const;
  // Likewise for the labels of a graph that has passed that.
  void check_labels(const GraphSchema& schema, std::size_t graph) const;
  // And for any other states of its variables.
  void check_states(const GraphSchema& schema, std::size_t graph,
                    std::span<const State> states) const;

 private:
  struct Start {
    std::size_t variable = 0;
    std::size_t factor = 0;
    std::size_t labelling = 0;
  };
  struct FactorRecord {
    std::size_t scope_end;
    GroupId group;
    Features features;
  };
  struct LabellingRecord {
    std::size_t end;
    double importance;
  };

  Start& latest_end();
  void append_feature(FeatureValue feature);
  Features close_features();

  std::vector<std::string> names_;
  std::vector<Start> starts_ = {{}};
  Buffer<KindId> kinds_;
  // In these two the first record only marks where the others begin.
  Buffer<FactorRecord> factors_ = {FactorRecord{0, 0, Features::none}};
  Buffer<LabellingRecord> labellings_ = {LabellingRecord{}};
  Buffer<Variable> scopes_;
  Buffer<State> labels_;
  Attributes features_;
};

}  // namespace sepset
