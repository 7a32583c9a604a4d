#include "graph/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sepset/graph/support/error.hpp"

namespace sepset::crf {

Wiring::Wiring(const GraphSchema& schema, const SchemaLayout& layout, const GraphExamples& examples,
               std::size_t graph, const GraphTables& tables)
    : table_of_(tables.matrix_of), structure_(lay_out(schema, layout, examples, graph, tables)) {}

GraphShape Wiring::lay_out(const GraphSchema& schema, const SchemaLayout& layout,
                           const GraphExamples& examples, std::size_t graph,
                           const GraphTables& tables) {
  const std::size_t stride = layout.stride;
  GraphShape shape{.stride = stride};
  for (const KindId kind : examples.kinds(graph)) {
    shape.num_states.push_back(static_cast<State>(schema.num_states[kind]));
  }
  num_potentials_ = shape.num_states.size() * stride;
  for (const GraphTables::Source& matrix : tables.matrices) {
    tables_.push_back({&layout.groups[matrix.group], num_potentials_, num_potentials_});
    num_potentials_ += layout.groups[matrix.group].rows * stride;
  }
  num_scores_ = num_potentials_;
  for (Table& table : tables_) {
    if (!table.group->is_tied()) continue;
    table.offset = num_scores_;
    num_scores_ += table.group->table_rows * stride;
  }
  if (num_scores_ + stride > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(fmt::format("{}: it needs {} of scores; the limit for one graph is 17 GB.",
                            examples.name(graph),
                            format_bytes(4 * static_cast<double>(num_scores_))));
  }
  require_memory(24 * static_cast<double>(num_scores_), "the scores of " + examples.name(graph));

  const auto forbid = [&](const GroupLayout& group, std::size_t offset) {
    for (const std::size_t place : group.forbidden) {
      forbidden_.push_back(static_cast<std::uint32_t>(offset + place));
    }
  };
  for (const Table& table : tables_) forbid(*table.group, table.offset);
  for (std::size_t f = 0; f < examples.num_factors(graph); ++f) {
    const auto [group, scope, features] = examples.factor(graph, f);
    if (scope.size() == 1) {
      forbid(layout.groups[group], scope[0] * stride);
      continue;
    }
    Table& table = tables_[table_of_[shape.offsets.size()]];
    ++table.num_factors;
    shape.add_factor(scope, table.offset);
  }
  return shape;
}

std::uint32_t Wiring::selected(std::size_t factor, std::span<const State> labels) const {
  const std::size_t score = structure_.entry(factor, labels);
  const Table& table = tables_[table_of_[factor]];
  return static_cast<std::uint32_t>(
      table.group->is_tied() ? table.matrix + table.group->sources[score - table.offset] : score);
}

void Wiring::select(std::span<const State> labels, std::vector<std::uint32_t>& potentials) const {
  const std::size_t stride = structure_.stride();
  for (std::size_t v = 0; v < labels.size(); ++v) {
    potentials.push_back(static_cast<std::uint32_t>(v * stride + labels[v]));
  }
  for (std::size_t f = 0; f < table_of_.size(); ++f) potentials.push_back(selected(f, labels));
}

void Wiring::for_each_tied(auto visit) const {
  const std::size_t stride = structure_.stride();
  for (const Table& table : tables_) {
    const std::span<const std::uint32_t> sources = table.group->sources;
    for (std::size_t row = 0; row < sources.size(); row += stride) {
      for (std::size_t at = row, end = row + table.group->table_columns; at < end; ++at) {
        visit(table.offset + at, table.matrix + sources[at]);
      }
    }
  }
}

template <class T>
std::span<const T> Wiring::scores(std::span<const T> potentials, Buffer<T>& workspace) const {
  if (num_scores_ == num_potentials_ && forbidden_.empty()) return potentials;
  workspace.resize(num_scores_);
  const auto tied = std::copy_n(potentials.begin(), num_potentials_, workspace.begin());
  std::fill(tied, workspace.end(), T{0});
  for_each_tied([&](std::size_t score, std::size_t from) { workspace[score] = potentials[from]; });
  for (const std::uint32_t score : forbidden_) workspace[score] = static_cast<T>(forbidden);
  return workspace;
}

template <class T>
void Wiring::fold(std::span<const T> by_scores, std::span<T> by_potentials) const {
  std::copy_n(by_scores.begin(), num_potentials_, by_potentials.begin());
  for_each_tied([&](std::size_t score, std::size_t to) { by_potentials[to] += by_scores[score]; });
}

template <class T>
void Wiring::clamp(std::span<const State> labels, std::span<T> scores) const {
  const std::size_t stride = structure_.stride();
  for (std::size_t v = 0; v < labels.size(); ++v) {
    if (labels[v] == hidden_state) continue;
    const std::span<T> row = scores.subspan(v * stride, structure_.num_states(v));
    const T kept = row[labels[v]];
    std::ranges::fill(row, static_cast<T>(forbidden));
    row[labels[v]] = kept;
  }
}

template std::span<const float> Wiring::scores(std::span<const float>, Buffer<float>&) const;
template std::span<const double> Wiring::scores(std::span<const double>, Buffer<double>&) const;
template void Wiring::fold(std::span<const float>, std::span<float>) const;
template void Wiring::fold(std::span<const double>, std::span<double>) const;
template void Wiring::clamp(std::span<const State>, std::span<float>) const;
template void Wiring::clamp(std::span<const State>, std::span<double>) const;

}  // namespace sepset::crf
