#include "join_graph/importance_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "sepset/graph/support/random.hpp"

namespace sepset {
namespace {

constexpr std::size_t batch = 256;
constexpr double enough_samples = 400;
constexpr double most_lookups = 2e10;  // Without a time limit.

// Sums of the weights and of their squares, in units of exp(log_unit) and its square.
struct Tally {
  explicit Tally(const FactorGraph& graph) : weights(variable_rows(graph)), squares(weights) {}

  void raise_unit(double log_weight) {
    if (log_weight <= log_unit) return;
    const double ratio = std::exp(std::exchange(log_unit, log_weight) - log_weight);
    weight *= ratio;
    square *= ratio * ratio;
    for (double& sum : weights.values()) sum *= ratio;
    for (double& sum : squares.values()) sum *= ratio * ratio;
  }

  // Empties the other.
  void take(Tally& other) {
    raise_unit(other.log_unit);
    other.raise_unit(log_unit);
    weight += std::exchange(other.weight, 0);
    square += std::exchange(other.square, 0);
    for (std::size_t k = 0; k < weights.values().size(); ++k) {
      weights.values()[k] += std::exchange(other.weights.values()[k], 0);
      squares.values()[k] += std::exchange(other.squares.values()[k], 0);
    }
  }

  double log_unit = forbidden;
  double weight = 0;
  double square = 0;
  Marginals weights;  // Of the samples with each state.
  Marginals squares;
};

// Draws a batch at a time, one variable after another, so that each table is read while in cache.
class Sampler {
 public:
  Sampler(const FactorGraph& graph, const MiniBuckets& buckets, ClusterMessages& messages,
          std::uint64_t seed)
      : tally(graph),
        graph_(&graph),
        buckets_(&buckets),
        messages_(&messages),
        random_(seed),
        states_(graph.num_variables() * batch) {}

  void draw_batch(std::size_t count) {
    log_weights_.fill(0);
    for (std::size_t bucket = buckets_->num_buckets(); bucket-- > 0;) draw_variable(bucket);
    tally.raise_unit(*std::max_element(log_weights_.begin(), log_weights_.begin() + count));
    if (tally.log_unit == forbidden) return;
    std::array<double, batch> weights{};
    for (std::size_t i = 0; i < count; ++i) {
      weights[i] =
          log_weights_[i] > tally.log_unit - 300 ? std::exp(log_weights_[i] - tally.log_unit) : 0;
      tally.weight += weights[i];
      tally.square += weights[i] * weights[i];
    }
    for (Variable v = 0; v < graph_->num_variables(); ++v) {
      for (std::size_t i = 0; i < count; ++i) {
        tally.weights[v][states_[v * batch + i]] += weights[i];
        tally.squares[v][states_[v * batch + i]] += weights[i] * weights[i];
      }
    }
  }

  Tally tally;

 private:
  // Adds a table's entries for each state of v to `sums`, which has a row of a batch for each.
  void look_up(const Table& table, Variable v, std::vector<double>& sums) const {
    std::array<std::uint32_t, batch> offsets{};
    std::uint32_t stride = 1;
    std::size_t own_stride = 0;
    for (const Variable u : std::views::reverse(table.scope)) {
      const State* const states = &states_[u * batch];
      if (u == v) own_stride = stride;
      for (std::size_t i = 0; i < batch && u != v; ++i) offsets[i] += states[i] * stride;
      stride *= static_cast<std::uint32_t>(graph_->num_states(u));
    }
    for (std::size_t x = 0; x < graph_->num_states(v); ++x) {
      const double* const row = table.data + x * own_stride;
      for (std::size_t i = 0; i < batch; ++i) sums[x * batch + i] += row[offsets[i]];
    }
  }

