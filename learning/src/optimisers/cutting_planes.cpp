// Minimises a sum of hinges through its dual, one example at a time (Balamurugan, Shevade,
// Sundararajan and Keerthi, 2011).
//
// An example's loss is the highest of many planes, margin - w . d, one for each labelling. It keeps
// those that decoding has found, and a distribution alpha over them. With v = Sum importance alpha
// d, the weights are shrink(v, l1) / (2 l2), and
//
//   Sum importance alpha margin - l2 |w|^2
//
// is a lower bound on the optimum. Raising it on the planes that are kept needs no decoding.

#include <algorithm>
#include <numeric>

#include "arrays.hpp"
#include "optimisers/online.hpp"

namespace sepset {
namespace {

struct Plane {
  std::vector<WeightCount> slope;  // d: the features of the labels less those of its labelling.
  double margin = 0;
  double alpha = 0;
  std::vector<double> products = {0};  // Of its slope with that of each plane of the example.
  int idle_passes = 0;
};

// The first plane is that of the labels themselves.
using Planes = std::vector<Plane>;

class CuttingPlanes {
 public:
  explicit CuttingPlanes(const FitContext& context)
      : context_(context),
        stiffness_(2 * context.options.l2),
        threshold_(static_cast<float>(context.options.l1 / stiffness_)),
        sums_(context.problem.num_weights(), 0),
        planes_(context.problem.num_examples(), Planes{{.alpha = 1}}),
        order_(planes_.size()),
        random_(context.options.seed) {
    std::iota(order_.begin(), order_.end(), 0);
    for (std::size_t k = 0; k < std::min(context.pool.size(), order_.size()); ++k) {
      decoders_.push_back({ExampleVisitor<float>(context.problem), ExampleCounts(sums_.size())});
    }
  }

  // Decodes batches of examples side by side, and after each improves their distributions.
  void run_pass() {
    random_.shuffle(std::span(order_));
    const std::size_t each = std::clamp<std::size_t>(order_.size() / 64, 1, 32);
    const std::size_t size = decoders_.size() == 1 ? 1 : each * decoders_.size();
    for (std::size_t first = 0; first < order_.size(); first += size) {
      const auto batch = std::span(order_).subspan(first, std::min(size, order_.size() - first));
      const auto decode = [&](std::size_t k) {
        for (std::size_t i = k; i < batch.size(); i += decoders_.size())
          add_plane(decoders_[k], batch[i]);
      };
      batch.size() == 1 ? decode(0) : context_.pool.for_each(decoders_.size(), decode);
      for (const std::size_t e : batch) improve(e);
    }
    for (std::size_t sweeps = affordable_sweeps(); sweeps > 0; --sweeps) {
      random_.shuffle(std::span(order_));
      for (const std::size_t e : order_) improve(e);
    }
    for (Planes& planes : planes_) drop_idle(planes);
  }

  [[nodiscard]] Buffer<double> weights() const {
    Buffer<double> weights(sums_.size());
    whole(weights) = shrunk(whole(sums_), threshold_).cast<double>();
    return weights;
  }

  [[nodiscard]] double lower_bound() const {
    double margins = 0;
    for (std::size_t e = 0; e < planes_.size(); ++e) {
      for (const Plane& plane : planes_[e]) {
        margins += context_.problem.importance(e) * plane.alpha * plane.margin;
      }
    }
    return margins -
           stiffness_ / 2 * shrunk(whole(sums_), threshold_).cast<double>().square().sum();
  }

 private:
  struct alignas(64) Decoder {
    ExampleVisitor<float> visitor;
    ExampleCounts counts;
    Buffer<float> slope;  // All 0 between calls.
  };

  // Over the planes that are kept, in about the time that decoding took.
  [[nodiscard]] std::size_t affordable_sweeps() const {
    std::size_t work = 1;
    for (const Planes& planes : planes_) {
      for (const Plane& plane : planes) work += plane.slope.size() + 4 * planes.size();
    }
    return std::clamp<std::size_t>(4 * total_potentials(context_.problem) / work, 3, 200);
  }

  [[nodiscard]] double height(const Plane& plane) const {
    float score = 0;
    for (const auto [k, count] : plane.slope) {
      score += count * (sums_[k] - std::clamp(sums_[k], -threshold_, threshold_));
    }
    return plane.margin - score;
  }

  void add_plane(Decoder& decoder, std::size_t example) {
    throw_if_cancelled(context_.options.stop);
    ExampleVisitor<float>& visitor = decoder.visitor;
    Planes& planes = planes_[example];
    const double loss = visitor.visit(example, sums_, threshold_, true);
    const auto is_as_high = [&](const Plane& plane) { return height(plane) > loss - 1e-4; };
    if (std::ranges::any_of(planes, is_as_high)) return;

    const std::span<const float> corner = visitor.marginals();
    Plane plane{.margin = visitor.log_partition() -
                          dot(visitor.potentials().data(), corner.data(), corner.size()),
                .products = {}};
    const auto counts =
        decoder.counts.list(visitor.evaluator(), example, visitor.residual(example));
    plane.slope.assign(counts.begin(), counts.end());
    decoder.slope.resize(sums_.size(), 0);
    for (auto& [k, count] : plane.slope) decoder.slope[k] = count = -count;
    planes.push_back(std::move(plane));
    for (Plane& other : planes) {
      double product = 0;
      for (const auto [k, count] : other.slope) product += count * decoder.slope[k];
      other.products.push_back(product);
      if (&other != &planes.back()) planes.back().products.push_back(product);
    }
    for (const WeightCount count : planes.back().slope) decoder.slope[count.weight] = 0;
  }

