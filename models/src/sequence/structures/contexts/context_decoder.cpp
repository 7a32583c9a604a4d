#include "structures/contexts/context_decoder.hpp"

#include <algorithm>

#include "sepset/graph/support/simd.hpp"
#include "sepset/learning/contexts/context_scorer.hpp"
#include "structures/contexts/context_groups.hpp"
#include "structures/contexts/segment_attributes.hpp"
#include "tagging/chain_answers.hpp"

namespace sepset {
namespace {

std::vector<const ChainWeights*> tables_of(const SequenceModel& model) {
  std::vector<const ChainWeights*> tables = {&model.weights()};
  for (const WeightGroup& group : model.groups()) tables.push_back(&group.weights);
  return tables;
}

class ContextDecoder final : public Decoder {
 public:
  ContextDecoder(const SequenceModel& model, const TagOptions& options)
      : options_(options),
        span_labels_(model.labels()),
        contexts_(shape_of(model).value_or(ContextShape()), model.allowed()),
        scorer_(contexts_, tables_of(model),
                well_formed_transitions(model.labels(), model.scheme(), options)),
        reader_(model.featurizer().columns()) {
    if (const auto& names = model.groups().back().attributes) {
      known_segments_ = number_by_fingerprint(*names);
      segments_.states.count = names->size();
    }
  }

  void tag(const Corpus& corpus, const Observations& observations, std::size_t first,
           std::span<Tagging> taggings) override {
    if (const std::size_t longest = contexts_.shape().segments.longest_of_all(); longest > 0) {
      segments_.starts.resize(1);
      segments_.states.starts.resize(1);
      segments_.states.ids.clear();
      reader_.observe(corpus, first, longest, known_segments_, segments_);
    }
    SparseChainSolver<float>& solver = scorer_.score(observations, first, segments_);
    Tagging& tagging = taggings[0];
    tagging.labels.resize(observations.length(first));
    solver.viterbi(tagging.labels);
    turn_into_labels(tagging.labels);
    if (options_.marginals) tagging.marginals = marginals(solver, tagging.labels.size());
    if (options_.nbest > 0) tagging.best_paths = solver.best_paths(options_.nbest);
    for (ScoredPath& path : tagging.best_paths) turn_into_labels(path.labels);
    if (!options_.spans) return;
    for (const Span& span : span_labels_.spans(tagging.labels)) {
      tagging.spans.push_back({span.begin, span.end, std::string(span_labels_.types()[span.type]),
                               confidence(solver, span, tagging.labels.size())});
    }
  }

 private:
  void turn_into_labels(Path& states) const {
    for (State& state : states) state = contexts_.graph().label(state);
  }

  std::vector<double> marginals(SparseChainSolver<float>& solver, std::size_t length) {
    const std::size_t labels = contexts_.shape().num_labels;
    rows_.resize(length * padded(labels));
    solver.table_marginals(0, rows_);
    std::vector<double> unpadded(length * labels);
    for (std::size_t t = 0; t < length; ++t)
      std::copy_n(&rows_[t * padded(labels)], labels, &unpadded[t * labels]);
    return unpadded;
  }

  // Sums over the span's first and last labels. Given those, what may stand between them and on
  // either side is a set of labels for each position.
  double confidence(SparseChainSolver<float>& solver, const Span& span, std::size_t length) {
    const auto continues = [&](Label a, Label b) { return span_labels_.continues(a, b); };
    const auto allow = [&](auto is_allowed) {
      for (Label j = 0; j < contexts_.shape().num_labels; ++j) allowed_.push_back(is_allowed(j));
    };
    const auto probability = [&](Label first, Label last) {
      allowed_.clear();
      if (span.begin > 0) allow([&](Label j) { return !continues(j, first); });
      allow([&](Label j) { return j == first; });
      for (std::size_t t = span.begin + 1; t + 1 < span.end; ++t)
        allow([&](Label j) { return continues(first, j) && continues(j, last); });
      if (span.end - span.begin > 1) allow([&](Label j) { return j == last; });
      if (span.end < length) allow([&](Label j) { return !continues(last, j); });
      return solver.probability(span.begin > 0 ? span.begin - 1 : 0, allowed_);
    };
    const std::vector<Label> labels = span_labels_.labels_of_type(span.type);
    double sum = 0;
    for (const Label first : labels) {
      for (const Label last : labels) {
        if (span.end - span.begin == 1 ? first == last : continues(first, last))
          sum += probability(first, last);
      }
    }
    return std::min(sum, 1.0);
  }

  TagOptions options_;
  SpanLabels span_labels_;
  LabelContexts contexts_;
  ContextScorer scorer_;
  SegmentReader reader_;
  FingerprintMap known_segments_;
  Observations segments_;
  Buffer<float> rows_;
  std::vector<std::uint8_t> allowed_;
};

}  // namespace

std::unique_ptr<Decoder> make_context_decoder(const SequenceModel& model,
                                              const TagOptions& options) {
  return new_decoder<ContextDecoder>(model, options);
}

bool fits_contexts(const SequenceModel& model) {
  std::optional<ContextShape> shape = shape_of(model);
  return shape && !model.groups().empty() &&
         fits(LabelContexts(*std::move(shape), model.allowed()), tables_of(model));
}

}  // namespace sepset
