#include "graph/local_losses.hpp"

#include <algorithm>

#include "sepset/inference/softmax.hpp"

namespace sepset::crf {

Ragged<Link> links_of(const GraphStructure& structure) {
  std::vector<std::uint32_t> counts(structure.num_variables(), 0);
  for (std::size_t f = 0; f < structure.num_factors(); ++f) {
    for (const Variable v : structure.scope(f)) ++counts[v];
  }
  Ragged<Link> links;
  for (const std::uint32_t count : counts) links.add_row(count);
  for (std::uint32_t f = 0; f < structure.num_factors(); ++f) {
    const std::span<const Variable> scope = structure.scope(f);
    std::size_t step = 1;
    for (std::size_t k = scope.size(); k-- > 0;) {
      links[scope[k]][--counts[scope[k]]] = {f, static_cast<std::uint32_t>(step)};
      step *= k + 1 == scope.size() ? structure.stride() : structure.num_states(scope[k]);
    }
  }
  return links;
}

template <class T>
double LocalLosses<T>::normalise_sites(std::size_t sites, std::size_t stride, double share,
                                       std::span<const T> scores, std::span<T> out) {
  rows_.assign(sites * stride, static_cast<T>(forbidden));
  std::size_t started = 0;
  for (const auto [first, step, size, row] : slices_) {
    T* const sums = &rows_[row * stride];
    if (row == started) std::fill_n(&rows_[started++ * stride], size, T{0});
    for (std::size_t j = 0; j < size; ++j) sums[j] += scores[first + j * step];
  }
  probabilities_.resize(out.empty() ? 0 : rows_.size());
  const double log_partition = softmax_rows<T>(rows_, stride, probabilities_);
  if (!out.empty()) {
    for (const auto [first, step, size, row] : slices_) {
      const T* const p = &probabilities_[row * stride];
      for (std::size_t j = 0; j < size; ++j) out[first + j * step] += static_cast<T>(share) * p[j];
    }
  }
  slices_.clear();
  return share * log_partition;
}

template <class T>
double LocalLosses<T>::pseudo_likelihood(const Piece& piece, const Ragged<Link>& links,
                                         const GraphExamples& examples, std::span<const T> scores,
                                         std::span<T> out) {
  constexpr std::uint32_t most_sites = 64;  // At a time, so that their rows stay in cache.
  const GraphStructure& structure = piece.wiring->structure();
  const auto stride = static_cast<std::uint32_t>(structure.stride());
  std::ranges::fill(out, 0);
  double total = 0;
  double share = 0;
  std::uint32_t sites = 0;
  for_each_site(piece, [&](const Site& site) {
    if (sites == most_sites || (sites > 0 && site.share != share)) {
      total += normalise_sites(std::exchange(sites, 0), stride, share, scores, out);
    }
    share = site.share;
    const std::span<const State> labels = examples.labels(piece.graph, site.labelling);
    const auto size = static_cast<std::uint32_t>(structure.num_states(site.variable));
    slices_.push_back({site.variable * stride, 1, size, sites});
    for (const auto [factor, step] : links[site.variable]) {
      const auto entry = static_cast<std::uint32_t>(structure.entry(factor, labels));
      slices_.push_back({entry - labels[site.variable] * step, step, size, sites});
    }
    ++sites;
  });
  return total + normalise_sites(sites, stride, share, scores, out);
}

// With -inf in the padding, a whole table is normalised as one long row.
template <class T>
double LocalLosses<T>::piecewise(const Wiring& wiring, std::span<const T> scores,
                                 std::span<T> out) {
  const GraphStructure& structure = wiring.structure();
  const std::size_t stride = structure.stride();
  const auto normalise = [&](std::size_t first, std::size_t size, std::size_t row_size) {
    return softmax_rows<T>(std::span(rows_).subspan(first, size), row_size,
                           out.empty() ? out : out.subspan(first, size));
  };
  std::ranges::fill(out, 0);
  rows_.assign(wiring.num_scores(), static_cast<T>(forbidden));
  for (Variable v = 0; v < structure.num_variables(); ++v) {
    std::copy_n(&scores[v * stride], structure.num_states(v), &rows_[v * stride]);
  }
  double total = normalise(0, structure.num_variables() * stride, stride);
  for (const Wiring::Table& table : wiring.tables()) {
    const std::size_t size = table.group->table_rows * stride;
    for (std::size_t at = table.offset; at < table.offset + size; at += stride) {
      std::copy_n(&scores[at], table.group->table_columns, &rows_[at]);
    }
    total += static_cast<double>(table.num_factors) * normalise(table.offset, size, size);
    if (out.empty()) continue;
    for (T& p : out.subspan(table.offset, size)) p *= static_cast<T>(table.num_factors);
  }
  return total;
}

template class LocalLosses<float>;
template class LocalLosses<double>;

}  // namespace sepset::crf
