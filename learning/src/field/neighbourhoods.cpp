#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "field/indicators.hpp"
#include "field/regression.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/field/structure.hpp"

namespace sepset {
namespace {

// What the searches share.
struct Coding {
  Indicators indicators;
  std::vector<Contrasts> contrasts;
};

// Finds the neighbours of one variable. The lasso is solved on a small working set, whose distinct
// rows are far fewer than the samples. Only the check that nothing outside the set should join it
// reads them all.
class NeighbourSearch {
 public:
  NeighbourSearch(const Coding& coding, Variable target, const NeighbourhoodOptions& options,
                  const std::stop_token& stop)
      : coding_(coding),
        samples_(coding.indicators.samples()),
        options_(options),
        stop_(stop),
        target_(coding.contrasts[target]),
        effects_({{.variable = target, .coefficients = std::vector<double>(target_.size())}}) {
    const std::span<const double> counts = coding.indicators.counts(target);
    weight_ = std::reduce(counts.begin(), counts.end());
  }

  std::vector<Variable> run() {
    if (target_.size() == 0) return {};
    solve_lasso();
    if (!options_.penalty) {
      // A missing neighbour lets its own neighbours tell of the target, so the last word goes to
      // the rows that lack nothing. The first pruning leaves more of those.
      const Samples rows = prune(tally(samples_, variables()));
      const Samples complete = complete_rows(rows);
      if (complete.num_rows() < rows.num_rows()) prune(rows, /*only_complete=*/true);
    }
    std::vector<Variable> neighbours = variables();
    neighbours.erase(neighbours.begin());
    return neighbours;
  }

 private:
  [[nodiscard]] std::vector<Variable> variables() const {
    std::vector<Variable> list(effects_.size());
    std::ranges::transform(effects_, list.begin(), &Effect::variable);
    return list;
  }

  [[nodiscard]] std::size_t parameters(Variable v) const {
    return coding_.contrasts[v].size() * target_.size();
  }

  // In deviance, under the extended BIC.
  [[nodiscard]] double price(Variable v) const {
    return static_cast<double>(parameters(v)) * log_samples() + price_of_choice_;
  }
  [[nodiscard]] double log_samples() const { return std::max(std::log(weight_), 2.0); }

  // By default a variable passes if its score statistic is a third of its price: the lasso's
  // shrinkage hides part of an effect, and pruning has the last word.
  [[nodiscard]] double penalty(Variable v) const {
    if (options_.penalty) return *options_.penalty * std::sqrt(static_cast<double>(parameters(v)));
    return std::sqrt(noise_variance_ * price(v) / (3 * weight_));
  }

  // Fits the working set, drops what is 0, and leaves the weighted residual of every sample.
  void refit() {
    for (Effect& effect : std::span(effects_).subspan(1)) effect.penalty = penalty(effect.variable);
    Regression regression(tally(samples_, variables(), &row_of_), target_, effects_);
    regression.solve(effects_, stop_);
    slack_ = 2 * regression.tolerance();
    residuals_.clear();
    for (std::size_t j = 0; j < target_.size(); ++j) residuals_.push_back(regression.residuals(j));
    std::erase_if(effects_, [](const Effect& effect) {
      return effect.contrasts != nullptr &&
             std::ranges::all_of(effect.coefficients, [](double x) { return x == 0; });
    });
    // Charging for the effects keeps a fit to few samples from talking the noise down.
    double spent = 0;
    for (const Effect& effect : std::span(effects_).subspan(1)) spent += price(effect.variable);
    noise_variance_ = std::min(noise_variance_, regression.variance_left() + spent / weight_);
  }

  // The length of the mean loss's gradient in each variable's coefficients.
  std::vector<double> pulls(std::span<const Variable> candidates) {
    std::vector<double> squares(candidates.size());
    values_.resize(coding_.indicators.length(), 0);
    for (const std::vector<float>& residuals : residuals_) {
      throw_if_cancelled(stop_);
      for (std::size_t row = 0; row < row_of_.size(); ++row)
        values_[row] = static_cast<float>(samples_.weights[row]) * residuals[row_of_[row]];
      const std::vector<double> sums = coding_.indicators.sums(candidates, values_);
      for (std::size_t k = 0, at = 0; k < candidates.size(); ++k) {
        const std::size_t states = samples_.columns[candidates[k]].num_states;
        squares[k] += coding_.contrasts[candidates[k]].squared_length({&sums[at], states});
        at += states;
      }
    }
    for (double& square : squares) square = std::sqrt(square) / weight_;
    return squares;
  }

  // Admits the candidates that pull hardest against their penalties, and keeps the next hardest as
  // the list. Returns whether any was admitted.
  bool admit(std::vector<Variable>& candidates) {
    constexpr std::size_t shortlist = 32;
    const std::vector<double> lengths = pulls(candidates);
    std::vector<std::pair<double, Variable>> ranked;
    for (std::size_t k = 0; k < candidates.size(); ++k)
      ranked.emplace_back(lengths[k] / (penalty(candidates[k]) + slack_), candidates[k]);
    std::ranges::sort(ranked, std::greater());
    const std::size_t before = effects_.size();
    const std::size_t most = std::max<std::size_t>(before, 6);
    candidates.clear();
    for (const auto& [ratio, v] : ranked) {
      if (ratio > 1 && effects_.size() < before + most) {
        effects_.push_back({v, &coding_.contrasts[v], std::vector<double>(parameters(v))});
      } else if (candidates.size() < shortlist + most) {
        candidates.push_back(v);
      }
    }
    return effects_.size() > before;
  }

