#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "general/commands.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/models/general/graph_model.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string_view>;
using Weight = GraphWeights::Weight;

// A program may have given the model names that are not UTF-8.
std::string line_of(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string spaced(const Names& names) {
  return printable(fmt::format("{}", fmt::join(names, " ")));
}

Names all_of(const StringTable& table) {
  Names names;
  for (std::size_t id = 0; id < table.size(); ++id) names.push_back(table[id]);
  return names;
}

class Inspector {
 public:
  Inspector(const GraphModel& model, const Inspect& inspect) : model_(model), inspect_(inspect) {
    const auto has_label = [&](const StringTable& labels) {
      return !inspect.label || labels.find(*inspect.label) != StringTable::missing;
    };
    if (std::ranges::none_of(model.names.labels, has_label))
      throw Error(fmt::format("the model has no label {}.", in_quotes(inspect.label.value_or(""))));
  }

  void print_weights(bool json) const {
    constexpr std::size_t batch_bytes = 1 << 16;
    std::string out = json ? "" : "group\tkinds\tfeature\tlabels\tweight\n";
    model_.weights.for_each([&](const Weight& weight) {
      if (!is_wanted(weight)) return;
      if (json) {
        Json object = {{"group", groups_[weight.group].name}, {"kinds", kinds(weight.group)}};
        object.update(as_json(weight));
        out += line_of(object);
      } else {
        out += fmt::format("{}\t{}\t{}\t{}\t{}\n", printable(groups_[weight.group].name),
                           spaced(kinds(weight.group)), printable(feature(weight)),
                           spaced(labels(weight)), weight.value);
      }
      if (out.size() > batch_bytes) print(std::exchange(out, {}));
    });
    print(out);
  }

  [[nodiscard]] std::string text() const {
    const GraphModel::Training& training = model_.training;
    std::string out = fmt::format(
        "CRF on graphs with {} weights, {} not zero.\n"
        "Trained on {} graphs and {} nodes, with loss {}, l1 {} and l2 {}, to objective {:.9g}.\n",
        training.weights, model_.weights.num_active(), training.graphs, training.nodes,
        name_of(model_.loss), training.l1, training.l2, training.objective);
    for (std::size_t kind = 0; const StringTable& labels : model_.names.labels) {
      out += fmt::format("Kind {} has {} labels: {}\n", printable(model_.names.kinds[kind++]),
                         labels.size(), spaced(all_of(labels)));
    }
    for (GroupId group = 0; const std::vector<Weight>& weights : strongest()) {
      out += fmt::format("\nGroup {} on {}: {} features, tying {}\n",
                         printable(groups_[group].name), spaced(kinds(group)),
                         groups_[group].num_features, name_of(groups_[group].tying));
      Table table("rl");
      for (const Weight& weight : weights) {
        table.add({fmt::format("{:+.4f}", weight.value),
                   fmt::format("{}", fmt::join(labels(weight), " ")),
                   std::string(feature(weight))});
      }
      out += table.text();
      ++group;
    }
    return out;
  }

  [[nodiscard]] std::string json() const {
    const GraphModel::Training& training = model_.training;
    Json object = {{"model", "crf"},
                   {"loss", name_of(model_.loss)},
                   {"weights", training.weights},
                   {"active_weights", model_.weights.num_active()},
                   {"graphs", training.graphs},
                   {"nodes", training.nodes},
                   {"l1", training.l1},
                   {"l2", training.l2},
                   {"objective", training.objective}};
    for (std::size_t kind = 0; const StringTable& labels : model_.names.labels)
      object["kinds"][std::string(model_.names.kinds[kind++])] = all_of(labels);
    for (GroupId group = 0; const std::vector<Weight>& weights : strongest()) {
      Json items = Json::array();
      for (const Weight& weight : weights) items.push_back(as_json(weight));
      object["groups"].push_back({{"group", groups_[group].name},
                                  {"kinds", kinds(group)},
                                  {"tying", name_of(groups_[group].tying)},
                                  {"features", groups_[group].num_features},
                                  {"strongest", items}});
      ++group;
    }
    return line_of(object);
  }

 private:
  [[nodiscard]] Names kinds(GroupId group) const {
    Names names;
    for (const KindId kind : groups_[group].kinds) names.push_back(model_.names.kinds[kind]);
    return names;
  }

  [[nodiscard]] Names labels(const Weight& weight) const {
    Names names;
    for (const KindId kind : groups_[weight.group].kinds)
      names.push_back(model_.names.labels[kind][weight.states[names.size()]]);
    return names;
  }

  [[nodiscard]] std::string_view feature(const Weight& weight) const {
    if (weight.feature == GraphWeights::bias) return {};
    return model_.names.features[weight.group][weight.feature];
  }

  [[nodiscard]] bool is_wanted(const Weight& weight) const {
    return !inspect_.label || std::ranges::count(labels(weight), *inspect_.label) > 0;
  }

  [[nodiscard]] Json as_json(const Weight& weight) const {
    Json object;
    if (weight.feature != GraphWeights::bias) object["feature"] = feature(weight);
    object["labels"] = labels(weight);
    object["weight"] = weight.value;
    return object;
  }

  // For each group, by falling size.
  [[nodiscard]] std::vector<std::vector<Weight>> strongest() const {
    const std::size_t most = inspect_.top.value_or(20);
    const auto is_stronger = [](const Weight& a, const Weight& b) {
      return std::abs(a.value) > std::abs(b.value);
    };
    std::vector<std::vector<Weight>> heaps(groups_.size());
    model_.weights.for_each([&](const Weight& weight) {
      std::vector<Weight>& heap = heaps[weight.group];
      if ((heap.size() == most && !is_stronger(weight, heap.front())) || !is_wanted(weight)) return;
      heap.push_back(weight);
      std::ranges::push_heap(heap, is_stronger);
      if (heap.size() <= most) return;
      std::ranges::pop_heap(heap, is_stronger);
      heap.pop_back();
    });
    for (std::vector<Weight>& heap : heaps) std::ranges::sort_heap(heap, is_stronger);
    return heaps;
  }

  const GraphModel& model_;
  const Inspect& inspect_;
  const std::vector<FactorGroup>& groups_ = model_.weights.schema().groups;
};

}  // namespace

void run_on_graphs(const Inspect& inspect, const Common& common) {
  refuse_other_options(common, "graphs", {"--top", "--label", "--weights"});
  const GraphModel model = GraphModel::load(inspect.model);
  const Inspector inspector(model, inspect);
  if (inspect.all_weights) return inspector.print_weights(common.json);
  print(common.json ? inspector.json() : inspector.text());
}

}  // namespace sepset::cli
