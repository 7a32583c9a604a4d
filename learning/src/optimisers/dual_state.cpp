#include "optimisers/dual_state.hpp"

#include <numeric>

#include "arrays.hpp"
#include "sepset/graph/support/error.hpp"
#include "vector_ops.hpp"

namespace sepset {
namespace {

// Four shards take a quarter more passes than one, and eight more than twice as many.
constexpr std::size_t most_shards = 4;
// A shard's share of a round is so many examples, or fewer if they are large.
constexpr std::size_t examples_per_round = 80;
constexpr std::size_t most_numbers_per_round = 2'000'000;
constexpr std::size_t fewest_rounds = 12;
constexpr double uses_between_merges = 16;
constexpr double outlier_factor = 5;  // Times the mean divergence.

std::size_t packed_size(const Problem& problem, std::size_t example) {
  const auto [size, stride] = problem.rows();
  return problem.num_potentials(example) / stride * size + stride - size;
}

}  // namespace

double dual_state_bytes(const Problem& problem) {
  std::size_t total = 0;
  for (std::size_t e = 0; e < problem.num_examples(); ++e) total += packed_size(problem, e);
  return static_cast<double>(total * sizeof(float));
}

DualState::DualState(const FitContext& context, double kappa, const Buffer<double>& centre)
    : context_(context),
      kappa_(kappa),
      stiffness_(2 * context.options.l2 + kappa),
      threshold_(static_cast<float>(context.options.l1 / stiffness_)),
      caution_(is_lasso(context.options.penalty()) ? 0.6 : 1),
      sums_(context.problem.num_weights(), 0),
      centre_(kappa > 0 ? sums_.size() : 0, 0),
      previous_weights_(centre_),
      order_(context.problem.num_examples()),
      random_(context.options.seed) {
  const Problem& problem = context.problem;
  require_memory(dual_state_bytes(problem), "dual ascent");
  std::size_t size = 0;
  for (std::size_t e = 0; e < order_.size(); ++e) {
    size +=
        examples_.emplace_back(Example{size, packed_size(problem, e), problem.importance(e)}).size;
  }
  marginals_.resize(size);
  std::iota(order_.begin(), order_.end(), 0);
  if (kappa > 0 && !centre.empty()) {
    for_chunks(context.pool, sums_.size(), [&](Chunk c) {
      c(previous_weights_) = c(centre_) = c(centre).cast<float>();
      c(sums_) = static_cast<float>(kappa / stiffness_) * c(centre_);
    });
  }

  const std::size_t count = std::clamp<std::size_t>(num_pieces() / fewest_rounds, 1,
                                                    std::min(context.pool.size(), most_shards));
  for (std::size_t k = 0; k < count; ++k) {
    shards_.push_back({ExampleVisitor<float>(problem), count > 1 ? sums_ : Buffer<float>()});
  }
  // If all shards correct the same error, together they overshoot it by count / sigma, which must
  // stay below 2.
  if (count > 1) sigma_ = (caution_ < 1 ? 0.85F : 0.6F) * static_cast<float>(count);
  if (!centre.empty()) start_from(Buffer<float>(centre.begin(), centre.end()));
}

// At the optimum every example's marginals are the model's, so these are as near as the weights.
void DualState::start_from(const Buffer<float>& weights) {
  ExampleVisitor<float>& visitor = shards_[0].visitor;
  for (std::size_t e = 0; e < examples_.size(); ++e) {
    throw_if_cancelled(context_.options.stop);
    Example& record = examples_[e];
    visitor.visit(e, weights, 0, true);
    const std::span model = visitor.marginals();
    record.entropy =
        visitor.log_partition() - dot(visitor.potentials().data(), model.data(), model.size());
    pack_sum(model, 0, model.data(), context_.problem.rows(), &marginals_[record.start]);
    const auto scale = static_cast<float>(-record.importance / stiffness_);
    visitor.evaluator().adjoint(e, visitor.residual(e), scale, sums_);
  }
  for (Shard& shard : shards_) {
    if (!shard.sums.empty()) shard.sums = sums_;
  }
  is_first_pass_ = false;
}

// How many times a pass is handed to a shard.
std::size_t DualState::num_pieces() const {
  return std::clamp(marginals_.size() / most_numbers_per_round, order_.size() / examples_per_round,
                    order_.size() / 4);
}

void DualState::take_more_care() {
  caution_ = std::max(caution_, 1.0);
  if (measures_exactly_) caution_ *= 1.5;
  measures_exactly_ = true;
  sigma_ = static_cast<float>(shards_.size());  // Safe for any data (Ma and others, 2015).
}

// |A^T change|^2 = change . A A^T change
double DualState::squared_counts(Shard& shard, std::size_t example,
                                 std::span<const float> change) const {
  if (shard.counts.empty()) shard.counts.assign(sums_.size(), 0);
  Evaluator<float>& evaluator = shard.visitor.evaluator();
  const std::span<float> image = shard.visitor.potentials();
  evaluator.adjoint(example, change, 1, shard.counts);
  evaluator.potentials(example, shard.counts, 0, image);
  evaluator.adjoint(example, change, -1, shard.counts);
  return std::max(dot(change.data(), image.data(), change.size()), 0.0);
}

// An example that swings back nearly as far as it was pushed takes shorter steps from now on.
void DualState::adapt_caution(std::size_t example, std::span<const float> change) {
  float push = 0;
  for (const std::uint32_t selected : context_.problem.observed(example)) push += change[selected];
  Example& record = examples_[example];
  if (record.last_push != 0 && push / record.last_push < -0.5F) record.caution *= 1.25F;
  record.last_push = push;
}

void DualState::step(Shard& shard, std::size_t example, std::span<float> sums) {
  const Problem& problem = context_.problem;
  Example& record = examples_[example];
  const double importance = record.importance;
  float* const own = &marginals_[record.start];

  prefetch_range(own, own + record.size);
  ExampleVisitor<float>& visitor = shard.visitor;
  shard.pass.loss += importance * visitor.visit(example, sums, threshold_, true);
  const std::span model = visitor.marginals();
  const std::size_t size = model.size();
  const double entropy =
      visitor.log_partition() - dot(visitor.potentials().data(), model.data(), size);
  make_room(shard.change, size);
  const std::span change(shard.change.data(), size);
  if (is_first_pass_) {
    std::ranges::copy(model, change.begin());
    for (const std::uint32_t selected : problem.observed(example)) change[selected] -= 1;
  } else {
    subtract_packed(model.data(), own, problem.rows(), change);
  }

  // Along the step the dual gains about A g - (A + Q) g^2 / 2, where A is the divergence and Q the
  // squared change of the weights times the stiffness. Q is inflated, since A is only a guess.
  auto [divergence, squared] = problem.measure(example, model, change);
  const bool stands_out = importance * divergence > outlier_divergence_;
  if (stands_out && caution_ >= 1) adapt_caution(example, change);
  if (stands_out || squared == 0 || measures_exactly_)
    squared = squared_counts(shard, example, change);
  const double resistance = caution_ * record.caution * sigma_ * importance * squared / stiffness_;
  const double length = resistance > 0 ? divergence / (divergence + resistance) : 1;

  pack_sum(model, static_cast<float>(length - 1), change.data(), problem.rows(), own);
  const double scale = -length * importance * sigma_ / stiffness_;
  visitor.evaluator().adjoint(example, change, static_cast<float>(scale), sums);
  record.entropy += length * (entropy - record.entropy);
  shard.pass.divergence += importance * divergence;
}

void DualState::run_steps(Shard& shard, std::span<const std::uint32_t> examples,
                          std::span<float> sums) {
  for (std::size_t k = 0; k < examples.size(); ++k) {
    throw_if_cancelled(context_.options.stop);
    if (k + 2 < examples.size()) {
      __builtin_prefetch(&examples_[examples[k + 2]]);
      shard.visitor.evaluator().prefetch_weights(examples[k + 1], sums);
      shard.visitor.evaluator().prefetch(examples[k + 2]);
    }
    step(shard, examples[k], sums);
  }
}

// sums += Sum_k (shard k's sums - sums) / sigma, for the weights from `begin` to `end`.
void DualState::merge(std::size_t begin, std::size_t end) {
  for_chunks(context_.pool, end - begin, [&](Chunk c) {
    c.begin += begin;
    Buffer<float>& total = shards_[0].sums;
    c(total) -= c(sums_);
    for (Shard& shard : std::span(shards_).subspan(1)) c(total) += c(shard.sums) - c(sums_);
    c(sums_) += c(total) / sigma_;
    for (Shard& shard : shards_) c(shard.sums) = c(sums_);
  });
}

// CoCoA+ (Ma and others, 2015): the shards step side by side on their own copies, and merge after
// each round. A weight that is seldom used seldom collides, and so is merged less often.
void DualState::run_rounds() {
  const std::size_t rounds = num_pieces() / shards_.size();
  std::vector<std::size_t> cuts = {0};  // Of order_, into equal work for each shard and round.
  const std::size_t pieces = rounds * shards_.size();
  for (std::size_t k = 0, work = 0; k < order_.size(); ++k) {
    work += examples_[order_[k]].size;
    while (cuts.size() < pieces && work >= marginals_.size() / pieces * cuts.size())
      cuts.push_back(k + 1);
  }
  cuts.push_back(order_.size());

  for (std::size_t round = 1; round <= rounds; ++round) {
    const std::size_t* const cut = &cuts[(round - 1) * shards_.size()];
    context_.pool.for_ranges(
        shards_.size(), [&](std::size_t /*part*/, std::size_t k, std::size_t end) {
          if (k < end)
            run_steps(shards_[k], std::span(order_).subspan(cut[k], cut[k + 1] - cut[k]),
                      shards_[k].sums);
        });
    // Round r merges the bands that expect enough uses in the largest power of 2 that divides r.
    const double share_of_pass = static_cast<double>(round & -round) / static_cast<double>(rounds);
    std::size_t begin = 0;
    std::size_t end = 0;
    for (const Problem::Band& band : context_.problem.bands()) {
      if (round < rounds && band.uses * share_of_pass < uses_between_merges) {
        merge(begin, end);
        begin = band.end;
      }
      end = band.end;
    }
    merge(begin, end);
  }
}

DualState::Pass DualState::run_pass() {
  random_.shuffle(std::span(order_));
  for (Shard& shard : shards_) {
    shard.pass = {};
    shard.counts.clear();  // Rounding leaves a little behind at each step.
  }
  if (shards_.size() == 1) {
    run_steps(shards_[0], order_, sums_);
  } else {
    run_rounds();
  }
  is_first_pass_ = false;
  Pass total;
  for (const Shard& shard : shards_) {
    total.loss += shard.pass.loss;
    total.divergence += shard.pass.divergence;
  }
  outlier_divergence_ = outlier_factor * total.divergence / static_cast<double>(order_.size());
  return total;
}

double DualState::squared_pull() const {
  if (kappa_ == 0) return 0;
  return kappa_ * kappa_ * sum_chunks(context_.pool, sums_.size(), 0.0, [&](Chunk c, double& sum) {
           sum += (shrunk(c(sums_), threshold_) - c(centre_)).square().sum();
         });
}

void DualState::move_centre(double momentum) {
  for_chunks(context_.pool, sums_.size(), [&](Chunk c) {
    const auto pull = static_cast<float>(kappa_ / stiffness_);
    const Eigen::ArrayXf weights = shrunk(c(sums_), threshold_);
    const Eigen::ArrayXf centre =
        weights + static_cast<float>(momentum) * (weights - c(previous_weights_));
    c(sums_) += pull * (centre - c(centre_));
    c(centre_) = centre;
    c(previous_weights_) = weights;
    for (Shard& shard : shards_) {
      if (!shard.sums.empty()) c(shard.sums) = c(sums_);
    }
  });
}

void DualState::double_stiffness() {
  ++doublings_;
  kappa_ += stiffness_;
  stiffness_ *= 2;
  threshold_ /= 2;
  for_chunks(context_.pool, sums_.size(), [&](Chunk c) {
    c(sums_) = (c(sums_) + c(centre_)) / 2;
    for (Shard& shard : shards_) {
      if (!shard.sums.empty()) c(shard.sums) = c(sums_);
    }
  });
}

Buffer<double> DualState::weights() const {
  Buffer<double> weights(sums_.size());
  for_chunks(context_.pool, sums_.size(),
             [&](Chunk c) { c(weights) = shrunk(c(sums_), threshold_).cast<double>(); });
  return weights;
}

Buffer<double> DualState::finish() && {
  for (auto* buffer : {&marginals_, &centre_, &previous_weights_}) *buffer = Buffer<float>();
  shards_.clear();
  return weights();
}

double DualState::penalty() const {
  const auto [l1, l2] = context_.options.penalty();
  return sum_chunks(context_.pool, sums_.size(), 0.0, [&](Chunk c, double& sum) {
    const auto size = (c(sums_).abs() - threshold_).max(0.0F);
    sum += (size * (static_cast<float>(l1) + static_cast<float>(l2) * size)).sum();
  });
}

// Entropy is concave, so moving each example's number along with its marginals keeps it below
// their entropy, and this below the dual objective: Sum entropies - |shrink(v, l1)|^2 / (4 l2).
double DualState::lower_bound() const {
  const auto [l1, l2] = context_.options.penalty();
  const double squares = sum_chunks(context_.pool, sums_.size(), 0.0, [&](Chunk c, double& sum) {
    Eigen::ArrayXd v = stiffness_ * c(sums_).cast<double>();
    if (kappa_ > 0) v -= kappa_ * c(centre_).cast<double>();
    sum += shrunk(v, l1).square().sum();
  });
  double entropy = 0;
  for (const Example& example : examples_) entropy += example.importance * example.entropy;
  return std::max(entropy - squares / (4 * l2), 0.0);
}

}  // namespace sepset
