// The second-order chain and the semi-Markov model. Both are chains over LabelContexts, and differ
// in what those remember. Their settings were chosen on held-out fifths of CoNLL-2000's training
// set, and on the development sets of EWT and WNUT.

#include <algorithm>

#include "sepset/learning/contexts/context_features.hpp"
#include "structures/contexts/context_decoder.hpp"
#include "structures/contexts/context_groups.hpp"
#include "structures/contexts/segment_attributes.hpp"

namespace sepset {
namespace {

// A pair of labels costs as much as a label, and the rare ones gain nothing. With the column of the
// others they fill whole vectors.
std::size_t most_pairs(std::size_t labels) {
  constexpr std::size_t fewest = 64;
  return std::max((3 * labels + 8) / 16 * 16, fewest) - 1;
}

ContextShape choose_shape(const SequenceModel::Parts& parts, const LabelledData& data) {
  constexpr double share_with_pairs = 0.97;    // Of the tokens.
  constexpr double share_scored_whole = 0.99;  // Of each type's segments.
  const std::vector<std::size_t>& starts = data.observations.starts;
  ContextShape shape{.num_labels = parts.labels.size(),
                     .has_triples = parts.structure.kind == Structure::chain2};
  if (shape.has_triples || data.observations.edges.count > 0) {
    shape.pairs =
        frequent_pairs(data.labelling, starts, most_pairs(shape.num_labels), share_with_pairs);
    if (shape.pairs.empty()) shape.pairs = {{0, 0}};  // So that there is a table of them.
  }
  if (shape.has_triples) return shape;
  shape.segments = segmentation_of(parts.labels);
  shape.segments.longest = usual_lengths(shape.segments, data.labelling, starts, share_scored_whole,
                                         parts.structure.max_segment);
  return shape;
}

// A model that is continued keeps its pairs and lengths, since its weights are for those.
void keep_shape_of(const SequenceModel& base, ContextShape& shape) {
  const ContextShape old = shape_of(base).value_or(shape);
  if (!std::ranges::equal(old.segments.types,
                          std::span(shape.segments.types).first(old.segments.types.size())))
    throw Error("the new labels do not mark segments in the way that the model's do.");
  shape.pairs = old.pairs;
  std::ranges::copy(old.segments.longest, shape.segments.longest.begin());
}

std::vector<const ChainWeights*> base_tables(const TrainingPlan& plan) {
  if (!plan.base) return {};
  std::vector<const ChainWeights*> tables = {&plan.base->chain};
  for (const WeightGroup& group : plan.base->groups) tables.push_back(&group.weights);
  return tables;
}

ContextFeatureOptions feature_options(const TrainingPlan& plan, std::size_t tokens) {
  return {.unseen_weights = plan.options.unseen_weights,
          .transitions = plan.parts.has_transitions(),
          .min_count = plan.options.min_count,
          .least_uses = std::min(static_cast<double>(tokens) / 500, 300.0),
          .context_value = 0.5F,
          .kept = base_tables(plan)};
}

// Of every segment that there could be, in a position each.
Observations observe_segments(const Corpus& corpus, const SegmentReader& reader,
                              const StringTable& names, std::size_t longest,
                              const ThreadPool& pool) {
  const FingerprintMap known = number_by_fingerprint(names);
  std::vector<Observations> parts(pool.size());
  pool.for_ranges(corpus.num_sequences(), [&](auto part, auto begin, auto end) {
    SegmentReader own = reader;
    for (std::size_t s = begin; s < end; ++s) own.observe(corpus, s, longest, known, parts[part]);
  });
  Observations all = std::move(parts[0]);
  Attributes& joined = all.states;
  joined.count = names.size();
  for (const Observations& part : std::span(parts).subspan(1)) {
    const auto append_shifted = [](const auto& starts, auto& to) {
      for (const std::size_t shift = to.back(); const auto start : std::span(starts).subspan(1))
        to.push_back(shift + start);
    };
    append_shifted(part.starts, all.starts);
    append_shifted(part.states.starts, joined.starts);
    joined.ids.insert(joined.ids.end(), part.states.ids.begin(), part.states.ids.end());
  }
  return all;
}

StructureProblem make_problem(const TrainingPlan& plan, LabelledData& data,
                              const ThreadPool& pool) {
  const SequenceModel::Parts& parts = plan.parts;
  ContextShape shape = choose_shape(parts, data);
  if (plan.options.base != nullptr) keep_shape_of(*plan.options.base, shape);
  LabelContexts contexts(std::move(shape), parts.allowed);
  std::vector<WeightGroup> groups = groups_for(contexts, parts.labels);
  Observations segments;
  if (const Segmentation& segmentation = contexts.shape().segments; !segmentation.empty()) {
    constexpr std::size_t fewest_sightings = 2;  // With one, an attribute only memorises it.
    SegmentReader reader(parts.featurizer.columns());
    StringTable& names = groups.back().attributes.emplace();
    if (plan.base) names = plan.base->groups.back().attributes.value_or(StringTable());
    reader.learn(data.corpus, data.labelling, segmentation, fewest_sightings, names);
    throw_if_cancelled(plan.options.fit.stop);
    segments = observe_segments(data.corpus, reader, names, segmentation.longest_of_all(), pool);
  }
  throw_if_cancelled(plan.options.fit.stop);
  const auto features = std::make_shared<ContextFeatures>(
      std::move(contexts), std::move(data.observations), segments, data.labelling,
      feature_options(plan, data.labelling.labels.size()), pool);

  StructureProblem made{features->take_problem(), features->size(), features->take_kept()};
  made.unpack = [features, groups = std::move(groups)](std::span<const double> weights) {
    std::vector<ChainWeights> tables = features->unpack(weights);
    LearntWeights learnt{std::move(tables[0]), groups};
    for (std::size_t k = 0; k < groups.size(); ++k)
      learnt.groups[k].weights = std::move(tables[k + 1]);
    return learnt;
  };
  return made;
}

StructureRules context_rules(std::string_view title, StructureOptions defaults) {
  return {.title = title,
          .defaults = defaults,
          .can = {.topology = true,
                  .edge_attributes = true,
                  .label_sets = true,
                  .class_weights = true,
                  .continuation = true,
                  .nbest = true,
                  .spans = true},
          .make_problem = make_problem,
          .make_decoder = make_context_decoder,
          .fits = fits_contexts};
}

}  // namespace

StructureRules chain2_rules() { return context_rules("Second-order chain CRF", {}); }

StructureRules semi_markov_rules() { return context_rules("Semi-Markov CRF", {.max_segment = 12}); }

}  // namespace sepset
