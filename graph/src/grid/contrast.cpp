// Contrast-sensitive weights. The kernels are compiled once per target.

#include "sepset/graph/grid/contrast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/simd_dispatch.hpp"
#include "sepset/graph/support/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/contrast.cpp"
#include <hwy/foreach_target.h>

#include "sepset/graph/support/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// to[x] = Sum_c (a[c * stride + x] - b[c * stride + x])^2. Returns the sum over x. It may read and
// write a vector past the ends.
template <class T>
double squared_distances(const T* a, const T* b, std::size_t channels, std::size_t stride,
                         std::size_t count, T* to) {
  Vec<T> total = splat<T>(0);
  for (std::size_t x = 0; x < count; x += lanes<T>) {
    Vec<T> sum = splat<T>(0);
    for (std::size_t at = x; at < channels * stride; at += stride) {
      const Vec<T> difference = hn::Sub(load(a + at), load(b + at));
      sum = hn::MulAdd(difference, difference, sum);
    }
    store(sum, to + x);
    total = hn::Add(total, hn::IfThenElseZero(hn::FirstN(Tag<T>(), count - x), sum));
  }
  return lane_sum(total);
}

// Replaces each d by (constant + exp(-beta d)) * scale.
void weigh_distances(std::span<float> values, float beta, float constant, float scale) {
  const auto weigh = [&](float* at) HWY_ATTR {
    const Vec<float> similarity = exp_or_zero(hn::Mul(load(at), splat(-beta)));
    store(hn::Mul(hn::Add(similarity, splat(constant)), splat(scale)), at);
  };
  const std::size_t whole = values.size() / lanes<float> * lanes<float>;
  for (std::size_t x = 0; x < whole; x += lanes<float>) weigh(&values[x]);
  float rest[lanes<float>] = {};
  std::copy(values.data() + whole, values.data() + values.size(), rest);
  weigh(rest);
  std::copy_n(rest, values.size() - whole, values.data() + whole);
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {
namespace {

constexpr std::size_t spare = 32;  // More than a vector.

// Writes the squared distances along the edges of one row after another.
template <class T>
class RowDistances {
 public:
  RowDistances(const ImageView& image, std::span<const Direction> directions)
      : image_(image), directions_(directions), distances_(stride_) {}

  // Returns their sum.
  double write(std::size_t row, EdgeWeights& weights) {
    const GridShape& shape = image_.shape();
    std::erase_if(rows_, [&](const auto& kept) { return kept.first - row > 1; });
    double total = 0;
    float* to = &weights.values[row * shape.width];
    for (std::size_t d = 0; d < directions_.size(); ++d) {
      const Direction& step = directions_[d];
      const auto [begin, end] = step.columns(shape, row);
      const std::span<float> line(to + d * shape.pixels(), shape.width);
      std::ranges::fill(line, 0.0F);
      if (begin >= end) continue;
      const T* const other = planes(row + step.dz * shape.height + step.dy) + begin + step.dx;
      const double sum = SEPSET_DISPATCH(squared_distances<T>)(
          planes(row) + begin, other, image_.channels(), stride_, end - begin, distances_.data());
      std::copy_n(distances_.begin(), end - begin, &line[begin]);
      if (!(sum <= std::numeric_limits<float>::max())) refuse(row, step, line);
      total += sum;
    }
    return total;
  }

 private:
  const T* planes(std::size_t row) {
    const auto [kept, is_new] = rows_.try_emplace(row, image_.channels() * stride_);
    if (is_new) image_.read_planes(row, kept->second.data(), stride_);
    return kept->second.data();
  }

  [[noreturn]] void refuse(std::size_t row, const Direction& step, std::span<float> line) const {
    const auto size = [](auto value) { return std::isnan(value) ? HUGE_VAL : std::abs(value); };
    const std::size_t p =
        row * line.size() + (std::ranges::max_element(line, {}, size) - line.begin());
    std::pair<std::size_t, double> worst(p, 0);
    for (const std::size_t pixel : {p, p + step.offset}) {
      for (std::size_t c = 0; c < image_.channels(); ++c) {
        if (size(image_.at(pixel, c)) > size(worst.second)) worst = {pixel, image_.at(pixel, c)};
      }
    }
    throw Error(fmt::format("{} of the image is {}; values must be finite, and well below 1e18.",
                            image_.shape().place(worst.first),
                            std::isnan(worst.second) ? "NaN" : fmt::format("{}", worst.second)));
  }

  const ImageView& image_;
  std::span<const Direction> directions_;
  std::size_t stride_ = image_.shape().width + spare;
  std::map<std::size_t, std::vector<T>> rows_;  // Those that the next row may need too.
  std::vector<T> distances_;
};

// Leaves the squared distances in the weights, and returns their mean.
template <class T>
double find_distances(const ImageView& image, std::span<const Direction> directions,
                      const ThreadPool& pool, EdgeWeights& weights) {
  std::vector<double> sums(image.shape().rows());
  pool.for_ranges(sums.size(), [&](std::size_t, std::size_t first, std::size_t end) {
    RowDistances<T> distances(image, directions);
    for (std::size_t row = first; row < end; ++row) sums[row] = distances.write(row, weights);
  });
  const auto pairs = [](std::size_t size, int step) { return size - (step == 0 ? 0 : 1); };
  std::size_t edges = 0;
  for (const Direction& step : directions) {
    edges += pairs(image.shape().width, step.dx) * pairs(image.shape().height, step.dy) *
             pairs(image.shape().depth, step.dz);
  }
  return edges == 0 ? 0
                    : std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(edges);
}

void check(const ContrastOptions& options) {
  for (const auto& [name, value] :
       {std::pair("beta", options.beta.value_or(0)), std::pair("constant", options.constant)}) {
    if (std::isfinite(value) && value >= 0) continue;
    throw Error(
        fmt::format("the contrast's {} is {}, but must be finite and 0 or more.", name, value));
  }
}

}  // namespace

EdgeWeights contrast_weights(const ImageView& image, const ContrastOptions& options) {
  check(options);
  const GridShape& shape = image.shape();
  shape.check();
  const std::vector<Direction> directions = options.neighbourhood.directions(shape);
  const std::size_t size = directions.size() * shape.pixels();
  require_memory(static_cast<double>(size) * sizeof(float),
                 "the edge weights of an image that is " + shape.text());
  EdgeWeights weights{shape, directions.size(), Buffer<float>(size)};

  const ThreadPool pool(options.threads);
  const bool fits_float = size_of(image.type()) <= 2 || image.type() == ElementType::float32;
  const double mean = fits_float ? find_distances<float>(image, directions, pool, weights)
                                 : find_distances<double>(image, directions, pool, weights);
  weights.beta = options.beta.value_or(mean > 0 ? 0.5 / mean : 0);

  const auto beta =
      static_cast<float>(std::min<double>(weights.beta, std::numeric_limits<float>::max()));
  pool.for_ranges(shape.rows(), [&](std::size_t, std::size_t first, std::size_t last) {
    for (std::size_t d = 0; d < directions.size(); ++d) {
      for (std::size_t row = first; row < last; ++row) {
        const auto [begin, end] = directions[d].columns(shape, row);
        float* const line = &weights.values[d * shape.pixels() + row * shape.width];
        SEPSET_DISPATCH(weigh_distances)({line + begin, line + end}, beta,
                                         static_cast<float>(options.constant),
                                         static_cast<float>(1 / directions[d].length));
      }
    }
  });
  return weights;
}

}  // namespace sepset
#endif
