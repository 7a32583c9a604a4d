#include <map>
#include <set>

#include "sepset/models/sequence/inspection.hpp"
#include "support/catch.hpp"
#include "toy_models.hpp"

namespace sepset::test {
namespace {

// The same three spans in each scheme: X over words 0 and 1, Y over 3, and Y over 4 to 6.
std::pair<SpanScheme, std::string> any_scheme() {
  return GENERATE(values<std::pair<SpanScheme, std::string>>({
      {SpanScheme::iob1, "I-X I-X O I-Y B-Y I-Y I-Y"},
      {SpanScheme::iob2, "B-X I-X O B-Y B-Y I-Y I-Y"},
      {SpanScheme::iobes, "B-X E-X O S-Y B-Y I-Y E-Y"},
      {SpanScheme::bilou, "B-X L-X O U-Y B-Y I-Y L-Y"},
      {SpanScheme::bmes, "B-X E-X O S-Y B-Y M-Y E-Y"},
  }));
}

// How a scheme writes these spans. A path is well-formed if it is how its own spans are written.
Strings write_spans(const std::vector<Span>& spans, const StringTable& types, SpanScheme scheme,
                    std::size_t length) {
  // Alone, first, middle and last, in the order of the schemes.
  const std::string letters = words("- IIII BBII SBIE UBIL SBME")[static_cast<std::size_t>(scheme)];
  Strings labels(length, "O");
  for (const auto& [begin, end, type] : spans) {
    const std::string suffix = std::string("-").append(types[type]);
    for (std::size_t t = begin; t < end; ++t) {
      labels[t] = letters[end - begin == 1 ? 0 : t == begin ? 1 : t + 1 < end ? 2 : 3] + suffix;
    }
    if (scheme == SpanScheme::iob1 && begin > 0 && labels[begin - 1].ends_with(suffix)) {
      labels[begin][0] = 'B';
    }
  }
  return labels;
}

// From the weights by name, and the template of toy_model().
double score_of(const SequenceModel& model, const Strings& x, const Strings& y) {
  double score = 0;
  for_each_weight(model, [&](const Weight& weight) {
    for (std::size_t t = 0; t < x.size(); ++t) {
      const std::set<std::string> present = {"", "U0:" + x[t], "B0:" + x[t],
                                             "U1:" + (t == 0 ? "_B-1" : x[t - 1])};
      if (weight.label == y[t] && (!weight.previous || (t > 0 && weight.previous == y[t - 1])) &&
          present.contains(weight.attribute.value_or(""))) {
        score += weight.value;
      }
    }
  });
  return score;
}

Strings names_of(const Path& path, const SequenceModel& model) {
  Strings names;
  for (const Label label : path) names.emplace_back(model.labels()[label]);
  return names;
}

TEST_CASE("Each scheme is recognised and read", "[models]") {
  const auto [scheme, text] = any_scheme();
  const Column column = column_of(text);
  const SpanLabels labels(column.values);
  const std::vector<Span> expected = {{0, 2, 0}, {3, 4, 1}, {4, 7, 1}};
  CHECK(labels.recognise(column.ids, std::vector<std::size_t>{0, 7}) == scheme);
  CHECK(labels.spans(column.ids) == expected);
  CHECK(labels.spans(column.ids, scheme) == expected);
}

TEST_CASE("Other tag sets are not taken for spans", "[models]") {
  const auto* text = GENERATE("NOUN VERB", "A B C", "O", "S NP B-X VP PP", "b e i l m s u x");
  CHECK_FALSE(SpanLabels(column_of(text).values).mark_spans());
}

TEST_CASE("Tagging matches enumeration of the allowed paths", "[models]") {
  const auto [scheme, text] = any_scheme();
  const bool well_formed = GENERATE(true, false);
  const Strings x = words(GENERATE("a d b e", "b e a b", "new d", "a"));
  CAPTURE(text, well_formed, x);
  const SequenceModel model = toy_model(text);
  const SpanLabels labels(model.labels());
  const std::size_t num_labels = model.labels().size();

  double total = 0;
  std::map<Path, double> path_mass;
  std::map<Span, double> span_mass;
  std::vector<double> marginals(x.size() * num_labels);
  for (const Path& path : all_paths(x.size(), num_labels)) {
    const Strings y = names_of(path, model);
    const auto spans = labels.spans(path);
    if (well_formed && y != write_spans(spans, labels.types(), scheme, x.size())) continue;
    const double mass = path_mass[path] = std::exp(score_of(model, x, y));
    total += mass;
    for (const Span& span : spans) span_mass[span] += mass;
    for (std::size_t t = 0; t < x.size(); ++t) marginals[t * num_labels + path[t]] += mass;
  }
  for (double& mass : marginals) mass /= total;

  Corpus corpus;
  corpus.add_words(x);
  const Tagging found = Tagger(model, {well_formed, true, true, 10000}).tag(corpus)[0];
  CHECK(max_abs_difference(found.marginals, marginals) < 1e-5);
  CHECK(found.best_paths.size() == path_mass.size());
  CHECK_THAT(path_mass.at(found.labels) / total, WithinAbs(found.best_paths[0].probability, 1e-5));
  CHECK(found.spans.size() == labels.spans(found.labels).size());
  for (const auto& [begin, end, type, confidence] : found.spans) {
    const double mass = span_mass.at({begin, end, labels.types().find(type)});
    CHECK_THAT(confidence, WithinAbs(mass / total, 1e-5));
  }
}

TEST_CASE("A token's reasons add up to its lead over the rival", "[models]") {
  const SequenceModel model = toy_model();
  const Strings x = words("a b new d b");
  Corpus corpus;
  corpus.add_words(words("c c"));
  corpus.add_words(x);
  const Strings y = Tagger(model).tag_words(x);
  const auto explanations = explain(model, corpus, 1);
  REQUIRE(explanations.size() == x.size());
  for (std::size_t t = 0; t < x.size(); ++t) {
    Strings rival = y;
    rival[t] = explanations[t].rival;
    double lead = 0;
    for (const auto& reason : explanations[t].reasons) lead += reason.for_label - reason.for_rival;
    CHECK(explanations[t].label == y[t]);
    CHECK(rival != y);
    CHECK_THAT(lead, WithinAbs(score_of(model, x, y) - score_of(model, x, rival), 1e-6));
  }
}

TEST_CASE("Spans are counted by conlleval's rules, or strictly", "[models]") {
  using Counts = std::vector<std::size_t>;  // Gold, predicted and correct.
  const auto count = [](const char* gold, const char* predicted, const Counts& starts,
                        bool strict = false) {
    const auto scores = evaluate(column_of(gold), column_of(predicted), starts, {strict});
    const Tally total = scores.spans.value_or(Evaluation::Spans()).total;
    return Counts{total.gold, total.predicted, total.correct};
  };
  CHECK(count("B-Y B-X", "B-Y I-X", {0, 2}) == Counts{2, 2, 2});
  CHECK(count("B-Y B-X", "B-Y I-X", {0, 2}, true) == Counts{2, 1, 1});
  CHECK(count("B-X I-X O", "B-X I-X I-X", {0, 3}) == Counts{1, 1, 0});
  CHECK(count("B-X B-X", "B-X I-X", {0, 1, 2}) == Counts{2, 2, 2});
  CHECK(count("B-X E-X S-X", "B-X I-X S-X", {0, 3}, true) == Counts{2, 1, 1});
  CHECK(count("B E S", "S S S", {0, 3}) == Counts{2, 3, 1});
  CHECK_THROWS_WITH(count("O O", "O", {0, 2}), Says("1 predictions"));
}

}  // namespace
}  // namespace sepset::test
