#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "sepset/graph/support/strings.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

using Json = nlohmann::ordered_json;
using std::to_string;

// The wrong columns would give a score of 0 and no hint of the reason.
void check_comparable(const Column& gold, const Column& predicted, const std::string& path) {
  constexpr std::size_t beyond_chance = 10;
  if (gold.ids.size() < beyond_chance) return;
  std::vector<bool> is_gold(predicted.values.size());
  for (std::size_t id = 0; id < is_gold.size(); ++id) {
    is_gold[id] = gold.values.find(predicted.values[id]) != StringTable::missing;
  }
  // Two tag sets may share a rare label by chance.
  const auto shared = std::ranges::count_if(predicted.ids, [&](auto id) { return is_gold[id]; });
  if (20 * shared >= std::ssize(predicted.ids)) return;
  throw InputError(path == "-" ? "standard input" : path, 0,
                   fmt::format("the gold labels, such as {}, have next to none in common with the "
                               "predictions, such as {}. Check the columns, or use --label-column.",
                               in_quotes(gold[0]), in_quotes(predicted[0])));
}

struct Scores {
  Evaluation labels;
  std::optional<Evaluation> second_labels;
};

Scores score(const Eval& eval, const Common& common) {
  if (!eval.tagged.empty()) {
    const Corpus corpus = with_tokens(read_tagged(eval.tagged, common.read), eval.tagged);
    check_comparable(corpus.labels, corpus.columns[0], eval.tagged);
    return {evaluate(corpus.labels, corpus.columns[0], corpus.starts, eval.options)};
  }
  if (eval.data.empty()) throw Error("eval needs a MODEL and DATA, or --tagged FILE.");
  const SequenceModel model = SequenceModel::load(eval.model);
  const Corpus corpus =
      with_tokens(read_corpus(eval.data, common.read, model.needs(true)), eval.data);
  const Prediction predicted = predict(model, corpus, eval.tag, common.read.threads);
  check_comparable(corpus.labels, predicted.labels, eval.data);
  Scores scores{evaluate(corpus.labels, predicted.labels, corpus.starts, eval.options)};
  if (!model.has_second_labels()) return scores;
  check_comparable(corpus.second_labels, predicted.second_labels, eval.data);
  const bool strict = eval.options.strict && model.second_scheme() != SpanScheme::none;
  scores.second_labels =
      evaluate(corpus.second_labels, predicted.second_labels, corpus.starts, {strict});
  return scores;
}

std::string mode_of(const Evaluation::Spans& spans) {
  if (spans.strict_scheme == SpanScheme::none) return "lenient";
  return fmt::format("strict {}", name_of(spans.strict_scheme));
}

std::string percent(double fraction) { return fmt::format("{:.2f}", 100 * fraction); }

std::string tally_table(const std::string& heading, const std::vector<Tally>& tallies) {
  Table table("lr");
  table.add({heading, "precision", "recall", "F1", "gold", "found", "correct"});
  for (const Tally& t : tallies) {
    table.add({t.name, percent(t.precision()), percent(t.recall()), percent(t.f1()),
               to_string(t.gold), to_string(t.predicted), to_string(t.correct)});
  }
  return "\n" + table.text();
}

std::string confusion_matrix(const Evaluation& scores) {
  const std::size_t size = scores.labels.size();
  std::vector rows(size + 1, std::vector<std::string>(size + 1, "."));
  rows[0][0] = "";
  for (std::size_t j = 1; j <= size; ++j) {
    rows[0][j] = to_string(j);
    rows[j][0] = fmt::format("{:>2} {}", j, scores.labels[j - 1].name);
  }
  for (const auto& [gold, predicted, count] : scores.confusion)
    rows[gold + 1][predicted + 1] = to_string(count);
  Table table("lr");
  for (auto& row : rows) table.add(std::move(row));
  return "\nConfusion matrix: a row for each gold label, a column for each prediction\n" +
         table.text();
}

std::string commonest_errors(const Evaluation& scores) {
  constexpr std::size_t shown = 25;
  auto errors = scores.confusion;
  std::erase_if(errors, [](const auto& cell) { return cell.gold == cell.predicted; });
  std::ranges::stable_sort(errors, std::greater(), &Evaluation::Confusion::count);
  Table table("llr");
  table.add({"gold", "predicted", "count"});
  for (const auto& [gold, predicted, count] :
       std::span(errors).first(std::min(shown, errors.size()))) {
    table.add({scores.labels[gold].name, scores.labels[predicted].name, to_string(count)});
  }
  return "\nCommonest confusions (--matrix shows all)\n" + table.text();
}

std::string as_text(const Evaluation& scores, bool full_matrix, const ScoredUnits& units) {
  constexpr std::size_t widest_matrix = 26;
  std::string out =
      fmt::format("Accuracy {}% of {} {}s; {}% of {} {}s wholly right.\n",
                  percent(scores.accuracy()), scores.tokens.gold, units.part,
                  percent(scores.sequences.recall()), scores.sequences.gold, units.whole);
  if (const auto& spans = scores.spans) {
    out += fmt::format("Spans ({}): precision {}%, recall {}%, F1 {}.\n", mode_of(*spans),
                       percent(spans->total.precision()), percent(spans->total.recall()),
                       percent(spans->total.f1()));
    out += tally_table("span", spans->types);
  }
  out += tally_table("label", scores.labels);
  return out + (full_matrix || scores.labels.size() <= widest_matrix ? confusion_matrix(scores)
                                                                     : commonest_errors(scores));
}

Json as_json(const Tally& t) {
  return {{"precision", t.precision()}, {"recall", t.recall()}, {"f1", t.f1()}, {"gold", t.gold},
          {"predicted", t.predicted},   {"correct", t.correct}};
}

Json as_json(const Evaluation& scores, const ScoredUnits& units) {
  Json object = {{"tokens", scores.tokens.gold},
                 {"accuracy", scores.accuracy()},
                 {units.whole + "s", scores.sequences.gold},
                 {units.whole + "_accuracy", scores.sequences.recall()}};
  if (const auto& spans = scores.spans) {
    object["mode"] = mode_of(*spans);
    object.update(as_json(spans->total));
    for (const Tally& type : spans->types) object["span_types"][type.name] = as_json(type);
  }
  for (const Tally& label : scores.labels) object["labels"][label.name] = as_json(label);
  for (const auto& [gold, predicted, count] : scores.confusion) {
    object["confusion"][scores.labels[gold].name][scores.labels[predicted].name] = count;
  }
  return object;
}

}  // namespace

void print_scores(const Evaluation& scores, const Eval& eval, const Common& common,
                  const ScoredUnits& units) {
  print(common.json ? as_json(scores, units).dump() + "\n"
                    : as_text(scores, eval.full_matrix, units));
}

void run_on_sequences(const Eval& eval, const Common& common) {
  const auto [scores, second] = score(eval, common);
  if (common.json) {
    Json object = as_json(scores, {});
    if (second) object["second"] = as_json(*second, {});
    return print(object.dump() + "\n");
  }
  print(as_text(scores, eval.full_matrix, {}));
  if (second) print("\nThe second labels\n" + as_text(*second, eval.full_matrix, {}));
}

}  // namespace sepset::cli
