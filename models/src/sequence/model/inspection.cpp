#include "sepset/models/sequence/inspection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/strings.hpp"
#include "structures/structure_rules.hpp"

namespace sepset {
namespace {

// The chain's weights or a group's, with the names of their rows and labels.
struct NamedWeights {
  const ChainWeights& weights;
  const StringTable& labels;
  const Featurizer& featurizer;
  const StringTable* attributes = nullptr;  // In the place of the featurizer's.
  std::string_view group;

  explicit NamedWeights(const SequenceModel& model)
      : weights(model.weights()), labels(model.labels()), featurizer(model.featurizer()) {}
  NamedWeights(const SequenceModel& model, const WeightGroup& own)
      : weights(own.weights),
        labels(own.labels),
        featurizer(model.featurizer()),
        attributes(own.attributes ? &*own.attributes : nullptr),
        group(own.name) {}

  // The k-th weight, which stands in this row.
  [[nodiscard]] Weight at(std::size_t row, std::size_t k) const {
    Weight weight{.label = labels[weights.labels[k]], .value = weights.values[k], .group = group};
    if (row < weights.state_row(0)) {
      weight.previous = labels[row];
    } else if (row < weights.edge_row(0, 0)) {
      const std::size_t id = row - weights.state_row(0);
      weight.attribute =
          attributes != nullptr ? std::string((*attributes)[id]) : featurizer.states.name(id);
    } else {
      const std::size_t edge = row - weights.edge_row(0, 0);
      weight.attribute = featurizer.edges.name(edge / labels.size());
      weight.previous = labels[edge % labels.size()];
    }
    return weight;
  }

  void for_each(const std::function<void(const Weight&)>& visit) const {
    for (std::size_t row = 0; row < weights.num_rows(); ++row) {
      for (std::size_t k = weights.starts[row]; k < weights.starts[row + 1]; ++k)
        if (weights.values[k] != 0) visit(at(row, k));
    }
  }

  [[nodiscard]] std::vector<Weight> strongest(std::size_t first_row, std::size_t end_row,
                                              std::size_t count,
                                              std::optional<std::string_view> label) const {
    const Label only = label ? labels.find(*label) : StringTable::missing;
    std::vector<std::pair<float, std::uint32_t>> ranked;
    for (std::uint32_t k = weights.starts[first_row]; k < weights.starts[end_row]; ++k) {
      if (weights.values[k] != 0 && (!label || weights.labels[k] == only))
        ranked.emplace_back(-std::abs(weights.values[k]), k);
    }
    const auto top = std::span(ranked).first(std::min(count, ranked.size()));
    std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(top));
    std::vector<Weight> found;
    for (const auto& [size, k] : top) {
      const auto row = std::ranges::upper_bound(weights.starts, k) - weights.starts.begin() - 1;
      found.push_back(at(static_cast<std::size_t>(row), k));
    }
    return found;
  }
};

// What a state score holds beside the weights of its attributes.
std::string_view remainder_name(ModelKind kind) {
  if (kind == ModelKind::memm) return "(normalisation)";
  return is_generative(kind) ? "(word and base rates)" : "";
}

// The features that touch position t of a sequence, which begins at token `first`.
std::vector<Explanation::Reason> reasons_at(const SequenceModel& model,
                                            const Observations& observations, std::size_t first,
                                            std::size_t t, Label label, Label rival,
                                            std::span<const Neighbour> neighbours,
                                            const BasicChain<float>& chain) {
  const ChainWeights& weights = model.log_weights();
  std::vector<Explanation::Reason> reasons;
  const auto add = [&](std::string feature, float value, auto weight_for) {
    const double ours = value * weight_for(label);
    const double theirs = value * weight_for(rival);
    if (ours != 0 || theirs != 0) reasons.push_back({std::move(feature), ours, theirs});
  };
  observations.states.for_each(first + t, [&](std::size_t id, float value) {
    add(model.featurizer().states.name(id), value,
        [&](Label j) { return weights.weight(weights.state_row(id), j); });
  });
  if (!remainder_name(model.kind()).empty()) {
    add(std::string(remainder_name(model.kind())), 1, [&](Label j) {
      double rest = chain.state(t, j);
      observations.states.for_each(first + t, [&](std::size_t id, float value) {
        rest -= value * weights.weight(weights.state_row(id), j);
      });
      return rest;
    });
  }
  for (const Neighbour& other : neighbours) {
    const auto between = [&](std::size_t own_row, auto row_from) {
      return [&, own_row, row_from](Label j) {
        return other.row ? other.weights->weight(own_row, j)
                         : other.weights->weight(row_from(j), other.label);
      };
    };
    add(other.relation, 1, between(other.row.value_or(0), ChainWeights::transition_row));
    if (!other.edge_token) continue;
    observations.edges.for_each(*other.edge_token, [&](std::size_t id, float value) {
      const auto row_from = [&, id](Label from) { return other.weights->edge_row(id, from); };
      add(fmt::format("{} {}", model.featurizer().edges.name(id), other.relation), value,
          between(row_from(other.label), row_from));
    });
  }
  std::ranges::stable_sort(reasons, std::greater(),
                           [](const auto& r) { return std::abs(r.for_label - r.for_rival); });
  return reasons;
}

}  // namespace

