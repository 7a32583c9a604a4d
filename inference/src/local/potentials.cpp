#include "local/potentials.hpp"

#include <algorithm>

#include "sepset/graph/table_memo.hpp"

namespace sepset::local {
namespace {

double peak_of(std::span<const double> table) { return std::ranges::max(table); }

// Returns the sum of the shifts.
template <class T>
double load_unary(const FactorGraph& graph, const Layout& layout, Buffer<T>& unary) {
  Buffer<double> sums(layout.sizes().rows, 0.0);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    if (scope.size() != 1) continue;
    double* const row = &sums[layout.address(scope[0], 0)];
    const std::size_t width = layout.block_of(scope[0]).width;
    for (std::size_t s = 0; s < table.size(); ++s) row[s * width] += table[s];
  }
  unary.assign(sums.size(), static_cast<T>(forbidden));
  double shifts = 0;
  for (const Block& block : layout.blocks()) {
    const std::size_t end = std::size_t{block.states} * block.width;
    for (std::uint32_t lane = 0; lane < block.width; ++lane) {
      const double* const from = &sums[block.row + std::min(lane, block.size - 1)];
      double peak = forbidden;
      for (std::size_t at = 0; at < end; at += block.width) peak = std::max(peak, from[at]);
      for (std::size_t at = 0; at < end; at += block.width) {
        unary[block.row + lane + at] = narrow<T>(from[at] - peak);
      }
      if (lane < block.size) shifts += peak;
    }
  }
  return shifts;
}

// Copies a table so that the variable's state runs fastest, with `width` between entries.
template <class T>
void turn_table(const FactorGraph& graph, const FactorGraph::Factor& factor, Variable v,
                double peak, double scale, std::size_t width, T* to) {
  const std::size_t stride = stride_of(graph, factor.scope, v);
  const std::size_t slab = stride * graph.num_states(v);
  for (std::size_t start = 0; start < factor.log_potentials.size(); start += slab) {
    const double* const from = &factor.log_potentials[start];
    for (std::size_t row = 0; row < stride; ++row) {
      for (std::size_t at = row; at < slab; at += stride, to += width) {
        *to = from[at] == forbidden ? static_cast<T>(forbidden)
                                    : narrow<T>((from[at] - peak) * scale);
      }
    }
  }
}

// Of a square table; 0 if it has none, or none narrow enough to pay.
template <class T>
std::uint16_t band_of(const T* table, std::size_t states) {
  const T far = table[states - 1];
  std::size_t band = states - 1;
  while (band > 1 && table[band - 1] == far) --band;
  if (4 * band > states || far == forbidden || *std::min_element(table, table + band) < far)
    return 0;
  for (const T* row = table + states; row < table + states * states; row += states) {
    const bool slides = std::equal(row + 1, row + states, row - states);
    if (!slides || row[0] != table[(row - table) / states]) return 0;
  }
  return static_cast<std::uint16_t>(band);
}

template <class T>
std::vector<std::uint16_t> find_bands(const Layout& layout, const Buffer<T>& tables) {
  constexpr std::size_t fewest_states = 12;  // A smaller table is contracted as quickly.
  std::vector<std::uint16_t> bands;
  std::vector<std::pair<std::size_t, std::uint16_t>> by_table;  // Owners come in its order.
  for (const Block& block : layout.blocks()) {
    for (std::size_t k = 0;
         block.width == 1 && block.states >= fewest_states && k < block.num_slots; ++k) {
      const Slot& slot = layout.slots(block)[k];
      if (slot.num_links != 1 || slot.rows != block.states) continue;
      if (slot.owns_table)
        by_table.emplace_back(slot.table, band_of(&tables[slot.table], block.states));
      const auto owner = slot.owns_table ? by_table.end() - 1
                                         : std::ranges::lower_bound(
                                               by_table, std::pair(slot.table, std::uint16_t{0}));
      if (owner->second == 0) continue;
      bands.resize(layout.blocks().back().first_slot + layout.blocks().back().num_slots);
      bands[block.first_slot + k] = owner->second;
    }
  }
  return bands;
}

}  // namespace

template <class T>
Potentials<T> load_potentials(const FactorGraph& graph, const Layout& layout,
                              const ThreadPool& pool, std::span<const double> weights) {
  Potentials<T> potentials;
  potentials.constant = load_unary(graph, layout, potentials.unary);
  Buffer<double> peaks(graph.num_factors());
  TableMemo known_peak(peak_of);
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    if (scope.size() == 1) continue;
    peaks[f] = known_peak(table);
    potentials.constant += peaks[f];
  }

  potentials.tables.resize(layout.sizes().tables + layout.lanes());
  std::ranges::fill(std::span(potentials.tables).last(layout.lanes()), 0);
  const auto load_slot = [&](const Block& block, const Slot& slot) {
    for (std::size_t lane = 0; lane < block.width; ++lane) {
      const std::uint32_t f = layout.factors(slot)[lane];
      turn_table(graph, graph.factor(f), layout.variables(block)[lane], peaks[f],
                 weights.empty() ? 1 : 1 / weights[f], block.width,
                 &potentials.tables[slot.table + lane]);
    }
  };
  layout.in_parallel(pool, layout.blocks(), [&](std::size_t, std::span<const Block> blocks) {
    for (const Block& block : blocks) {
      for (const Slot& slot : layout.slots(block)) {
        if (slot.owns_table) load_slot(block, slot);
      }
    }
  });
  potentials.bands = find_bands(layout, potentials.tables);
  return potentials;
}

template Potentials<float> load_potentials(const FactorGraph&, const Layout&, const ThreadPool&,
                                           std::span<const double>);
template Potentials<double> load_potentials(const FactorGraph&, const Layout&, const ThreadPool&,
                                            std::span<const double>);

double largest_spread(const FactorGraph& graph) {
  TableMemo spread_of([](std::span<const double> table) {
    const double peak = peak_of(table);
    double lowest = peak;
    for (const double entry : table) lowest = std::min(lowest, entry == forbidden ? peak : entry);
    return lowest == peak ? 0 : peak - lowest;
  });
  double largest = 0;
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    largest = std::max(largest, spread_of(graph.factor(f).log_potentials));
  }
  return largest;
}

}  // namespace sepset::local
