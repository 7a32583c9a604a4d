#include "training/counting.hpp"

#include <fmt/core.h>

#include <numeric>
#include <unordered_set>

#include "sepset/graph/support/strings.hpp"
#include "sepset/learning/softmax_problem.hpp"

namespace sepset {
namespace {

// Calls visit(token, its sequence's importance) for those that have any.
void for_each_token(const Observations& observations, const Labelling& labelling, auto visit) {
  for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
    const double importance = labelling.importance_of(s);
    for (std::size_t t = observations.starts[s]; t < observations.starts[s + 1]; ++t) {
      if (importance > 0) visit(t, importance);
    }
  }
}

LabelCounts count_labels(const Observations& observations, const Labelling& labelling,
                         double smoothing) {
  const std::vector<double> none(labelling.num_labels);
  LabelCounts counts{smoothing, none, none};
  for_each_token(observations, labelling, [&](std::size_t t, double importance) {
    counts.all[labelling.labels[t]] += importance;
  });
  for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
    counts.first[labelling.labels[observations.starts[s]]] += labelling.importance_of(s);
  }
  return counts;
}

// Where a token's last back-off attribute, its word, stands among the ids.
std::optional<std::size_t> word_of(const Attributes& attributes, std::size_t token,
                                   const std::vector<bool>& is_backoff) {
  if (attributes.count == 0) return std::nullopt;
  for (std::size_t k = attributes.starts[token + 1]; k-- > attributes.starts[token];) {
    if (is_backoff[attributes.ids[k]]) return k;
  }
  return std::nullopt;
}

// Unknown words are like rare ones. So the vaguer descriptions of a word count each pair of a word
// and a label once, however often it occurs (Kneser and Ney, 1995).
Buffer<float> values_to_count(const Observations& observations, const Labelling& labelling,
                              const std::vector<bool>& is_backoff) {
  const Attributes& attributes = observations.states;
  Buffer<float> values = attributes.values;
  std::unordered_set<std::size_t> seen;
  for_each_token(observations, labelling, [&](std::size_t t, double importance) {
    const std::optional<std::size_t> word = word_of(attributes, t, is_backoff);
    if (!word) return;
    values.resize(attributes.ids.size(), 1);
    const bool is_new =
        seen.insert(attributes.ids[*word] * labelling.num_labels + labelling.labels[t]).second;
    for (std::size_t k = attributes.starts[t]; k < *word; ++k) {
      if (is_backoff[attributes.ids[k]])
        values[k] = is_new ? static_cast<float>(1 / importance) : 0;
    }
  });
  return values;
}

std::vector<GenerativeModel::Word> distinct_words(const Observations& observations,
                                                  const std::vector<bool>& is_backoff) {
  std::vector<GenerativeModel::Word> words;
  std::vector<bool> is_listed(is_backoff.size());
  for (std::size_t t = 0; t < observations.starts.back(); ++t) {
    const std::optional<std::size_t> word = word_of(observations.states, t, is_backoff);
    if (!word || is_listed[observations.states.ids[*word]]) continue;
    words.push_back({observations.states.ids[*word], t});
    is_listed[words.back().attribute] = true;
  }
  return words;
}

// Forgets the attributes that are too rare, and counts each token by its label's class weight.
void adjust_counts(TrainingPlan& plan) {
  ChainWeights& counts = plan.parts.weights;
  for (std::size_t row = counts.state_row(0); plan.options.min_count > 0 && row < counts.num_rows();
       ++row) {
    const std::span values(counts.values.data() + counts.starts[row], counts.row_size(row));
    if (std::reduce(values.begin(), values.end(), 0.0) < plan.options.min_count)
      std::ranges::fill(values, 0);
  }
  if (plan.class_weights.empty()) return;
  for (std::size_t k = 0; k < counts.values.size(); ++k)
    counts.values[k] *= static_cast<float>(plan.class_weights[counts.labels[k]]);
  for (auto* totals : {&plan.parts.label_counts.all, &plan.parts.label_counts.first})
    std::ranges::transform(*totals, plan.class_weights, totals->begin(), std::multiplies());
}

}  // namespace

TrainResult train_generative(TrainingPlan plan, LabelledData data, const ThreadPool& pool) {
  const TrainOptions& options = plan.options;
  SequenceModel::Parts& parts = plan.parts;
  Observations& observations = data.observations;
  const Labelling& labelling = data.labelling;
  const Attributes& states = observations.states;
  if (const auto negative = std::ranges::find_if(states.values, [](float x) { return x < 0; });
      negative != states.values.end()) {
    const std::size_t attribute =
        states.ids[static_cast<std::size_t>(negative - states.values.begin())];
    throw Error(fmt::format(
        "the attribute {} has the value {}, but {} counts values, and so needs them to be 0 or "
        "more. crf, memm and logistic take any.",
        in_quotes(parts.featurizer.states.name(attribute)), *negative, name_of(parts.kind)));
  }

  const std::vector<bool> is_backoff = backoff_attributes(parts.featurizer.states);
  const AttributeFeatures features(observations, labelling,
                                   {UnseenWeights::none, parts.has_transitions(), true});
  observations.states.values = values_to_count(observations, labelling, is_backoff);
  throw_if_cancelled(options.fit.stop);
  parts.weights = features.unpack(observed_counts(SoftmaxProblem(
      features.compile(observations, pool, labelling.previous_labels(observations.starts)),
      observations.starts, labelling)));
  throw_if_cancelled(options.fit.stop);
  parts.label_counts = count_labels(observations, labelling, options.smoothing);
  parts.training.weights = features.size();
  adjust_counts(plan);
  parts.training.l1 = parts.training.l2 = 0;

  SequenceModel model(std::move(parts));
  const double loss =
      0 - model.generative()->log_likelihood(model.weights(), model.label_counts(), states,
                                             distinct_words(observations, is_backoff));
  return {std::move(model).with_objective(loss), {.objective = loss}};
}

}  // namespace sepset
