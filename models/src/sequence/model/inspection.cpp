#include "sepset/models/sequence/inspection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

// The k-th of the model's weights, which stands in this row.
Weight weight_at(const SequenceModel& model, std::size_t row, std::size_t k) {
  const ChainWeights& weights = model.weights();
  const std::size_t labels = weights.num_labels;
  Weight weight{.label = model.labels()[weights.labels[k]], .value = weights.values[k]};
  if (row < weights.state_row(0)) {
    weight.previous = model.labels()[row];
  } else if (row < weights.edge_row(0, 0)) {
    weight.attribute = model.featurizer().states.name(row - weights.state_row(0));
  } else {
    const std::size_t edge = row - weights.edge_row(0, 0);
    weight.attribute = model.featurizer().edges.name(edge / labels);
    weight.previous = model.labels()[edge % labels];
  }
  return weight;
}

std::vector<Weight> strongest_in(const SequenceModel& model, std::size_t first_row,
                                 std::size_t end_row, std::size_t count,
                                 std::optional<Label> label) {
  const ChainWeights& weights = model.weights();
  std::vector<std::pair<float, std::uint32_t>> ranked;
  for (std::uint32_t k = weights.starts[first_row]; k < weights.starts[end_row]; ++k) {
    if (weights.values[k] != 0 && (!label || weights.labels[k] == *label))
      ranked.emplace_back(-std::abs(weights.values[k]), k);
  }
  const auto top = std::span(ranked).first(std::min(count, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(top));
  std::vector<Weight> strongest;
  for (const auto& [size, k] : top) {
    const auto row = std::ranges::upper_bound(weights.starts, k) - weights.starts.begin() - 1;
    strongest.push_back(weight_at(model, static_cast<std::size_t>(row), k));
  }
  return strongest;
}

// What a state score holds beside the weights of its attributes.
std::string_view remainder_name(ModelKind kind) {
  if (kind == ModelKind::memm) return "(normalisation)";
  return is_generative(kind) ? "(word and base rates)" : "";
}

// The features that touch position t of a tagged sequence, which begins at token `first`.
std::vector<Explanation::Reason> reasons_at(const SequenceModel& model,
                                            const Observations& observations, std::size_t first,
                                            const Path& path, std::size_t t, Label rival,
                                            const BasicChain<float>& chain) {
  const ChainWeights& weights = model.log_weights();
  std::vector<Explanation::Reason> reasons;
  const auto add = [&](std::string feature, float value, auto weight_for) {
    const double ours = value * weight_for(path[t]);
    const double theirs = value * weight_for(rival);
    if (ours != 0 || theirs != 0) reasons.push_back({std::move(feature), ours, theirs});
  };
  // The transition into position `to`, plain and with each edge attribute there.
  const auto add_transitions = [&](std::size_t to, const std::string& relation) {
    const auto between = [&](auto row_from) {
      return [&, row_from](Label j) {
        return to == t ? weights.weight(row_from(path[t - 1]), j)
                       : weights.weight(row_from(j), path[to]);
      };
    };
    add(relation, 1, between(ChainWeights::transition_row));
    observations.edges.for_each(first + to, [&](std::size_t id, float value) {
      add(fmt::format("{} {}", model.featurizer().edges.name(id), relation), value,
          between([&, id](Label from) { return weights.edge_row(id, from); }));
    });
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
  if (t > 0) add_transitions(t, fmt::format("after {}", model.labels()[path[t - 1]]));
  if (t + 1 < path.size())
    add_transitions(t + 1, fmt::format("before {}", model.labels()[path[t + 1]]));
  std::ranges::stable_sort(reasons, std::greater(),
                           [](const auto& r) { return std::abs(r.for_label - r.for_rival); });
  return reasons;
}

}  // namespace

void for_each_weight(const SequenceModel& model, const std::function<void(const Weight&)>& visit) {
  const ChainWeights& weights = model.weights();
  for (std::size_t row = 0; row < weights.num_rows(); ++row) {
    for (std::size_t k = weights.starts[row]; k < weights.starts[row + 1]; ++k)
      if (weights.values[k] != 0) visit(weight_at(model, row, k));
  }
}

StrongestWeights strongest_weights(const SequenceModel& model, std::size_t count,
                                   std::optional<std::string_view> label) {
  const auto only = label ? std::optional(model.labels().find(*label)) : std::nullopt;
  if (label && only == StringTable::missing)
    throw Error(fmt::format("the model has no label {}.", in_quotes(*label)));
  const ChainWeights& weights = model.weights();
  return {strongest_in(model, 0, weights.state_row(0), count, only),
          strongest_in(model, weights.state_row(0), weights.edge_row(0, 0), count, only),
          strongest_in(model, weights.edge_row(0, 0), weights.num_rows(), count, only)};
}

std::vector<Explanation> explain(const SequenceModel& model, const Corpus& corpus,
                                 std::size_t sequence, const TagOptions& options) {
  if (sequence >= corpus.num_sequences()) {
    throw Error(
        fmt::format("there is no such sequence: the data have {}.", corpus.num_sequences()));
  }
  const Observations observations = model.featurizer().observe(corpus);
  const Tagging tagging =
      Tagger(model, {options.well_formed_spans, true}).tag(observations, sequence);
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
                            reasons_at(model, observations, corpus.starts[sequence], tagging.labels,
                                       t, rival, chain)});
  }
  return explanations;
}

}  // namespace sepset
