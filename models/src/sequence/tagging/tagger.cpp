#include "sepset/models/sequence/tagger.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sepset {

namespace {

static_assert(SpanLabels::boundary == AllowedTransitions::boundary);

AllowedTransitions well_formed(const SequenceModel& model, const SpanLabels& labels) {
  if (model.scheme() == SpanScheme::none) return {};
  return {model.labels().size(),
          [&](Label from, Label to) { return labels.is_well_formed(model.scheme(), from, to); }};
}

Impossible no_path(const SequenceModel& model, const TagOptions& options, std::size_t length) {
  std::string message =
      fmt::format("the model allows no labels for a sequence of length {}.", length);
  if (is_generative(model.kind()) && model.label_counts().smoothing == 0)
    message += " Without smoothing, what training never saw has probability 0.";
  if (!model.allowed().allows_all()) message += " Its topology may have no path of that length.";
  if (options.well_formed_spans && model.scheme() != SpanScheme::none)
    message += " They must make well-formed spans; --unconstrained allows any.";
  return Impossible(message);
}

}  // namespace

Tagger::Tagger(const SequenceModel& model, const TagOptions& options)
    : model_(&model),
      options_(options),
      span_labels_(model.labels()),
      scorer_(model,
              options.well_formed_spans ? well_formed(model, span_labels_) : AllowedTransitions()) {
  if (options.spans && !span_labels_.mark_spans()) {
    throw Error("the model has no spans to give: its labels are not like B-X, I-X and O.");
  }
}

ChainSolver<float>& Tagger::solver() {
  if (unloaded_) solver_.load(*unloaded_);
  unloaded_.reset();
  return solver_;
}

// Without transitions, a token takes time for each label and not for each pair.
void Tagger::decode_each_token(const BasicChain<float>& chain, Tagging& tagging) {
  const std::size_t labels = chain.num_labels;
  for (std::size_t t = 0; t < chain.length; ++t) {
    const auto row = chain.states.subspan(t * chain.stride, labels);
    tagging.labels[t] = static_cast<Label>(std::ranges::max_element(row) - row.begin());
    if (row[tagging.labels[t]] == forbidden) throw Impossible();
  }
  if (tagging.marginals.empty()) return;
  marginals_.resize(chain.states.size());
  softmax_rows(chain.states, labels, std::span(marginals_));
  for (std::size_t t = 0; t < chain.length; ++t)
    std::copy_n(&marginals_[t * chain.stride], labels, &tagging.marginals[t * labels]);
}

void Tagger::decode_chain(const BasicChain<float>& chain, Tagging& tagging) {
  solver().viterbi(tagging.labels);
  const std::size_t labels = chain.num_labels;
  for (std::size_t t = 0; t * labels < tagging.marginals.size(); ++t)
    solver_.label_probabilities(t, {&tagging.marginals[t * labels], labels});
}

Tagging Tagger::tag(const Observations& observations, std::size_t sequence) {
  const BasicChain<float> chain = scorer_.score(observations, sequence);
  unloaded_ = chain;
  Tagging tagging{Path(chain.length)};
  if (options_.marginals) tagging.marginals.resize(chain.length * chain.num_labels);
  try {
    scorer_.is_independent() ? decode_each_token(chain, tagging) : decode_chain(chain, tagging);
  } catch (const Impossible&) {
    throw no_path(*model_, options_, chain.length);
  }

  if (options_.spans) {
    for (const Span& span : span_labels_.spans(tagging.labels)) {
      tagging.spans.push_back({span.begin, span.end, std::string(span_labels_.types()[span.type]),
                               confidence(span, chain.length)});
    }
  }
  if (options_.nbest > 0) tagging.best_paths = solver().best_paths(options_.nbest);
  return tagging;
}

// Sums over every way to label the span: it must not continue the token before it, must continue
// through its own, and must not be continued by the one after.
double Tagger::confidence(const Span& span, std::size_t length) {
  const std::vector<Label> labels = span_labels_.labels_of_type(span.type);
  std::vector<double> successors(model_->labels().size());
  // The probability of each label at t + 1 together with continuing one of `mass` at t.
  const auto carry = [&](std::size_t t, const std::vector<double>& mass) {
    std::vector<double> carried(mass.size());
    for (const Label i : labels) {
      solver().successor_probabilities(t, i, successors);
      for (const Label j : labels)
        carried[j] += span_labels_.continues(i, j) ? mass[i] * successors[j] : 0;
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
    solver().label_probabilities(span.begin - 1, mass);
    continued = carry(span.begin - 1, mass);
  }
  solver().label_probabilities(span.begin, mass);
  for (const Label j : labels) mass[j] -= continued[j];
  for (std::size_t t = span.begin; t + 1 < span.end; ++t) mass = carry(t, mass);
  return std::clamp(total(mass) - (span.end < length ? total(carry(span.end - 1, mass)) : 0), 0.0,
                    1.0);
}

std::vector<Tagging> Tagger::tag(const Corpus& corpus) {
  const Observations observations = model_->featurizer().observe(corpus);
  std::vector<Tagging> taggings(corpus.num_sequences());
  for (std::size_t s = 0; s < taggings.size(); ++s) taggings[s] = tag(observations, s);
  return taggings;
}

std::vector<std::string> Tagger::tag_words(const std::vector<std::string>& words) {
  Corpus corpus;
  corpus.add_words(words);
  const Tagging tagging = tag(model_->featurizer().observe(corpus), 0);
  std::vector<std::string> names;
  for (const Label label : tagging.labels) names.emplace_back(model_->labels()[label]);
  return names;
}

Column predict(const SequenceModel& model, const Corpus& corpus, const TagOptions& options,
               std::size_t threads) {
  const Observations observations = model.featurizer().observe(corpus);
  Column predicted{model.labels(), Path(corpus.num_tokens())};
  ThreadPool(threads).for_ranges(corpus.num_sequences(), [&](auto /*part*/, auto begin, auto end) {
    Tagger tagger(model, {options.well_formed_spans});
    for (std::size_t s = begin; s < end; ++s) {
      std::ranges::copy(tagger.tag(observations, s).labels,
                        predicted.ids.data() + corpus.starts[s]);
    }
  });
  return predicted;
}

}  // namespace sepset
