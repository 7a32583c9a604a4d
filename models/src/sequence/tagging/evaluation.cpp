#include "sepset/models/sequence/evaluation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sepset/graph/support/error.hpp"
#include "sepset/models/sequence/label_sets.hpp"

namespace sepset {
namespace {

double fraction(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// The labels that occur in either column, in order of name.
StringTable sorted_labels(const Column& gold, const Column& predicted) {
  std::vector<std::string_view> names;
  for (const Column* column : {&gold, &predicted}) {
    std::vector<bool> occurs(column->values.size());
    for (const auto id : column->ids) occurs[id] = true;
    for (std::size_t id = 0; id < occurs.size(); ++id) {
      if (occurs[id]) names.push_back(column->values[id]);
    }
  }
  std::ranges::sort(names);
  StringTable labels;
  for (const std::string_view name : names) labels.intern(name);
  return labels;
}

Path renumbered(const Column& column, StringTable labels) {
  Column target{std::move(labels)};
  target.append(column);
  return target.ids;
}

std::vector<Tally> empty_tallies(const StringTable& names) {
  std::vector<Tally> tallies(names.size());
  for (std::size_t id = 0; id < names.size(); ++id) tallies[id].name = names[id];
  return tallies;
}

void score_tokens(const Path& gold, const Path& predicted, Evaluation& scores) {
  std::map<std::pair<Label, Label>, std::size_t> cells;
  for (std::size_t t = 0; t < gold.size(); ++t) {
    ++scores.labels[gold[t]].gold;
    ++scores.labels[predicted[t]].predicted;
    ++(gold[t] == predicted[t] ? scores.labels[gold[t]].correct : cells[{gold[t], predicted[t]}]);
  }
  scores.tokens = {.gold = gold.size(), .predicted = gold.size()};
  for (Label j = 0; j < scores.labels.size(); ++j) {
    scores.tokens.correct += scores.labels[j].correct;
    if (scores.labels[j].correct > 0) cells[{j, j}] = scores.labels[j].correct;
  }
  for (const auto& [cell, count] : cells)
    scores.confusion.push_back({cell.first, cell.second, count});
}

void score_spans(const std::vector<Span>& gold, const std::vector<Span>& predicted,
                 Evaluation::Spans& scores) {
  const auto count = [&](const Span& span, std::size_t Tally::* field) {
    ++(scores.total.*field);
    ++(scores.types[span.type].*field);
  };
  for (const Span& span : gold) count(span, &Tally::gold);
  for (const Span& span : predicted) {
    count(span, &Tally::predicted);
    if (std::ranges::binary_search(gold, span)) count(span, &Tally::correct);
  }
}

}  // namespace

double Tally::precision() const { return fraction(correct, predicted); }
double Tally::recall() const { return fraction(correct, gold); }
double Tally::f1() const { return fraction(2 * correct, gold + predicted); }

Evaluation evaluate_labels(const Column& gold, const Column& predicted,
                           std::span<const std::size_t> starts) {
  if (gold.ids.size() != starts.back() || predicted.ids.size() != starts.back()) {
    throw Error(fmt::format("there are {} tokens, {} gold labels and {} predictions.",
                            starts.back(), gold.ids.size(), predicted.ids.size()));
  }
  const StringTable labels = sorted_labels(gold, predicted);
  const Path truth = renumbered(gold, labels);
  const Path guess = renumbered(predicted, labels);
  Evaluation scores;
  scores.sequences.gold = scores.sequences.predicted = starts.size() - 1;
  scores.labels = empty_tallies(labels);
  score_tokens(truth, guess, scores);
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    const bool is_right = std::equal(truth.data() + starts[s], truth.data() + starts[s + 1],
                                     guess.data() + starts[s]);
    scores.sequences.correct += is_right ? 1 : 0;
  }
  return scores;
}

Evaluation evaluate(const Column& gold, const Column& predicted,
                    std::span<const std::size_t> starts, const EvaluationOptions& options) {
  require_known_labels(gold.values, "scoring");
  Evaluation scores = evaluate_labels(gold, predicted, starts);
  const StringTable labels = sorted_labels(gold, predicted);
  const Path truth = renumbered(gold, labels);
  const Path guess = renumbered(predicted, labels);
  const SpanLabels span_labels(labels);
  const SpanScheme strict =
      options.strict ? span_labels.recognise(truth, starts) : SpanScheme::none;
  if (options.strict && strict == SpanScheme::none) {
    throw Error("strict scores need gold labels that follow IOB1, IOB2, IOBES, BILOU or BMES.");
  }
  Evaluation::Spans spans{.strict_scheme = strict};
  spans.types = empty_tallies(span_labels.types());
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    const auto sequence = [&](const Path& all) {
      return std::span(all).subspan(starts[s], starts[s + 1] - starts[s]);
    };
    score_spans(span_labels.spans(sequence(truth), strict),
                span_labels.spans(sequence(guess), strict), spans);
  }
  std::ranges::sort(spans.types, {}, &Tally::name);
  if (span_labels.mark_spans()) scores.spans = std::move(spans);
  return scores;
}

}  // namespace sepset
