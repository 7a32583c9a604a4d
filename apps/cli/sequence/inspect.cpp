#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/models/sequence/inspection.hpp"
#include "sepset/models/sequence/topology.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

using Json = nlohmann::ordered_json;

// A program may have given the model names that are not UTF-8.
std::string line_of(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string signed_number(double value) { return fmt::format("{:+.4f}", value); }

Json as_json(const Weight& weight) {
  Json object;
  if (!weight.group.empty()) object["group"] = weight.group;
  if (weight.attribute) object["attribute"] = *weight.attribute;
  if (weight.previous) object["previous"] = *weight.previous;
  object["label"] = weight.label;
  object["weight"] = weight.value;
  return object;
}

void print_all_weights(const SequenceModel& model, bool json) {
  constexpr std::size_t batch_bytes = 1 << 16;
  const bool has_groups = !model.groups().empty();
  std::string out;
  if (!json)
    out = fmt::format("attribute\tprevious\tlabel\tweight{}\n", has_groups ? "\tgroup" : "");
  for_each_weight(model, [&](const Weight& weight) {
    out += json ? line_of(as_json(weight))
                : fmt::format("{}\t{}\t{}\t{}{}{}\n", printable(weight.attribute.value_or("")),
                              printable(weight.previous.value_or("")), printable(weight.label),
                              static_cast<float>(weight.value), has_groups ? "\t" : "",
                              printable(weight.group));
    if (out.size() > batch_bytes) print(std::exchange(out, {}));
  });
  print(out);
}

std::string weight_table(std::string_view heading, const std::vector<Weight>& weights,
                         bool are_counts) {
  if (weights.empty()) return {};
  Table table("rl");
  for (const auto& [attribute, previous, label, value, group] : weights) {
    table.add({are_counts ? fmt::format("{:.7g}", value) : signed_number(value),
               previous ? fmt::format("{} -> {}", *previous, label) : std::string(label),
               attribute.value_or("")});
  }
  return fmt::format("\n{} {}\n{}", are_counts ? "Commonest" : "Strongest", heading, table.text());
}

// What it is, and how it was trained.
std::string summary_of(const SequenceModel& model) {
  const TrainingRecord& training = model.training();
  const bool counted = is_generative(model.kind());
  return fmt::format(
      "{} with {} {}, {} not zero{}.\n"
      "Trained on {} sequences and {} tokens ({} format), with {}, to objective {:.9g}.\n",
      model.title(), training.weights, counted ? "counts" : "weights", model.num_active(),
      model.allowed().allows_all() ? "" : ", and a topology", training.sequences, training.tokens,
      name_of(model.layout().format),
      counted ? fmt::format("smoothing {}", model.label_counts().smoothing)
              : fmt::format("l1 {} and l2 {}", training.l1, training.l2),
      training.objective);
}

std::vector<std::string_view> names_in(const StringTable& labels) {
  std::vector<std::string_view> names(labels.size());
  for (std::size_t j = 0; j < names.size(); ++j) names[j] = labels[j];
  return names;
}

// Empty if there are none.
std::string listing(std::string_view noun, const std::vector<std::string_view>& names) {
  if (names.empty()) return {};
  return fmt::format("{} {}: {}\n", names.size(), noun,
                     printable(fmt::format("{}", fmt::join(names, " "))));
}

void print_overview(const SequenceModel& model, const Inspect& inspect, bool json) {
  const auto strongest = strongest_weights(model, inspect.top.value_or(20), inspect.label);
  const TrainingRecord& training = model.training();
  const bool counted = is_generative(model.kind());
  const std::vector<std::string_view> labels = names_in(model.labels());
  const std::vector<std::string_view> second_labels = names_in(model.second_labels());
  if (!json) {
    std::string groups;
    for (std::size_t g = 0; g < model.groups().size(); ++g)
      groups += weight_table(printable(model.groups()[g].name), strongest.groups[g], counted);
    return print(
        fmt::format("{}Span scheme: {}.\n{}{}{}{}{}{}", summary_of(model), name_of(model.scheme()),
                    listing("labels", labels), listing("second labels", second_labels),
                    weight_table("transitions", strongest.transitions, counted),
                    weight_table("state features", strongest.states, counted),
                    weight_table("transition features", strongest.edges, counted), groups));
  }
  const auto list = [](const std::vector<Weight>& weights) {
    Json items = Json::array();
    for (const Weight& weight : weights) items.push_back(as_json(weight));
    return items;
  };
  Json groups = Json::object();
  for (std::size_t g = 0; g < model.groups().size(); ++g)
    groups[model.groups()[g].name] = list(strongest.groups[g]);
  print(line_of({{"model", name_of(model.kind())},
                 {"structure", name_of(model.structure().kind)},
                 {"labels", labels},
                 {"second_labels", second_labels},
                 {"scheme", name_of(model.scheme())},
                 {"format", name_of(model.layout().format)},
                 {"weights", training.weights},
                 {"active_weights", model.num_active()},
                 {"sequences", training.sequences},
                 {"tokens", training.tokens},
                 {"l1", training.l1},
                 {"l2", training.l2},
                 {"smoothing", model.label_counts().smoothing},
                 {"objective", training.objective},
                 {"template", model.featurizer().feature_template.text()},
                 {"transitions", list(strongest.transitions)},
                 {"state_features", list(strongest.states)},
                 {"transition_features", list(strongest.edges)},
                 {"groups", groups}}));
}

std::string as_text(std::size_t token, std::string_view word, const Explanation& why) {
  Table table("rrl");
  table.add({std::string(why.label), std::string(why.rival), "feature"});
  for (const auto& reason : why.reasons) {
    table.add({signed_number(reason.for_label), signed_number(reason.for_rival), reason.feature});
  }
  return fmt::format("Token {} {}: {} ({:.4f}), not {} ({:.4f})\n{}\n", token, in_quotes(word),
                     printable(why.label), why.probability, printable(why.rival),
                     why.rival_probability, table.text());
}

Json as_json(std::size_t token, std::string_view word, const Explanation& why) {
  Json reasons = Json::array();
  for (const auto& [feature, for_label, for_rival] : why.reasons) {
    reasons.push_back({{"feature", feature}, {"for_label", for_label}, {"for_rival", for_rival}});
  }
  return {{"token", token},     {"word", word},
          {"label", why.label}, {"probability", why.probability},
          {"rival", why.rival}, {"rival_probability", why.rival_probability},
          {"reasons", reasons}};
}

void print_explanations(const SequenceModel& model, const Inspect& inspect, const Common& common) {
  const Corpus corpus =
      with_tokens(read_corpus(inspect.explain, common.read, model.needs(false)), inspect.explain);
  auto explanations = explain(model, corpus, inspect.sequence - 1, inspect.tag);
  if (inspect.token > explanations.size()) {
    throw Error(fmt::format("there is no token {}: the sequence has {}.", inspect.token,
                            explanations.size()));
  }
  const auto words = std::ranges::find_if_not(corpus.columns, &Column::empty);
  std::string text;
  Json tokens;
  for (std::size_t t = 0; t < explanations.size(); ++t) {
    if (inspect.token != 0 && inspect.token != t + 1) continue;
    auto& reasons = explanations[t].reasons;
    reasons.resize(
        std::min(reasons.size(), inspect.top.value_or(inspect.token == 0 ? 5 : reasons.size())));
    const std::string_view word =
        words == corpus.columns.end() ? "" : (*words)[corpus.starts[inspect.sequence - 1] + t];
    text += as_text(t + 1, word, explanations[t]);
    tokens.push_back(as_json(t + 1, word, explanations[t]));
  }
  print(common.json ? line_of({{"tokens", tokens}}) : text);
}

}  // namespace

void run_on_sequences(const Inspect& inspect, const Common& common) {
  const SequenceModel model = SequenceModel::load(inspect.model);
  if (inspect.show_template) {
    const std::string& text = model.featurizer().feature_template.text();
    return print(common.json ? line_of({{"template", text}}) : text);
  }
  if (inspect.show_topology) {
    const std::string rules = to_text(model.allowed(), model.labels());
    return print(common.json ? line_of({{"topology", rules}}) : rules);
  }
  if (inspect.all_weights) return print_all_weights(model, common.json);
  if (!inspect.explain.empty()) return print_explanations(model, inspect, common);
  print_overview(model, inspect, common.json);
}

}  // namespace sepset::cli
