#include "sepset/graph/chain.hpp"

#include <fmt/core.h>

#include "sepset/graph/support/error.hpp"

namespace sepset {

template <class Scalar>
double BasicChain<Scalar>::state(std::size_t position, Label label) const {
  if (!allowed.empty() && allowed[position * num_labels + label] == 0) return forbidden;
  double score = states[position * row_size() + label];
  if (position == 0 && !start.empty()) score += start[label];
  if (position + 1 == length && !end.empty()) score += end[label];
  return score;
}

template <class Scalar>
double BasicChain<Scalar>::log_score(std::span<const Label> path) const {
  check_shape();
  if (path.size() != length) {
    throw Error(fmt::format("the path has {} labels, but the chain has {} positions.", path.size(),
                            length));
  }
  check_labels(0, path);
  double score = 0;
  for (std::size_t t = 0; t < length; ++t) {
    score += state(t, path[t]);
    if (t > 0) score += transition(t - 1, path[t - 1], path[t]);
  }
  return score;
}

template <class Scalar>
void BasicChain<Scalar>::check_shape() const {
  if (num_labels == 0) throw Error("a chain needs at least one label.");
  if (row_size() < num_labels) {
    throw Error(fmt::format("a stride of {} cannot hold {} labels.", stride, num_labels));
  }
  const auto require = [&](std::string_view what, std::size_t size, std::size_t needed) {
    if (size == needed) return;
    throw Error(fmt::format("a chain of length {} with {} labels needs {} {}, but was given {}.",
                            length, num_labels, needed, what, size));
  };
  require("state scores", states.size(), length * row_size());
  if (!shares_transitions()) {
    require("transition scores (or one matrix for all positions)", transitions.size(),
            (std::max<std::size_t>(length, 1) - 1) * num_labels * row_size());
  }
  if (!start.empty()) require("start scores", start.size(), num_labels);
  if (!end.empty()) require("end scores", end.size(), num_labels);
  if (!allowed.empty()) require("flags for allowed labels", allowed.size(), length * num_labels);
}

template <class Scalar>
void BasicChain<Scalar>::check_labels(std::size_t first_position,
                                      std::span<const Label> labels) const {
  if (first_position > length || labels.size() > length - first_position) {
    throw Error(fmt::format("{} labels from position {} do not fit in a chain of length {}.",
                            labels.size(), first_position, length));
  }
  for (const Label label : labels) {
    if (label < num_labels) continue;
    throw Error(fmt::format("there is no label {}: the chain has {} labels.", label, num_labels));
  }
}

template struct BasicChain<float>;
template struct BasicChain<double>;

FactorGraph to_factor_graph(const Chain& chain) {
  chain.check_shape();
  const std::size_t labels = chain.num_labels;
  FactorGraph graph;
  std::vector<double> scores(labels);
  for (std::size_t t = 0; t < chain.length; ++t) {
    for (Label j = 0; j < labels; ++j) scores[j] = chain.state(t, j);
    graph.add_factor({graph.add_variable(labels)}, scores);
  }
  scores.resize(labels * labels);
  FactorGraph::Table table{};
  for (Variable t = 0; t + 1 < chain.length; ++t) {
    if (t == 0 || !chain.shares_transitions()) {
      for (Label i = 0; i < labels; ++i) {
        for (Label j = 0; j < labels; ++j) scores[i * labels + j] = chain.transition(t, i, j);
      }
      table = graph.add_table(scores);
    }
    graph.add_factor({t, t + 1}, table);
  }
  return graph;
}

}  // namespace sepset
