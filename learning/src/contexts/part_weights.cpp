#include "contexts/part_weights.hpp"

#include <algorithm>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// Ends a row of weights, which are given in any order.
void add_row(std::vector<std::pair<std::size_t, double>>& row, ChainWeights& weights) {
  std::ranges::sort(row);
  for (const auto& [label, value] : row) {
    if (static_cast<float>(value) == 0) continue;
    weights.labels.push_back(static_cast<std::uint16_t>(label));
    weights.values.push_back(static_cast<float>(value));
  }
  weights.starts.push_back(static_cast<std::uint32_t>(weights.values.size()));
  row.clear();
}

// Fills the rows of transitions, which `pairs` has left empty.
void add_triples(const LabelContexts& contexts, std::span<const double> values,
                 ChainWeights& pairs) {
  ChainWeights front{.starts = {0}};
  std::vector<std::pair<std::size_t, double>> row;
  const auto triples = contexts.triples();
  for (std::size_t first = 0, k = 0; first < pairs.num_labels; ++first) {
    for (; k < triples.size() && triples[k].first == first; ++k)
      row.emplace_back(triples[k].second, values[k]);
    add_row(row, front);
  }
  pairs.labels.insert(pairs.labels.begin(), front.labels.begin(), front.labels.end());
  pairs.values.insert(pairs.values.begin(), front.values.begin(), front.values.end());
  for (std::uint32_t& start : pairs.starts) start += front.starts.back();
  std::ranges::copy(front.starts, pairs.starts.begin());
}

// A chain has a row for each edge attribute and label before, where `edges` has one for all pairs.
void add_edge_rows(const ContextShape& shape, const ChainWeights& edges, ChainWeights& chain) {
  chain.num_edge_attributes = edges.num_state_attributes;
  std::vector<std::vector<std::pair<std::size_t, double>>> rows(chain.num_labels);
  for (std::size_t row = edges.state_row(0); row < edges.num_rows(); ++row) {
    for (std::size_t k = edges.starts[row]; k < edges.starts[row + 1]; ++k) {
      if (edges.values[k] == 0) continue;
      const LabelPair pair = shape.pairs[edges.labels[k]];
      rows[pair.first].emplace_back(pair.second, edges.values[k]);
    }
    for (auto& own : rows) add_row(own, chain);
  }
}

// The reverse.
ChainWeights edges_of(const LabelContexts& contexts, const ChainWeights& chain, std::size_t count) {
  const std::size_t others = contexts.shape().pairs.size();
  ChainWeights edges{others + 1, count};
  edges.starts.assign(edges.state_row(0) + 1, 0);
  std::vector<std::pair<std::size_t, double>> row;
  for (std::size_t attribute = 0; attribute < count; ++attribute) {
    for (Label from = 0; attribute < chain.num_edge_attributes && from < chain.num_labels; ++from) {
      const std::size_t own = chain.edge_row(attribute, from);
      for (std::size_t k = chain.starts[own]; k < chain.starts[own + 1]; ++k) {
        const std::size_t pair = contexts.pair_of(from, chain.labels[k]);
        if (pair != others) row.emplace_back(pair, chain.values[k]);
      }
    }
    add_row(row, edges);
  }
  return edges;
}

// Appends the rows of `from` between `first` and `end`, and then empty ones up to `total` in all.
void copy_rows(const ChainWeights& from, std::size_t first, std::size_t end, std::size_t total,
               ChainWeights& to) {
  for (std::size_t row = first; row < end; ++row)
    to.starts.push_back(to.starts.back() + static_cast<std::uint32_t>(from.row_size(row)));
  to.starts.resize(total + 1, to.starts.back());
  const auto append = [&](const auto& all, auto& some) {
    some.insert(some.end(), all.data() + from.starts[first], all.data() + from.starts[end]);
  };
  append(from.labels, to.labels);
  append(from.values, to.values);
}

}  // namespace

std::vector<ChainWeights> to_tables(const LabelContexts& contexts, PartWeights weights) {
  std::vector<ChainWeights> tables = std::move(weights.parts);
  if (contexts.shape().has_triples) add_triples(contexts, weights.triples, tables[1]);
  if (tables.size() > contexts.tables().size()) {
    add_edge_rows(contexts.shape(), tables.back(), tables[0]);
    tables.pop_back();
  }
  return tables;
}

PartWeights to_parts(const LabelContexts& contexts, std::span<const ChainWeights* const> tables,
                     std::span<const std::size_t> attributes) {
  const auto is_within = [](const ChainWeights* own, const LabelContexts::Table& table) {
    return own->num_labels <= table.columns;
  };
  if (!std::ranges::equal(tables, contexts.tables(), is_within))
    throw Error("the weights to keep do not fit the contexts of the labels.");
  PartWeights weights;
  for (std::size_t k = 0; k < tables.size(); ++k) {
    const ChainWeights& table = *tables[k];
    ChainWeights part{contexts.tables()[k].columns, attributes[k], 0, {0}};
    const std::size_t shared = std::min(table.num_state_attributes, attributes[k]);
    copy_rows(table, 0, k == 0 ? table.state_row(0) : 0, part.state_row(0), part);
    copy_rows(table, table.state_row(0), table.state_row(shared), part.num_rows(), part);
    weights.parts.push_back(std::move(part));
  }
  if (attributes.size() > tables.size())
    weights.parts.push_back(edges_of(contexts, *tables[0], attributes.back()));
  for (const auto [first, second] : contexts.triples())
    weights.triples.push_back(first < tables[1]->num_labels ? tables[1]->weight(first, second) : 0);
  return weights;
}

}  // namespace sepset
