#include "sparse_chain/lane_matrix.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace sepset {

// The entries between two vectors need as many terms as the busiest output lane has entries.
template <class T>
LaneMatrix<T>::LaneMatrix(std::span<const Entry> entries, std::size_t outputs, std::size_t lanes)
    : starts(outputs / lanes + 1, 0), slots(entries.size()) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> by_block;
  by_block.reserve(entries.size());
  for (std::uint32_t e = 0; e < entries.size(); ++e) {
    by_block.emplace_back(entries[e].output / lanes << 32 | entries[e].input / lanes, e);
  }
  std::ranges::sort(by_block);

  std::vector<std::size_t> next_term;  // Of each lane, within the block.
  for (std::size_t k = 0; k < by_block.size(); ++k) {
    const auto [block, e] = by_block[k];
    const auto [input, output] = entries[e];
    if (k == 0 || block != by_block[k - 1].first) next_term.assign(lanes, sources.size());
    const std::size_t term = next_term[output % lanes]++;
    if (term == sources.size()) {
      sources.push_back(static_cast<std::uint32_t>(input - input % lanes));
      picks.resize(picks.size() + lanes, 0);
      ++starts[output / lanes + 1];
    }
    slots[e] = static_cast<std::uint32_t>(term * lanes + output % lanes);
    picks[slots[e]] = static_cast<Lane>(input % lanes);
  }
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());

  weights.assign(picks.size(), 0);
  log_weights.assign(picks.size(), -std::numeric_limits<T>::infinity());
  for (const std::uint32_t slot : slots) {
    weights[slot] = 1;
    log_weights[slot] = 0;
  }
}

template struct LaneMatrix<float>;
template struct LaneMatrix<double>;

}  // namespace sepset