  [[nodiscard]] std::vector<Variable> outsiders() const {
    const std::vector<Variable> inside = variables();
    // No variable can lower the deviance by more than all of it.
    const double deviance = 2 * weight_ * std::log(static_cast<double>(target_.size() + 1));
    std::vector<Variable> list;
    for (Variable v = 0; v < samples_.num_variables(); ++v) {
      if (parameters(v) > 0 && std::ranges::find(inside, v) == inside.end() &&
          (options_.penalty || price(v) < deviance)) {
        list.push_back(v);
      }
    }
    return list;
  }

  void solve_lasso() {
    constexpr std::size_t max_rounds = 100;  // Rounding could otherwise let a tie go in and out.
    refit();
    std::vector<Variable> candidates;
    for (std::size_t round = 0; round < max_rounds; ++round) {
      if (candidates.empty() || !admit(candidates)) {
        candidates = outsiders();
        if (!admit(candidates)) return;
      }
      refit();
    }
  }

  // Drops each effect, weakest first, unless the deviance without it rises by more than its price.
  // `rows` has a column for each effect, and is returned with those of the effects that are left.
  Samples prune(Samples rows, bool only_complete = false) {
    for (Effect& effect : effects_) effect.penalty = 0;
    const auto regression_on = [&](const Samples& table, std::span<const Effect> effects) {
      return Regression(only_complete ? complete_rows(table) : table, target_, effects);
    };
    Regression full = regression_on(rows, effects_);
    double deviance = full.solve(effects_, stop_);
    for (const Variable v : doubtful(full.wald_statistics(effects_))) {
      const auto place = std::ranges::find(effects_, v, &Effect::variable) - effects_.begin();
      std::vector<Effect> rest = effects_;
      rest.erase(rest.begin() + place);
      std::vector<Variable> columns(effects_.size());
      std::iota(columns.begin(), columns.end(), 0);
      columns.erase(columns.begin() + place);
      // Both fits must see the same samples, so gaps in v still count.
      Samples fewer = tally(only_complete ? complete_rows(rows) : rows, columns);
      const double without = Regression(fewer, target_, rest).solve(rest, stop_);
      if (without > deviance + price(v)) continue;
      effects_ = std::move(rest);
      rows = only_complete ? tally(rows, columns) : std::move(fewer);
      deviance = only_complete ? regression_on(rows, effects_).solve(effects_, stop_) : without;
    }
    return rows;
  }

  // The variables that Wald's statistic does not put far above their price, weakest first. It is
  // too small for near-certain effects, so it can only vouch for one and never reject it.
  [[nodiscard]] std::vector<Variable> doubtful(std::span<const double> statistics) const {
    std::vector<std::pair<double, Variable>> ranked;
    for (std::size_t e = 1; e < effects_.size(); ++e) {
      const double ratio = statistics[e] / price(effects_[e].variable);
      if (ratio < 3) ranked.emplace_back(ratio, effects_[e].variable);
    }
    std::ranges::sort(ranked);
    std::vector<Variable> list(ranked.size());
    std::ranges::transform(ranked, list.begin(), [](const auto& entry) { return entry.second; });
    return list;
  }

  const Coding& coding_;
  const Samples& samples_;
  const NeighbourhoodOptions& options_;
  const std::stop_token& stop_;
  const Contrasts& target_;
  std::vector<Effect> effects_;  // The constant, then the working set.
  double price_of_choice_ =
      2 * options_.gamma *
      std::log(std::max(static_cast<double>(samples_.num_variables()) - 1, 1.0));
  double weight_ = 0;  // Of the samples that have the target.
  double noise_variance_ = 1;
  double slack_ = 0;
  std::vector<std::uint32_t> row_of_;          // [sample]
  std::vector<std::vector<float>> residuals_;  // [contrast][distinct row]
  Buffer<float> values_;
};

void check(const NeighbourhoodOptions& options) {
  if (options.penalty && !(*options.penalty > 0 && *options.penalty <= 1e6))
    throw Error(fmt::format("the penalty is {}, but must be above 0.", *options.penalty));
  if (!(options.gamma >= 0 && options.gamma <= 1e6))
    throw Error(fmt::format("gamma is {}, but must be from 0 to 1e6.", options.gamma));
}

}  // namespace

Topology select_neighbourhoods(const Samples& samples, const NeighbourhoodOptions& options,
                               const StructureRun& run) {
  check(options);
  samples.check();
  const ThreadPool pool(run.threads);
  const std::size_t count = samples.num_variables();
  Coding coding{Indicators(samples, pool)};
  for (Variable v = 0; v < count; ++v) coding.contrasts.emplace_back(coding.indicators.counts(v));

  std::vector<Edge> votes;
  std::mutex mutex;
  std::size_t done = 0;
  pool.for_each(count, [&](std::size_t index) {
    const auto v = static_cast<Variable>(index);
    const std::vector<Variable> neighbours = NeighbourSearch(coding, v, options, run.stop).run();
    const std::scoped_lock lock(mutex);
    for (const Variable u : neighbours) votes.push_back({std::min(u, v), std::max(u, v)});
    if (run.on_progress) run.on_progress(static_cast<double>(++done) / static_cast<double>(count));
  });

  std::ranges::sort(votes);
  Topology topology{count};
  for (std::size_t k = 0; k < votes.size(); ++k) {
    const bool is_second = k > 0 && votes[k] == votes[k - 1];
    if (is_second == (options.rule == EdgeRule::both)) topology.edges.push_back(votes[k]);
  }
  return topology;
}

std::string_view name_of(EdgeRule rule) { return rule == EdgeRule::both ? "and" : "or"; }

}  // namespace sepset
