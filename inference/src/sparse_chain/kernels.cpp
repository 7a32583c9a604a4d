// Takes scores from the tables to the states, and probabilities back. Compiled once per target.

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse_chain/kernels.cpp"
#include <hwy/foreach_target.h>

#include "sparse_chain/sweeps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

template <class T>
bool is_valid(std::span<const T> scores) {
  auto valid = hn::FirstN(Tag<T>(), lanes<T>);
  for (std::size_t j = 0; j < scores.size(); j += lanes<T>)
    valid = hn::And(valid, hn::Lt(load(&scores[j]), splat(infinity<T>)));
  return hn::AllTrue(Tag<T>(), valid);
}

// A state selects one entry of a table, so the largest of its terms is the only one.
template <class T>
void score_states(Lattice<T>& lattice, std::span<const std::span<const T>> tables) {
  const std::size_t length = lattice.length;
  const std::size_t stride = lattice.stride;
  make_room(lattice.log_states, length * stride);
  T* const rows = lattice.log_states.data();
  for (std::size_t k = 0; k < tables.size(); ++k) {
    LaneTerms<MaxPlus<T>, T>(lattice.from_tables[k])
        .for_each_product(tables[k].data(), tables[k].size() / length, length, stride,
                          [=](std::size_t t, std::size_t j, Vec<T> scores) HWY_ATTR {
                            T* const at = rows + t * stride + j;
                            store(k == 0 ? scores : hn::Add(scores, load(at)), at);
                          });
  }
  T* const last = rows + (length - 1) * stride;
  for (std::size_t j = 0; j < stride; j += lanes<T>) {
    store(hn::Add(load(rows + j), load(&lattice.start_scores[j])), rows + j);
    store(hn::Add(load(last + j), load(&lattice.end_scores[j])), last + j);
  }
}

template <class T>
HWY_INLINE Vec<T> above(T noise, Vec<T> probabilities) {
  return hn::IfThenElseZero(hn::Gt(probabilities, splat(noise)), probabilities);
}

template <class T>
void table_marginals(const Lattice<T>& lattice, std::size_t table, T* out) {
  const std::size_t size = padded(lattice.graph->tables[table].size);
  LaneTerms<Scaled<T>, T>(lattice.to_tables[table])
      .for_each_product(lattice.beliefs.data(), lattice.stride, lattice.length, size,
                        [=, noise = lattice.noise](std::size_t t, std::size_t j, Vec<T> sums)
                            HWY_ATTR { store(above(noise, sums), out + t * size + j); });
}

// sums(term) += Sum_t alpha(t - 1, from) link(from, to) beta(t, to), for t from `first` to `end`.
template <class Ring, class T>
void add_link_terms(const Lattice<T>& lattice, std::size_t first, std::size_t end, T* sums) {
  constexpr std::size_t tile = 4;  // Terms that share the reading of beta.
  const LaneTerms<Ring, T> terms(lattice.forward);
  const std::size_t width = lattice.width;
  for (std::size_t j = 0; j < lattice.stride; j += lanes<T>) {
    const std::size_t last = terms.first(j + lanes<T>);
    for (std::size_t term = terms.first(j); term < last; term += tile) {
      Vec<T> totals[tile];
      for (auto& total : totals) total = splat<T>(0);
      for (std::size_t at = first * width; at < end * width; at += width) {
        const Vec<T> beta = load(&lattice.beta[at + j]);
        for (std::size_t r = 0; r < tile; ++r) {
          const std::size_t k = std::min(term + r, last - 1);
          const Vec<T> ends = Ring::times(terms.pick(k, &lattice.alpha[at - width]), beta);
          totals[r] = hn::Add(
              totals[r],
              is_scaled<Ring, T> ? ends : Ring::probability(Ring::times(ends, terms.weight(k))));
        }
      }
      for (std::size_t r = 0; r < tile && term + r < last; ++r) {
        T* const sum = sums + (term + r) * lanes<T>;
        const Vec<T> weight = is_scaled<Ring, T> ? terms.weight(term + r) : splat<T>(1);
        store(hn::MulAdd(totals[r], weight, load(sum)), sum);
      }
    }
  }
}

