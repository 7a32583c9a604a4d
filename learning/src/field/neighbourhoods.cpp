#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "field/pulls.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/field/structure.hpp"

namespace sepset {
namespace {

// Finds the neighbours of one variable. The lasso is solved on a small working set, whose distinct
// rows are far fewer than the samples. Only the check that nothing outside the set should join it
// reads them all.
class NeighbourSearch {
 public:
  NeighbourSearch(const CodedSamples& coded, Variable target, const NeighbourhoodOptions& options,
                  const std::stop_token& stop)
      : coded_(coded),
        samples_(coded.indicators.samples()),
        options_(options),
        stop_(stop),
        target_(coded.contrasts[target]),
        effects_({{.variable = target, .coefficients = std::vector<double>(target_.size())}}),
        weight_(coded.indicators.known_weight(target)) {}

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
    return coded_.contrasts[v].size() * target_.size();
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

  // Fits the working set, and drops what is 0.
  void refit(Pulls& pulls) {
    for (Effect& effect : std::span(effects_).subspan(1)) effect.penalty = penalty(effect.variable);
    Regression regression(tally(samples_, variables(), &row_of_), target_, effects_);
    regression.solve(effects_, stop_);
    slack_ = 2 * regression.tolerance();
    pulls.follow(regression, row_of_);
    std::erase_if(effects_, [](const Effect& effect) {
      return effect.contrasts != nullptr &&
             std::ranges::all_of(effect.coefficients, [](double x) { return x == 0; });
    });
    // Charging for the effects keeps a fit to few samples from talking the noise down.
    double spent = 0;
    for (const Effect& effect : std::span(effects_).subspan(1)) spent += price(effect.variable);
    noise_variance_ = std::min(noise_variance_, regression.variance_left() + spent / weight_);
  }

  // Admits the candidates that pull hardest against their penalties, and keeps the next hardest as
  // the list. Returns whether any was admitted.
  bool admit(Pulls& pulls, std::vector<Variable>& candidates) {
    constexpr std::size_t shortlist = 32;
    const auto ratio_of = [&](Variable v) { return pulls.bound(v) / (penalty(v) + slack_); };
    std::vector<Variable> unsure = candidates;
    std::erase_if(unsure, [&](Variable v) { return ratio_of(v) <= 1; });
    pulls.measure(unsure, stop_);
    std::vector<std::pair<double, Variable>> ranked(candidates.size());
    std::ranges::transform(candidates, ranked.begin(),
                           [&](Variable v) { return std::pair(ratio_of(v), v); });
    std::ranges::sort(ranked, std::greater());
    const std::size_t before = effects_.size();
    const std::size_t most = std::max<std::size_t>(before, 6);
    candidates.clear();
    for (const auto& [ratio, v] : ranked) {
      if (ratio > 1 && effects_.size() < before + most) {
        effects_.push_back({v, &coded_.contrasts[v], std::vector<double>(parameters(v))});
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
    std::vector<Variable> candidates = outsiders();
    Pulls pulls(coded_, effects_[0].variable, candidates);
    for (std::size_t round = 0; round < max_rounds; ++round) {
      if (!admit(pulls, candidates)) {
        candidates = outsiders();
        if (!admit(pulls, candidates)) return;
      }
      refit(pulls);
    }
  }

  // Drops each doubtful effect, weakest first, unless the deviance without it rises by more than
  // its price. Then it tries the weakest two, three and so on: among few samples, effects can prop
  // each other up. `rows` has a column for each effect, and is returned with those that are left.
  Samples prune(Samples rows, bool only_complete = false) {
    for (Effect& effect : effects_) effect.penalty = 0;
    const auto usable = [&] { return only_complete ? complete_rows(rows) : rows; };
    Regression full(usable(), target_, effects_);
    double deviance = full.solve(effects_, stop_);
    const auto try_dropping = [&](std::span<const Variable> dropped) {
      std::vector<Effect> rest;
      std::vector<Variable> columns;
      double saved = 0;
      for (Variable column = 0; const Effect& effect : effects_) {
        if (std::ranges::count(dropped, effect.variable) > 0) {
          saved += price(effect.variable);
        } else {
          rest.push_back(effect);
          columns.push_back(column);
        }
        ++column;
      }
      // Both fits must see the same samples, so gaps in what is dropped still count.
      const double without = Regression(tally(usable(), columns), target_, rest).solve(rest, stop_);
      if (without > deviance + saved) return false;
      effects_ = std::move(rest);
      rows = tally(rows, columns);
      deviance =
          only_complete ? Regression(usable(), target_, effects_).solve(effects_, stop_) : without;
      return true;
    };
    std::vector<Variable> kept;
    for (const Variable v : doubtful(full.wald_statistics(effects_))) {
      if (!try_dropping({&v, 1})) kept.push_back(v);
    }
    constexpr std::size_t most_together = 6;
    for (std::size_t count = 2; count <= std::min(kept.size(), most_together); ++count)
      try_dropping(std::span(kept).first(count));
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

  const CodedSamples& coded_;
  const Samples& samples_;
  const NeighbourhoodOptions& options_;
  const std::stop_token& stop_;
  const Contrasts& target_;
  std::vector<Effect> effects_;  // The constant, then the working set.
  double price_of_choice_ =
      2 * options_.gamma *
      std::log(std::max(static_cast<double>(samples_.num_variables()) - 1, 1.0));
  double weight_;  // Of the samples that have the target.
  double noise_variance_ = 1;
  double slack_ = 0;
  std::vector<std::uint32_t> row_of_;
};

void check(const NeighbourhoodOptions& options) {
  const auto require = [](bool holds, std::string_view name, double value, std::string_view range) {
    if (!holds)
      throw Error(fmt::format("{} is {}, but must be {} and at most 1e6.", name, value, range));
  };
  const double penalty = options.penalty.value_or(1);
  require(penalty > 0 && penalty <= 1e6, "the penalty", penalty, "above 0");
  require(options.gamma >= 0 && options.gamma <= 1e6, "gamma", options.gamma, "at least 0");
}

}  // namespace

Topology select_neighbourhoods(const Samples& samples, const NeighbourhoodOptions& options,
                               const StructureRun& run) {
  check(options);
  samples.check();
  const ThreadPool pool(run.threads);
  const std::size_t count = samples.num_variables();
  CodedSamples coded{Indicators(samples, pool)};
  for (Variable v = 0; v < count; ++v) coded.contrasts.emplace_back(coded.indicators.counts(v));

  std::vector<Edge> votes;
  std::mutex mutex;
  std::size_t done = 0;
  pool.for_each(count, [&](std::size_t index) {
    const auto v = static_cast<Variable>(index);
    const std::vector<Variable> neighbours = NeighbourSearch(coded, v, options, run.stop).run();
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
