#include <algorithm>
#include <bit>
#include <deque>

#include "sepset/graph/structure/cliques.hpp"
#include "structure/adjacency.hpp"

// Bron and Kerbosch's search with a pivot, started from each variable in a degeneracy order
// (Eppstein, Löffler and Strash, 2010). Boost's has neither, and is at best quadratic.
namespace sepset {
namespace {

using Word = std::uint64_t;
using Bits = std::span<Word>;

bool test(Bits bits, std::size_t k) { return (bits[k / 64] >> k % 64 & 1) != 0; }
void flip(Bits bits, std::size_t k) { bits[k / 64] ^= Word{1} << k % 64; }

std::size_t count_common(Bits a, Bits b) {
  std::size_t count = 0;
  for (std::size_t w = 0; w < a.size(); ++w) count += std::popcount(a[w] & b[w]);
  return count;
}

class CliqueSearch {
 public:
  CliqueSearch(const Network& network, const CliqueVisitor& visit, const Budget& budget)
      : network_(network),
        visit_(visit),
        deadline_(budget),
        places_(network.num_variables(), absent) {
    ranks_ = ranks_in(degeneracy(network).order);
    std::vector<Variable> row;
    for (Variable v = 0; v < network.num_variables(); ++v) {
      row.clear();
      std::ranges::copy_if(network.neighbours(v), std::back_inserter(row),
                           [&](Variable u) { return ranks_[u] > ranks_[v]; });
      later_.add_row(row);
    }
  }

  // Visits the cliques whose earliest variable is `root`, and returns whether to go on.
  bool search_from(Variable root) {
    if (out_of_time()) return false;
    members_ = later_[root];
    words_ = (members_.size() + 63) / 64;
    for (Variable k = 0; k < members_.size(); ++k) places_[members_[k]] = k;
    const bool has_cliques = prepare(root);
    for (const Variable v : members_) places_[v] = absent;
    clique_ = {root};
    return !has_cliques || extend(0);
  }

 private:
  static constexpr Variable absent = std::numeric_limits<Variable>::max();

  // The vertices that are adjacent to all of the clique so far, by their rows.
  struct Level {
    std::vector<Word> candidates;
    std::vector<Variable> excluded;  // Every clique with one of these is found elsewhere.
  };

  bool out_of_time() { return calls_++ % 256 == 0 && deadline_.passed(); }
  Bits row(std::size_t k) { return {rows_.data() + k * words_, words_}; }

  // Returns false if an earlier neighbour extends every clique of the root.
  bool prepare(Variable root) {
    auto& [candidates, excluded] = levels_[0];
    candidates.assign(words_, 0);
    excluded.clear();
    rows_.assign(members_.size() * words_, 0);
    for (const Variable u : network_.neighbours(root)) {
      if (ranks_[u] > ranks_[root]) continue;
      const auto k = static_cast<Variable>(members_.size() + excluded.size());
      excluded.push_back(k);
      rows_.resize(rows_.size() + words_);
      for (const Variable w : later_[u]) {
        if (places_[w] != absent) flip(row(k), places_[w]);
      }
      if (count_common(row(k), row(k)) == members_.size()) return false;
    }
    for (std::size_t k = 0; k < members_.size(); ++k) {
      flip(candidates, k);
      for (const Variable w : later_[members_[k]]) {
        if (places_[w] == absent) continue;
        flip(row(k), places_[w]);
        flip(row(places_[w]), k);
      }
    }
    return true;
  }

  // The vertex that is adjacent to the most candidates, which then need no branch of their own.
  std::size_t choose_pivot(Level& level, std::size_t num_candidates) {
    std::pair<std::size_t, std::size_t> best;
    const auto consider = [&](std::size_t k) {
      best = std::max(best, {count_common(row(k), level.candidates) + 1, k});
    };
    for (const Variable k : level.excluded) consider(k);
    for (std::size_t w = 0; w < words_; ++w) {
      for (Word left = level.candidates[w]; left != 0 && best.first < num_candidates;
           left &= left - 1) {
        consider(64 * w + std::countr_zero(left));
      }
    }
    return best.second;
  }

  bool extend(std::size_t depth) {
    if (out_of_time()) return false;
    if (levels_.size() == depth + 1) levels_.emplace_back();
    Level& level = levels_[depth];
    Level& next = levels_[depth + 1];
    const std::size_t num_candidates = count_common(level.candidates, level.candidates);
    if (num_candidates == 0) return !level.excluded.empty() || report();

    const Bits pivot = row(choose_pivot(level, num_candidates));
    next.candidates.resize(words_);
    for (std::size_t w = 0; w < words_; ++w) {
      for (Word left = level.candidates[w] & ~pivot[w]; left != 0; left &= left - 1) {
        const auto k = static_cast<Variable>(64 * w + std::countr_zero(left));
        std::ranges::transform(level.candidates, row(k), next.candidates.begin(), std::bit_and());
        next.excluded.clear();
        std::ranges::copy_if(level.excluded, std::back_inserter(next.excluded),
                             [&](Variable other) { return test(row(other), k); });
        clique_.push_back(members_[k]);
        if (!extend(depth + 1)) return false;
        clique_.pop_back();
        flip(level.candidates, k);
        level.excluded.push_back(k);
      }
    }
    return true;
  }

  bool report() {
    sorted_ = clique_;
    std::ranges::sort(sorted_);
    return visit_(sorted_);
  }

  const Network& network_;
  const CliqueVisitor& visit_;
  Deadline deadline_;
  std::size_t calls_ = 0;
  std::vector<Variable> ranks_;
  Adjacency later_;

  std::span<const Variable> members_;  // The root's later neighbours.
  std::vector<Variable> places_;       // Of each variable among them.
  std::size_t words_ = 0;
  std::vector<Word> rows_;  // The members adjacent to each member, then to each earlier neighbour.
  std::deque<Level> levels_{1};
  std::vector<Variable> clique_;
  std::vector<Variable> sorted_;
};

}  // namespace

bool for_each_maximal_clique(const Network& network, const CliqueVisitor& visit,
                             const Budget& budget) {
  CliqueSearch search(network, visit, budget);
  for (Variable root = 0; root < network.num_variables(); ++root) {
    if (!search.search_from(root)) return false;
  }
  return true;
}

}  // namespace sepset
