#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/sparse_chain_solver.hpp"
#include "sparse_chain/lattice.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace sepset {
namespace {

// While it lives, results below the normal range are 0. Unlikely states give many of them, and some
// processors take a hundred times as long over each.
struct WithoutSubnormals {
#ifdef __x86_64__
  unsigned before = _mm_getcsr();
  WithoutSubnormals() { _mm_setcsr(before | _MM_FLUSH_ZERO_ON); }
  WithoutSubnormals(const WithoutSubnormals&) = delete;
  ~WithoutSubnormals() { _mm_setcsr(before); }
#endif
};

template <class T>
LaneMatrix<T> transposed(std::vector<typename LaneMatrix<T>::Entry> entries, std::size_t outputs) {
  for (auto& [input, output] : entries) std::swap(input, output);
  return {entries, outputs, sparse_chain_kernels<T>().lanes};
}

template <class T>
void build_matrices(const StateGraph& graph, Lattice<T>& lattice) {
  const std::size_t lanes = sparse_chain_kernels<T>().lanes;
  const auto states = static_cast<State>(graph.num_states());
  const auto junctions = static_cast<std::uint32_t>(lattice.stride);  // Where they are in a row.
  std::vector<typename LaneMatrix<T>::Entry> entries;
  entries.reserve(graph.links.size() + states);
  for (const auto [from, to] : graph.links)
    entries.push_back({from < states ? from : from - states + junctions, to});
  for (State s = 0; s < states; ++s) {
    if (graph.junctions[s] != StateGraph::no_junction)
      entries.push_back({s, junctions + graph.junctions[s]});
  }
  lattice.forward = {entries, lattice.width, lanes};
  lattice.backward = transposed<T>(entries, lattice.width);

  for (const StateGraph::Table& table : graph.tables) {
    entries.clear();
    for (State s = 0; s < states; ++s) entries.push_back({table.entries[s], s});
    lattice.from_tables.emplace_back(entries, lattice.stride, lanes);
    lattice.to_tables.push_back(transposed<T>(entries, padded(table.size)));
  }
}

template <class T>
void list_arrivals(const StateGraph& graph, Lattice<T>& lattice) {
  using Arrival = typename Lattice<T>::Arrival;
  const std::size_t states = graph.num_states();
  std::vector<std::vector<std::uint32_t>> leaving(states + graph.num_junctions);
  for (std::uint32_t k = 0; k < graph.links.size(); ++k) leaving[graph.links[k].from].push_back(k);
  std::vector<std::pair<Label, State>> by_label;
  by_label.reserve(states);
  for (State s = 0; s < states; ++s) by_label.emplace_back(graph.label(s), s);
  std::ranges::sort(by_label);

  std::vector<std::vector<Arrival>> rows(states + 1);
  for (const auto& [label, s] : by_label) {
    for (const std::uint32_t k : leaving[s]) rows[graph.links[k].to].push_back({s, k});
    rows[states].push_back({s, 0});
    if (graph.junctions[s] == StateGraph::no_junction) continue;
    for (const std::uint32_t k : leaving[states + graph.junctions[s]])
      rows[graph.links[k].to].push_back({s, k});
  }
  for (const auto& row : rows) lattice.arrivals.add_row(row);
}

template <class T>
std::vector<Path> find_paths(Lattice<T>& lattice, std::size_t count) {
  if (lattice.length == 0) return {Path()};
  if (lattice.arrivals.empty()) list_arrivals(*lattice.graph, lattice);
  if (!lattice.has_best) sparse_chain_kernels<T>().max_product(lattice);
  lattice.has_best = true;
  return ranked_paths(lattice, count);
}

void require_size(std::size_t size, std::size_t expected, std::string_view what) {
  if (size == expected) return;
  throw Error(fmt::format("{} need {} numbers, but were given {}.", what, expected, size));
}

template <class T>
void require_valid(std::span<const T> scores) {
  if (sparse_chain_kernels<T>().is_valid(scores)) return;
  throw Error("the scores hold NaN or +inf; a score is finite or -inf.");
}

}  // namespace

template <class T>
SparseChainSolver<T>::SparseChainSolver(const StateGraph& graph)
    : lattice_(std::make_unique<Lattice<T>>()) {
  graph.check();
  Lattice<T>& lattice = *lattice_;
  lattice.graph = &graph;
  lattice.stride = padded(graph.num_states());
  lattice.width = lattice.stride + padded(graph.num_junctions);
  build_matrices(graph, lattice);
  lattice.start_scores.assign(lattice.stride, forbidden);
  lattice.end_scores = lattice.start_scores;
  for (State s = 0; s < graph.num_states(); ++s) {
    if (graph.may_start[s]) lattice.start_scores[s] = 0;
    if (graph.may_end[s]) lattice.end_scores[s] = 0;
  }
  lattice.links.assign(graph.links.size(), 0);
  lattice.links.resize(padded(graph.links.size() + 1), forbidden);
}

