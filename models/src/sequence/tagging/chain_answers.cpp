#include "tagging/chain_answers.hpp"

#include <algorithm>

namespace sepset {
namespace {

static_assert(SpanLabels::boundary == AllowedTransitions::boundary);

// Sums over every way to label the span: it must not continue the token before it, must continue
// through its own, and must not be continued by the one after.
double confidence(ChainSolver<float>& solver, const SpanLabels& span_labels, const Span& span) {
  const std::vector<Label> labels = span_labels.labels_of_type(span.type);
  std::vector<double> successors(solver.chain().num_labels);
  // The probability of each label at t + 1 together with continuing one of `mass` at t.
  const auto carry = [&](std::size_t t, const std::vector<double>& mass) {
    std::vector<double> carried(mass.size());
    for (const Label i : labels) {
      solver.successor_probabilities(t, i, successors);
      for (const Label j : labels)
        carried[j] += span_labels.continues(i, j) ? mass[i] * successors[j] : 0;
    }
    return carried;
  };
  const auto total = [&](const std::vector<double>& mass) {
    double sum = 0;
    for (const Label j : labels) sum += mass[j];
    return sum;
  };

  std::vector<double> mass(successors.size());
  std::vector<double> continued(successors.size());
  if (span.begin > 0) {
    solver.label_probabilities(span.begin - 1, mass);
    continued = carry(span.begin - 1, mass);
  }
  solver.label_probabilities(span.begin, mass);
  for (const Label j : labels) mass[j] -= continued[j];
  for (std::size_t t = span.begin; t + 1 < span.end; ++t) mass = carry(t, mass);
  const bool is_last = span.end == solver.chain().length;
  return std::clamp(total(mass) - (is_last ? 0 : total(carry(span.end - 1, mass))), 0.0, 1.0);
}

}  // namespace

AllowedTransitions well_formed_transitions(const StringTable& labels, SpanScheme scheme,
                                           const TagOptions& options) {
  if (scheme == SpanScheme::none || !options.well_formed_spans) return {};
  const SpanLabels span_labels(labels);
  return {labels.size(),
          [&](Label from, Label to) { return span_labels.is_well_formed(scheme, from, to); }};
}

std::vector<double> marginals_of(ChainSolver<float>& solver) {
  const BasicChain<float> chain = solver.chain();
  std::vector<double> marginals(chain.length * chain.num_labels);
  for (std::size_t t = 0; t < chain.length; ++t)
    solver.label_probabilities(t, {&marginals[t * chain.num_labels], chain.num_labels});
  return marginals;
}

std::vector<ScoredSpan> scored_spans(ChainSolver<float>& solver, const SpanLabels& labels,
                                     const Path& path) {
  std::vector<ScoredSpan> spans;
  for (const Span& span : labels.spans(path)) {
    const double probability = confidence(solver, labels, span);
    spans.push_back({span.begin, span.end, std::string(labels.types()[span.type]), probability});
  }
  return spans;
}

}  // namespace sepset
