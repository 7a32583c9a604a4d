#include "chain_data.hpp"

#include <cmath>

#include "sepset/graph/support/random.hpp"

namespace sepset::test {
namespace {

void add_token(const Recipe& recipe, Random& random, Attributes& to) {
  const std::size_t count = recipe.dense ? to.count : std::min(recipe.per_token, to.count);
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t id = recipe.dense ? k : random.below(1 + random.below(to.count));
    const double scale =
        recipe.values == Values::badly_scaled ? std::pow(10.0, static_cast<double>(id % 4) - 2) : 1;
    to.ids.resize(to.ids.size() + recipe.repeats, static_cast<std::uint32_t>(id));
    if (recipe.values == Values::ones) continue;
    to.values.resize(to.ids.size(), static_cast<float>(scale * random.uniform(-2, 2)));
  }
  to.starts.push_back(to.ids.size());
}

Observations draw_observations(const Recipe& recipe) {
  Random random(recipe.seed);
  Observations observations{.states = {recipe.attributes}, .edges = {recipe.edge_attributes}};
  for (std::size_t s = 0; s < recipe.sequences; ++s) {
    const std::size_t length = 1 + random.below(recipe.max_length);
    observations.starts.push_back(observations.starts.back() + length);
    for (std::size_t t = 0; t < length; ++t) {
      add_token(recipe, random, observations.states);
      add_token(recipe, random, observations.edges);
    }
  }
  return observations;
}

Labelling draw_labels(const Recipe& recipe, const Observations& observations) {
  Random random(recipe.seed + 1);
  Labelling labelling{recipe.labels};
  std::size_t label = 0;
  for (std::size_t t = 0; t < observations.starts.back(); ++t) {
    std::size_t suggested = label;
    observations.states.for_each(t, [&](auto id, float value) {
      if (value > 0) suggested = id;
    });
    const double luck = random.uniform();
    label = (luck < 0.7 ? suggested : luck < 0.9 ? label + 1 : random.below(1000)) % recipe.labels;
    labelling.labels.push_back(static_cast<Label>(label));
  }
  for (std::size_t s = 0; recipe.importance && s < recipe.sequences; ++s) {
    labelling.importance.push_back(s % 5 == 1 ? 0 : random.uniform(0.1, 3));
  }
  return labelling;
}

}  // namespace

double score(const ChainWeights& weights, const Observations& observations, std::size_t first,
             std::span<const Label> path) {
  double sum = 0;
  for (std::size_t t = 0; t < path.size(); ++t) {
    observations.states.for_each(first + t, [&](auto id, double value) {
      sum += value * weights.weight(weights.state_row(id), path[t]);
    });
    if (t == 0) continue;
    sum += weights.weight(ChainWeights::transition_row(path[t - 1]), path[t]);
    observations.edges.for_each(first + t, [&](auto id, double value) {
      sum += value * weights.weight(weights.edge_row(id, path[t - 1]), path[t]);
    });
  }
  return sum;
}

bool advance(Path& path, std::size_t labels) {
  for (Label& label : path) {
    if (++label < labels) return true;
    label = 0;
  }
  return false;
}

ChainData::ChainData(const Recipe& recipe)
    : observations(draw_observations(recipe)),
      labelling(draw_labels(recipe, observations)),
      features(observations, labelling, recipe.options),
      problem(features.compile(observations, ThreadPool(2)), observations.starts, labelling) {}

double ChainData::enumerated_loss(const ChainWeights& weights) const {
  double loss = 0;
  for (std::size_t s = 0; s < observations.num_sequences(); ++s) {
    const std::size_t first = observations.starts[s];
    Path path(observations.length(s));
    double partition = 0;
    for (bool more = true; more; more = advance(path, labelling.num_labels)) {
      partition += std::exp(score(weights, observations, first, path));
    }
    const double gold =
        score(weights, observations, first, {&labelling.labels[first], path.size()});
    const double importance = labelling.importance.empty() ? 1 : labelling.importance[s];
    loss += importance * (std::log(partition) - gold);
  }
  return loss;
}

}  // namespace sepset::test