  void draw_variable(std::size_t bucket) {
    const std::size_t first = buckets_->first_clusters[bucket];
    const Variable v = buckets_->scope(first)[0];
    const std::size_t rows = graph_->num_states(v);
    factors_.assign(rows * batch, 0);
    logs_.assign(rows * batch, 0);
    for (std::size_t c = first; c < buckets_->first_clusters[bucket + 1]; ++c) {
      for (const std::uint32_t input : buckets_->inputs[c]) {
        look_up(messages_->table(input), v, input < graph_->num_factors() ? factors_ : logs_);
      }
    }
    std::ranges::transform(logs_, factors_, logs_.begin(), std::plus());
    std::array<double, batch> log_sums{};
    chances_.resize(logs_.size());
    normalise_columns({logs_.data(), rows, batch, 1}, log_sums.data(), chances_.data());

    State* const states = &states_[v * batch];
    std::array<double, batch> remaining{};
    for (double& uniform : remaining) uniform = random_.uniform();
    std::fill_n(states, batch, 0);
    for (State x = 0; x < rows; ++x) {
      for (std::size_t i = 0; i < batch; ++i) {
        const double chance = chances_[x * batch + i];
        states[i] = remaining[i] >= 0 && chance > 0 ? x : states[i];
        remaining[i] -= chance;
      }
    }
    for (std::size_t i = 0; i < batch; ++i) {
      const std::size_t k = states[i] * batch + i;
      log_weights_[i] +=
          log_sums[i] == forbidden ? forbidden : factors_[k] - (logs_[k] - log_sums[i]);
    }
  }

  const FactorGraph* graph_;
  const MiniBuckets* buckets_;
  ClusterMessages* messages_;
  Random random_;
  std::vector<State> states_;  // A row of a batch for each variable.
  std::array<double, batch> log_weights_{};
  std::vector<double> factors_;
  std::vector<double> logs_;
  std::vector<double> chances_;
};

// The delta method, for ratios of weighted sums. Returns the largest standard error.
double estimate(const Tally& tally, ImportanceResult& result) {
  const auto count = static_cast<double>(result.iterations);
  result.log_partition = tally.log_unit + std::log(tally.weight / count);
  result.effective_samples = tally.weight * tally.weight / tally.square;
  result.log_partition_error = std::sqrt(std::max(0.0, 1 / result.effective_samples - 1 / count));
  // Far below the bound, most of Z could lie where no sample has been.
  result.converged = result.effective_samples >= enough_samples &&
                     result.upper_bound - result.log_partition <= std::log(10 * count);
  result.guarantee = Guarantee::estimate;
  for (std::size_t k = 0; k < tally.weights.values().size(); ++k) {
    const double p = result.variables.values()[k] = tally.weights.values()[k] / tally.weight;
    const double spread = tally.squares.values()[k] * (1 - 2 * p) + tally.square * p * p;
    result.standard_errors.values()[k] = std::sqrt(std::max(0.0, spread)) / tally.weight;
  }
  return std::ranges::max(result.standard_errors.values());
}

}  // namespace

void sample_importance(const FactorGraph& graph, const MiniBuckets& buckets,
                       ClusterMessages& messages, const ImportanceOptions& options,
                       const Deadline& deadline, const ThreadPool& pool, ImportanceResult& result) {
  const auto lookups = static_cast<double>(buckets.partial_scopes.values().size() +
                                           10 * result.variables.values().size());
  const double affordable = options.budget.seconds == unlimited ? 1 + most_lookups / lookups : 1e18;
  const std::size_t most = options.samples.value_or(static_cast<std::size_t>(affordable));
  Random seeds(options.seed);
  std::vector<Sampler> samplers;
  while (samplers.size() < pool.size())
    samplers.emplace_back(graph, buckets, messages, seeds.below(~0ULL));

  Tally tally(graph);
  result.iterations = 0;
  for (bool is_done = false; !is_done;) {
    const std::size_t count = std::min(most - result.iterations, batch * samplers.size());
    pool.for_ranges(count, [&](std::size_t part, std::size_t begin, std::size_t end) {
      if (begin < end) samplers[part].draw_batch(end - begin);
    });
    result.iterations += count;
    for (Sampler& sampler : samplers) tally.take(sampler.tally);
    const double error = tally.weight > 0 ? estimate(tally, result) : unlimited;
    const bool is_precise = !options.samples && result.converged && error <= options.tolerance &&
                            result.effective_samples * options.tolerance >= 1;
    is_done = deadline.passed() || result.iterations == most || is_precise;
  }
  if (tally.weight == 0) throw OutOfTime("importance sampling found no allowed assignment.");
}

}  // namespace sepset