template <class T>
SparseChainSolver<T>::SparseChainSolver(SparseChainSolver&&) noexcept = default;
template <class T>
SparseChainSolver<T>& SparseChainSolver<T>::operator=(SparseChainSolver&&) noexcept = default;
template <class T>
SparseChainSolver<T>::~SparseChainSolver() = default;

template <class T>
void SparseChainSolver<T>::set_link_scores(std::span<const T> scores) {
  Lattice<T>& lattice = *lattice_;
  require_size(scores.size(), lattice.graph->links.size(), "the links");
  lattice.has_weights = lattice.has_log_weights = lattice.has_beliefs = lattice.has_best = false;
  std::ranges::copy(scores, lattice.links.begin());
  require_valid<T>(lattice.links);
}

template <class T>
void SparseChainSolver<T>::load(std::size_t length, std::span<const std::span<const T>> tables) {
  Lattice<T>& lattice = *lattice_;
  const auto& shapes = lattice.graph->tables;
  if (tables.size() != shapes.size())
    throw Error(fmt::format("there are scores for {} of {} tables.", tables.size(), shapes.size()));
  for (std::size_t k = 0; k < tables.size(); ++k) {
    require_size(tables[k].size(), length * padded(shapes[k].size), "a table's scores");
    require_valid(tables[k]);
  }
  lattice.length = length;
  lattice.has_beliefs = lattice.has_best = false;
  if (length > 0) sparse_chain_kernels<T>().score_states(lattice, tables);
}

template <class T>
double SparseChainSolver<T>::log_partition() {
  if (lattice_->length == 0) return 0;
  if (!lattice_->has_beliefs) {
    [[maybe_unused]] const WithoutSubnormals guard;
    sparse_chain_kernels<T>().sum_product(*lattice_);
  }
  lattice_->has_beliefs = true;
  return lattice_->log_partition;
}

template <class T>
void SparseChainSolver<T>::require_beliefs() {
  if (log_partition() == forbidden) throw Impossible();
}

template <class T>
void SparseChainSolver<T>::table_marginals(std::size_t table, std::span<T> out) {
  const std::size_t stride = padded(lattice_->graph->tables.at(table).size);
  require_size(out.size(), lattice_->length * stride, "a table's marginals");
  require_beliefs();
  sparse_chain_kernels<T>().table_marginals(*lattice_, table, out.data());
}

template <class T>
void SparseChainSolver<T>::link_marginals(std::span<T> out) {
  require_size(out.size(), lattice_->graph->links.size(), "the links");
  require_beliefs();
  [[maybe_unused]] const WithoutSubnormals guard;
  sparse_chain_kernels<T>().link_marginals(*lattice_, out.data());
}

template <class T>
double SparseChainSolver<T>::probability(std::size_t first, std::span<const std::uint8_t> allowed) {
  const std::size_t labels = lattice_->graph->num_labels();
  if (allowed.size() % labels != 0 || first + allowed.size() / labels > lattice_->length) {
    throw Error(fmt::format("{} flags from position {} on do not fit {} labels and {} positions.",
                            allowed.size(), first, labels, lattice_->length));
  }
  require_beliefs();
  return allowed.empty() ? 1 : sparse_chain_kernels<T>().probability(*lattice_, first, allowed);
}

template <class T>
void SparseChainSolver<T>::viterbi(std::span<State> path) {
  require_size(path.size(), lattice_->length, "the path's states");
  std::ranges::copy(find_paths(*lattice_, 1)[0], path.begin());
}

template <class T>
std::vector<ScoredPath> SparseChainSolver<T>::best_paths(std::size_t count) {
  std::vector<Path> paths = find_paths(*lattice_, count);
  if (count == 0) return {};
  std::vector<ScoredPath> scored;
  for (Path& path : paths) {
    const double score = log_score(*lattice_, path);
    scored.push_back({std::move(path), score, std::min(std::exp(score - log_partition()), 1.0)});
  }
  // Rounding in the search can swap near ties. The first path stays the one that viterbi() gives.
  std::ranges::stable_sort(scored.begin() + 1, scored.end(), std::greater(),
                           &ScoredPath::log_score);
  return scored;
}

template class SparseChainSolver<float>;
template class SparseChainSolver<double>;

}  // namespace sepset