  // Moves probability from the lowest plane that has any to the highest, again and again.
  void improve(std::size_t example) {
    throw_if_cancelled(context_.options.stop);
    Planes& planes = planes_[example];
    if (planes.size() == 1) return;
    const double scale = context_.problem.importance(example) / stiffness_;
    heights_.clear();
    for (const Plane& plane : planes) heights_.push_back(height(plane));
    changes_.assign(planes.size(), 0);
    double first_gap = 0;
    for (std::size_t step = 0; step < 4 * planes.size(); ++step) {
      const std::size_t to = std::ranges::max_element(heights_) - heights_.begin();
      std::size_t from = to;
      for (std::size_t k = 0; k < planes.size(); ++k) {
        if (planes[k].alpha > 0 && heights_[k] < heights_[from]) from = k;
      }
      const double gap = heights_[to] - heights_[from];
      first_gap = std::max(first_gap, gap);
      if (gap <= std::max(first_gap / 20, 1e-6)) break;
      const std::vector<double>& gains = planes[to].products;
      const std::vector<double>& losses = planes[from].products;
      const double curvature = scale * (gains[to] - 2 * gains[from] + losses[from]);
      const double moved =
          gap < curvature * planes[from].alpha ? gap / curvature : planes[from].alpha;
      planes[to].alpha += moved;
      planes[from].alpha -= moved;
      changes_[to] += moved;
      changes_[from] -= moved;
      for (std::size_t k = 0; k < planes.size(); ++k)
        heights_[k] -= scale * moved * (gains[k] - losses[k]);
    }
    for (std::size_t p = 0; p < planes.size(); ++p) {
      const auto length = static_cast<float>(scale * changes_[p]);
      if (length == 0) continue;
      for (const auto [k, count] : planes[p].slope) sums_[k] += length * count;
    }
  }

  static void drop_idle(Planes& planes) {
    constexpr int most_idle_passes = 3;
    for (std::size_t k = planes.size(); k-- > 1;) {
      planes[k].idle_passes = planes[k].alpha > 0 ? 0 : planes[k].idle_passes + 1;
      if (planes[k].idle_passes < most_idle_passes) continue;
      planes.erase(planes.begin() + k);
      for (Plane& plane : planes) plane.products.erase(plane.products.begin() + k);
    }
  }

  FitContext context_;
  double stiffness_;  // 2 l2
  float threshold_;   // w = shrink(sums, threshold)
  Buffer<float> sums_;
  std::vector<Planes> planes_;
  std::vector<std::uint32_t> order_;
  std::vector<Decoder> decoders_;
  Random random_;
  std::vector<double> heights_;
  std::vector<double> changes_;
};

}  // namespace

// The weights jump about, so their average, in which later passes count for more, is often better.
void cutting_planes(const FitContext& context, FitResult& result) {
  constexpr std::size_t default_passes = 1000;
  const FitOptions& options = context.options;
  CuttingPlanes method(context);
  Buffer<double> average(context.problem.num_weights(), 0);
  result.weights.resize(average.size(), 0);
  result.objective = exact_objective(context, result.weights);
  result.algorithm = Algorithm::dual;
  result.stop_reason = StopReason::iteration_limit;

  double distance = unknown_distance;
  const auto keep_if_better = [&](const Buffer<double>& weights) {
    const double objective = exact_objective(context, weights);
    if (objective < result.objective) result.weights = weights;
    result.objective = std::min(result.objective, objective);
  };
  const std::size_t limit = options.max_iterations.value_or(default_passes);
  for (std::size_t next_check = 1; result.iterations < limit;) {
    method.run_pass();
    const auto passes = static_cast<double>(++result.iterations);
    const Buffer<double> latest = method.weights();
    whole(average) += 6 / (passes + 5) * (whole(latest) - whole(average));
    // A check decodes everything twice, so they grow rarer.
    if (result.iterations >= std::min(next_check, limit)) {
      next_check += 1 + next_check / 6;
      keep_if_better(average);
      keep_if_better(latest);
      result.gap = std::max(result.objective - method.lower_bound(), 0.0);
      distance = *result.gap / objective_scale(result.objective);
    }
    const bool goes_on = context.report({Algorithm::dual, result.iterations, result.objective,
                                         distance, [&] { return result.weights; }});
    if (goes_on && distance > options.tolerance) continue;
    result.stop_reason = goes_on ? StopReason::converged : StopReason::stopped_early;
    return;
  }
}

}  // namespace sepset
