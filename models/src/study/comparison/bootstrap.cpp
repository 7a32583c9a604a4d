#include "sepset/models/study/bootstrap.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <random>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/random.hpp"

namespace sepset {
namespace {

Share total_of(std::span<const Share> shares) {
  Share total;
  for (const auto& [earned, possible] : shares)
    total = {total.earned + earned, total.possible + possible};
  return total;
}

double ratio(Share share) {
  return share.possible > 0 ? share.earned / share.possible : std::nan("");
}

Estimate interval(double value, std::vector<double> replicates,
                  std::span<const double> influences) {
  std::erase_if(replicates, [](double x) { return std::isnan(x); });
  if (replicates.empty() || influences.size() < 2) return {value, std::nan(""), std::nan("")};
  std::ranges::sort(replicates);
  const auto count = static_cast<double>(replicates.size());
  const auto ties = std::ranges::equal_range(replicates, value);
  const double below =
      static_cast<double>(ties.begin() - replicates.begin()) + 0.5 * std::ssize(ties);
  const boost::math::normal normal;
  const double bias = quantile(normal, (below + 0.5) / (count + 1));
  double squares = 0;
  double cubes = 0;
  for (const double influence : influences) {
    squares += influence * influence;
    cubes += influence * influence * influence;
  }
  const double acceleration = squares > 0 ? cubes / (6 * std::pow(squares, 1.5)) : 0;
  const auto end = [&](double level) {
    const double z = bias + quantile(normal, level);
    const double rank = count * cdf(normal, bias + z / (1 - acceleration * z));
    return replicates[static_cast<std::size_t>(std::min(rank, count - 1))];
  };
  return {value, end(0.025), end(0.975)};
}

}  // namespace

double score_of(std::span<const Share> shares) { return ratio(total_of(shares)); }

Bootstrap::Bootstrap(std::vector<std::span<const Share>> scores, std::size_t resamples,
                     std::uint64_t seed, const ThreadPool& pool)
    : scores_(std::move(scores)), replicates_(scores_.size(), std::vector<double>(resamples)) {
  const std::size_t sentences = scores_.empty() ? 0 : scores_[0].size();
  if (std::ranges::any_of(scores_, [&](auto shares) { return shares.size() != sentences; }))
    throw Error("scores that are resampled together must be of the same sentences.");
  // A batch of resamples shares each pass over the scores, and fills the vector lanes.
  constexpr std::size_t batch = 16;
  pool.for_each((resamples + batch - 1) / batch, [&](std::size_t number) {
    Random random(seed * 0x9E3779B97F4A7C15 + number);
    std::vector<std::array<float, batch>> draws(sentences);
    for (std::size_t k = 0; k < batch * sentences; ++k) ++draws[random.below(sentences)][k % batch];
    for (std::size_t score = 0; score < scores_.size(); ++score) {
      std::array<double, batch> earned{};
      std::array<double, batch> possible{};
      for (std::size_t s = 0; s < sentences; ++s) {
        const Share share = scores_[score][s];
        for (std::size_t b = 0; b < batch; ++b) {
          earned[b] += draws[s][b] * share.earned;
          possible[b] += draws[s][b] * share.possible;
        }
      }
      for (std::size_t b = 0; b < batch && number * batch + b < resamples; ++b)
        replicates_[score][number * batch + b] = ratio({earned[b], possible[b]});
    }
  });
}

// The derivative of the score in each sentence's weight.
std::vector<double> Bootstrap::influences(std::size_t score) const {
  const Share total = total_of(scores_[score]);
  std::vector<double> slopes(scores_[score].size());
  std::ranges::transform(scores_[score], slopes.begin(), [&](Share share) {
    return (share.earned - ratio(total) * share.possible) / total.possible;
  });
  return slopes;
}

Estimate Bootstrap::estimate(std::size_t score) const {
  const std::span<const Share> shares = scores_.at(score);
  const double value = score_of(shares);
  if (value != 0 && value != 1) return interval(value, replicates_[score], influences(score));
  // All resamples then agree. But so many sentences may all miss what happens in this share of
  // them.
  const auto sentences = std::ranges::count_if(shares, [](Share s) { return s.possible > 0; });
  const double unseen = 1 - std::pow(0.025, 1.0 / static_cast<double>(sentences));
  return value == 0 ? Estimate{0, 0, unseen} : Estimate{1, 1 - unseen, 1};
}

Estimate Bootstrap::difference(std::size_t score, std::size_t subtracted) const {
  const auto minus = [](std::vector<double> a, const std::vector<double>& b) {
    std::ranges::transform(a, b, a.begin(), std::minus());
    return a;
  };
  const double value = score_of(scores_.at(score)) - score_of(scores_.at(subtracted));
  return interval(value, minus(replicates_[score], replicates_[subtracted]),
                  minus(influences(score), influences(subtracted)));
}

double paired_p_value(std::span<const Share> first, std::span<const Share> second,
                      std::uint64_t seed) {
  if (first.size() != second.size()) throw Error("paired scores must be of the same sentences.");
  Shares swaps;  // What the first gains by each.
  for (std::size_t s = 0; s < first.size(); ++s) {
    const Share swap{second[s].earned - first[s].earned, second[s].possible - first[s].possible};
    if (swap.earned != 0 || swap.possible != 0) swaps.push_back(swap);
  }
  const Share a = total_of(first);
  const Share b = total_of(second);
  const auto gap_after = [&](Share moved) {
    return std::abs(ratio({a.earned + moved.earned, a.possible + moved.possible}) -
                    ratio({b.earned - moved.earned, b.possible - moved.possible}));
  };
  // The sums of all subsets of each eight swaps, so that a random byte chooses among them.
  std::vector<std::array<Share, 256>> subsets((swaps.size() + 7) / 8);
  swaps.resize(8 * subsets.size());
  for (std::size_t group = 0; group < subsets.size(); ++group) {
    for (unsigned bits = 1; bits < 256; ++bits) {
      subsets[group][bits] = total_of(
          std::array{subsets[group][bits & (bits - 1)], swaps[8 * group + std::countr_zero(bits)]});
    }
  }
  constexpr std::size_t rounds = 50'000;
  Shares moved(rounds);
  std::mt19937_64 random(seed);
  for (const auto& sums : subsets) {
    std::uint64_t bytes = 0;
    for (std::size_t round = 0; round < rounds; ++round, bytes >>= 8) {
      if (round % 8 == 0) bytes = random();
      moved[round].earned += sums[bytes & 255].earned;
      moved[round].possible += sums[bytes & 255].possible;
    }
  }
  const double observed = gap_after({}) - 1e-12;
  const auto smaller =
      std::ranges::count_if(moved, [&](Share m) { return gap_after(m) < observed; });
  return 1 - static_cast<double>(smaller) / (rounds + 1);
}

}  // namespace sepset