template <class T>
void link_marginals(Lattice<T>& lattice, T* out) {
  constexpr std::size_t run = 64;  // Positions at a time: in cache, and far from overflow.
  const std::size_t size = lattice.forward.starts[lattice.stride / lanes<T>] * lanes<T>;
  make_room(lattice.scratch, size);
  T* const sums = lattice.scratch.data();
  std::fill_n(sums, size, T{0});
  const auto add =
      lattice.space == Space::scaled ? add_link_terms<Scaled<T>, T> : add_link_terms<LogAdd<T>, T>;
  for (std::size_t first = 1; first < lattice.length; first += run)
    add(lattice, first, std::min(first + run, lattice.length), sums);
  for (std::size_t j = 0; j < size; j += lanes<T>)
    store(above(lattice.noise, load(sums + j)), sums + j);
  const std::uint32_t* const slots = lattice.forward.slots.data();
  for (std::size_t k = 0, end = lattice.graph->links.size(); k < end; ++k) out[k] = sums[slots[k]];
}

// Repeats a stretch of the forward sweep, with its totals, but without the states that are ruled
// out.
template <class Ring, class T>
double probability_in(Lattice<T>& lattice, std::size_t first,
                      std::span<const std::uint8_t> allowed) {
  const StateGraph& graph = *lattice.graph;
  const LaneTerms<Ring, T> terms(lattice.forward);
  const T* const states = (is_scaled<Ring, T> ? lattice.scaled_states : lattice.log_states).data();
  const std::size_t stride = lattice.stride;
  make_room(lattice.scratch, stride + lattice.width);
  T* const incoming = lattice.scratch.data();
  T* const row = incoming + stride;
  std::copy_n(&lattice.incoming[first * stride], stride, incoming);
  std::size_t t = first;
  for (;; ++t) {
    for (State s = 0; s < graph.num_states(); ++s)
      incoming[s] = allowed[graph.label(s)] != 0 ? incoming[s] : Ring::zero;
    allowed = allowed.subspan(graph.num_labels());
    if (allowed.empty()) break;
    for (std::size_t j = 0; j < stride; j += lanes<T>)
      store(Ring::times(load(incoming + j), load(states + t * stride + j)), row + j);
    finish_row(terms, stride, lattice.width, lattice.alpha_totals[t], row);
    for (std::size_t j = 0; j < stride; j += lanes<T>) store(terms.product(j, row), incoming + j);
  }
  const T sum = Scaled<T>::total(stride, [&](std::size_t j) HWY_ATTR {
    const Vec<T> beta = load(&lattice.beta[t * lattice.width + j]);
    return Ring::probability(Ring::times(load(incoming + j), beta));
  });
  return sum > lattice.noise ? std::min<double>(sum, 1) : 0;
}

template <class T>
double probability(Lattice<T>& lattice, std::size_t first, std::span<const std::uint8_t> allowed) {
  return lattice.space == Space::scaled ? probability_in<Scaled<T>>(lattice, first, allowed)
                                        : probability_in<LogAdd<T>>(lattice, first, allowed);
}

}  // namespace

template <class T>
constexpr SparseChainKernels<T> sparse_kernels = {
    lanes<T>,       is_valid<T>,        score_states<T>,   sum_product<T>,
    max_product<T>, table_marginals<T>, link_marginals<T>, probability<T>};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

template <class T>
const SparseChainKernels<T>& sparse_chain_kernels() {
  static const SparseChainKernels<T>* const chosen = SEPSET_DISPATCH(sparse_kernels<T>);
  return *chosen;
}

template const SparseChainKernels<float>& sparse_chain_kernels();
template const SparseChainKernels<double>& sparse_chain_kernels();

}  // namespace sepset
#endif
