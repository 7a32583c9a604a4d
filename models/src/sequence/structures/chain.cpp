// The linear chain, and the models of its family that are normalised locally or have no edges.

#include <fmt/core.h>

#include <algorithm>

#include "sepset/learning/softmax_problem.hpp"
#include "structures/structure_rules.hpp"
#include "tagging/chain_answers.hpp"

namespace sepset {
namespace {

// The CRF is normalised per sequence. The MEMM is normalised per token, given the right label
// before it, and so is logistic regression, which has no transitions.
std::unique_ptr<Problem> normalised(const SequenceModel::Parts& parts,
                                    const AttributeFeatures& features, const LabelledData& data,
                                    const ThreadPool& pool) {
  const std::vector<std::size_t>& starts = data.observations.starts;
  if (parts.kind == ModelKind::crf) {
    return std::make_unique<ChainProblem>(features.compile(data.observations, pool), starts,
                                          data.labelling, parts.allowed);
  }
  return std::make_unique<SoftmaxProblem>(
      features.compile(data.observations, pool, data.labelling.previous_labels(starts)), starts,
      data.labelling, parts.allowed);
}

StructureProblem make_problem(const TrainingPlan& plan, LabelledData& data,
                              const ThreadPool& pool) {
  const auto features = std::make_shared<const AttributeFeatures>(
      data.observations, data.labelling,
      AttributeFeatureOptions{plan.options.unseen_weights, plan.parts.has_transitions(),
                              plan.parts.kind != ModelKind::crf, plan.options.min_count,
                              plan.base ? &plan.base->chain : nullptr});
  StructureProblem made{normalised(plan.parts, *features, data, pool), features->size()};
  if (plan.base) made.base = features->pack(plan.base->chain);
  made.unpack = [features](auto weights) { return LearntWeights{features->unpack(weights)}; };
  return made;
}

class ChainDecoder final : public Decoder {
 public:
  ChainDecoder(const SequenceModel& model, const TagOptions& options)
      : options_(options),
        span_labels_(model.labels()),
        scorer_(model, well_formed_transitions(model.labels(), model.scheme(), options)) {}

  void tag(const Corpus& /*corpus*/, const Observations& observations, std::size_t first,
           std::span<Tagging> taggings) override {
    const BasicChain<float> chain = scorer_.score(observations, first);
    unloaded_ = chain;
    Tagging& tagging = taggings[0];
    if (scorer_.is_independent()) {
      decode_each_token(chain, tagging);
    } else {
      tagging.labels.resize(chain.length);
      solver()->viterbi(tagging.labels);
      if (options_.marginals) tagging.marginals = marginals_of(solver_);
    }
    if (options_.spans) tagging.spans = scored_spans(*solver(), span_labels_, tagging.labels);
    if (options_.nbest > 0) tagging.best_paths = solver()->best_paths(options_.nbest);
  }

  ChainSolver<float>* solver() override {
    if (unloaded_) solver_.load(*unloaded_);
    unloaded_.reset();
    return &solver_;
  }

 private:
  // Without transitions, a token takes time for each label and not for each pair.
  void decode_each_token(const BasicChain<float>& chain, Tagging& tagging) {
    const std::size_t labels = chain.num_labels;
    tagging.labels.resize(chain.length);
    for (std::size_t t = 0; t < chain.length; ++t) {
      const auto row = chain.states.subspan(t * chain.stride, labels);
      tagging.labels[t] = static_cast<Label>(std::ranges::max_element(row) - row.begin());
      if (row[tagging.labels[t]] == forbidden) throw Impossible();
    }
    if (!options_.marginals || chain.length == 0) return;
    marginals_.resize(chain.states.size());
    softmax_rows(chain.states, labels, std::span(marginals_));
    tagging.marginals.resize(chain.length * labels);
    for (std::size_t t = 0; t < chain.length; ++t)
      std::copy_n(&marginals_[t * chain.stride], labels, &tagging.marginals[t * labels]);
  }

  TagOptions options_;
  SpanLabels span_labels_;
  SequenceScorer scorer_;
  std::optional<BasicChain<float>> unloaded_;  // The last chain, until the solver has it.
  ChainSolver<float> solver_;
  Buffer<float> marginals_;
};

Neighbours neighbours(const SequenceModel& model, const TaggedPassage& tagged) {
  const Path& path = tagged.taggings[0].labels;
  const ChainWeights* const weights = &model.log_weights();
  Neighbours found(path.size());
  for (std::size_t t = 1; t < path.size(); ++t) {
    const std::size_t token = tagged.corpus.starts[tagged.sequence] + t;
    found[t].push_back({fmt::format("after {}", model.labels()[path[t - 1]]), weights, path[t - 1],
                        ChainWeights::transition_row(path[t - 1]), token});
    found[t - 1].push_back(
        {fmt::format("before {}", model.labels()[path[t]]), weights, path[t], std::nullopt, token});
  }
  return found;
}

}  // namespace

StructureRules chain_rules() {
  return {.title = "Linear-chain CRF",
          .can = {.other_models = true,
                  .topology = true,
                  .edge_attributes = true,
                  .label_sets = true,
                  .class_weights = true,
                  .continuation = true,
                  .nbest = true,
                  .spans = true,
                  .explanations = true},
          .make_problem = make_problem,
          .make_decoder = new_decoder<ChainDecoder>,
          .neighbours = neighbours,
          .fits = [](const SequenceModel& model) { return model.groups().empty(); }};
}

}  // namespace sepset