void for_each_weight(const SequenceModel& model, const std::function<void(const Weight&)>& visit) {
  NamedWeights(model).for_each(visit);
  for (const WeightGroup& group : model.groups()) NamedWeights(model, group).for_each(visit);
}

StrongestWeights strongest_weights(const SequenceModel& model, std::size_t count,
                                   std::optional<std::string_view> label) {
  const auto knows_label = [&](const StringTable& labels) {
    return !label || labels.find(*label) != StringTable::missing;
  };
  if (label && !knows_label(model.labels()) &&
      std::ranges::none_of(model.groups(), knows_label, &WeightGroup::labels)) {
    throw Error(fmt::format("the model has no label {}.", in_quotes(*label)));
  }
  const NamedWeights chain(model);
  const ChainWeights& weights = model.weights();
  StrongestWeights found;
  found.transitions = chain.strongest(0, weights.state_row(0), count, label);
  found.states = chain.strongest(weights.state_row(0), weights.edge_row(0, 0), count, label);
  found.edges = chain.strongest(weights.edge_row(0, 0), weights.num_rows(), count, label);
  for (const WeightGroup& group : model.groups()) {
    found.groups.push_back(
        NamedWeights(model, group).strongest(0, group.weights.num_rows(), count, label));
  }
  return found;
}

std::vector<Explanation> explain(const SequenceModel& model, const Corpus& corpus,
                                 std::size_t sequence, const TagOptions& options) {
  require_ability(model.structure().kind, &Abilities::explanations, true, "explain its labels");
  if (sequence >= corpus.num_sequences()) {
    throw Error(
        fmt::format("there is no such sequence: the data have {}.", corpus.num_sequences()));
  }
  const Observations observations = model.observe(corpus);
  Tagger tagger(model, {options.well_formed_spans, true});
  const std::vector<std::size_t> passages = model.passages(corpus);
  const auto end = std::ranges::upper_bound(passages, sequence);
  const std::vector<Tagging> taggings = tagger.tag(corpus, observations, end[-1], *end);
  const Tagging& tagging = taggings[sequence - end[-1]];
  const Neighbours neighbours =
      rules_of(model.structure().kind).neighbours(model, {corpus, end[-1], taggings, sequence});
  const std::size_t labels = model.labels().size();
  SequenceScorer scorer(model);
  const BasicChain<float> chain = scorer.score(observations, sequence);
  std::vector<Explanation> explanations;
  for (std::size_t t = 0; t < tagging.labels.size(); ++t) {
    const double* const marginals = &tagging.marginals[t * labels];
    const Label label = tagging.labels[t];
    Label rival = label;
    for (Label j = 0; j < labels; ++j) {
      if (j != label && (rival == label || marginals[j] > marginals[rival])) rival = j;
    }
    explanations.push_back({model.labels()[label], marginals[label], model.labels()[rival],
                            marginals[rival],
                            reasons_at(model, observations, corpus.starts[sequence], t, label,
                                       rival, neighbours[t], chain)});
  }
  return explanations;
}

}  // namespace sepset
