#include <numeric>

#include "sepset/graph/support/random.hpp"
#include "sepset/inference/dense_mean_field.hpp"
#include "sepset/inference/results.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

using Numbers = std::vector<double>;

template <class T = double>
std::vector<T> noise(std::size_t count, double high, std::uint64_t seed) {
  Random random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random.uniform(0, high));
  return values;
}

// Two regions of different colours, with noise, and costs that are mostly noise.
struct Scene {
  GridShape shape;
  std::size_t labels;
  std::size_t channels = 3;
  Numbers image = noise(shape.pixels() * channels, 20, 1);
  Numbers costs = noise(shape.pixels() * labels, 2, 2);

  Scene(GridShape size, std::size_t num_labels, std::size_t num_channels = 3)
      : shape(size), labels(num_labels), channels(num_channels) {
    for (std::size_t p = 0; p < shape.pixels(); ++p) {
      const bool is_left = 2 * (p % shape.width) < shape.width;
      image[p * channels] += is_left ? 0 : 60;
      costs[p * labels + (is_left ? 0 : labels - 1)] -= 0.5;
    }
  }

  [[nodiscard]] DenseField field(const Compatibility& compatibility = {}) const {
    return {UnaryCosts::from_costs({costs, shape, labels}),
            {{GaussianKernel::spatial(2), 1},
             {GaussianKernel::bilateral(5, {image, shape, channels}, 15), 2, compatibility}}};
  }
};

// K by its definition, as [p][q].
Numbers all_pairs(const GaussianKernel& kernel, const GridShape& shape) {
  const std::size_t n = shape.pixels();
  std::vector<Numbers> features(n);
  for (std::size_t p = 0; p < n; ++p) {
    if (const auto width = kernel.position_width) {
      const std::size_t row = p / shape.width;
      const std::size_t z = row / shape.height;
      features[p] = {p % shape.width * kernel.spacing.x / *width,
                     row % shape.height * kernel.spacing.y / *width, z * kernel.spacing.z / *width};
    }
    for (std::size_t c = 0; c < kernel.features.channels(); ++c) {
      features[p].push_back(kernel.features.at(p, c) /
                            kernel.feature_widths[c % kernel.feature_widths.size()]);
    }
  }
  Numbers k(n * n);
  Numbers sums(n);
  for (std::size_t at = 0; at < n * n; ++at) {
    const Numbers& f = features[at / n];
    const auto square = [](double a, double b) { return (a - b) * (a - b); };
    k[at] = std::exp(-std::inner_product(f.begin(), f.end(), features[at % n].begin(), 0.0,
                                         std::plus(), square) /
                     2);
    sums[at / n] += k[at];
  }
  for (std::size_t at = 0; at < n * n; ++at) k[at] /= std::sqrt(sums[at / n] * sums[at % n]);
  return k;
}

// The lattice's K, as [p][q].
Numbers as_filtered(const GaussianKernel& kernel, const GridShape& shape) {
  const ThreadPool pool(1);
  std::vector<float> identity(shape.pixels() * shape.pixels());
  for (std::size_t at = 0; at < identity.size(); at += shape.pixels() + 1) identity[at] = 1;
  GaussianFilter(kernel, shape, pool).apply(identity, identity, pool);
  return {identity.begin(), identity.end()};
}

template <class T>
Numbers times(const Numbers& k, const std::vector<T>& values, std::size_t channels) {
  const std::size_t n = values.size() / channels;
  Numbers out(values.size());
  for (std::size_t at = 0; at < n * n; ++at) {
    for (std::size_t c = 0; c < channels; ++c)
      out[at / n * channels + c] += k[at] * values[at % n * channels + c];
  }
  return out;
}

// Mean field as the paper writes it.
struct PlainMeanField {
  Numbers q;
  double free_energy = 0;

  PlainMeanField(const DenseField& field, std::size_t iterations, auto matrix_of) {
    const std::size_t labels = field.num_labels();
    std::vector<Numbers> matrices;
    matrices.reserve(field.terms.size());
    for (const DenseTerm& term : field.terms)
      matrices.push_back(matrix_of(term.kernel, field.shape()));
    const auto unary = [&](std::size_t at) { return field.unary.cost(at / labels, at % labels); };
    Numbers pairwise(field.num_pixels() * labels);
    q.resize(pairwise.size());
    for (std::size_t iteration = 0; iteration <= iterations; ++iteration) {
      for (std::size_t at = 0; at < q.size(); ++at) q[at] = std::exp(-unary(at) - pairwise[at]);
      for (auto row = q.begin(); row != q.end(); row += labels) {
        const double sum = std::accumulate(row, row + labels, 0.0);
        std::for_each(row, row + labels, [=](double& value) { value /= sum; });
      }
      std::ranges::fill(pairwise, 0);
      for (std::size_t t = 0; t < matrices.size(); ++t)
        add(field.terms[t], times(matrices[t], q, labels), labels, pairwise);
    }
    for (std::size_t at = 0; at < q.size(); ++at) {
      if (q[at] > 0) free_energy += q[at] * (unary(at) + pairwise[at] / 2 + std::log(q[at]));
    }
  }

  static void add(const DenseTerm& term, const Numbers& around, std::size_t labels,
                  Numbers& pairwise) {
    for (std::size_t at = 0; at < pairwise.size(); ++at) {
      const State a = at % labels;
      for (State b = 0; b < labels; ++b) {
        const double cost = (term.compatibility.cost(a, b) + term.compatibility.cost(b, a)) / 2;
        pairwise[at] += term.weight * cost * around[at - a + b];
      }
    }
  }
};

double mean_abs_difference(const auto& left, const auto& right) {
  double total = 0;
  for (std::size_t k = 0; k < left.size(); ++k) total += std::abs(left[k] - right[k]);
  return total / left.size();
}

const char* const tags = "[inference][dense]";

TEST_CASE("The lattice approximates all-pairs sums", tags) {
  const GridShape shape = GENERATE(GridShape{23, 17}, GridShape{8, 6, 7});
  const Scene scene(shape, 2, GENERATE(1, 3));
  const ImageView image(scene.image, shape, scene.channels);
  std::vector<GaussianKernel> kernels = {
      GaussianKernel::spatial(2),
      GaussianKernel::bilateral(5, image, 15),
      {.features = image, .feature_widths = Numbers(scene.channels, 20)},
      {.position_width = 3, .spacing = {0.5, 2, 3}}};
  kernels[2].feature_widths[0] = 5;
  const ThreadPool pool(1);
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    CAPTURE(shape.depth, scene.channels, k);
    // A wave about as long as the kernel is wide, so that a wrong width would show.
    std::vector<float> values(shape.pixels());
    for (std::size_t p = 0; p < values.size(); ++p) {
      values[p] = std::cos(k == 2 ? image.at(p) / 5
                                  : p % shape.width * 0.4 + p / shape.width % shape.height * 0.3);
    }
    const Numbers expected = times(all_pairs(kernels[k], shape), values, 1);
    const double change = mean_abs_difference(values, expected);
    GaussianFilter(kernels[k], shape, pool).apply(values, values, pool);
    CHECK(mean_abs_difference(values, expected) < 0.15 * change);
  }
}

TEST_CASE("A filter has an exact transpose, and threads change only rounding", tags) {
  const Scene scene({101, 70}, 2);
  const GaussianKernel kernel = scene.field().terms[1].kernel;
  const std::size_t size = scene.shape.pixels() * GENERATE(1, 7);
  const auto x = noise<float>(size, 1, 3);
  const auto y = noise<float>(size, 1, 4);
  const ThreadPool one(1);
  const ThreadPool five(5);
  const GaussianFilter whole(kernel, scene.shape, one);
  const GaussianFilter in_parts(kernel, scene.shape, five);
  CHECK(whole.num_vertices() == in_parts.num_vertices());

  std::vector<float> kx(size);
  std::vector<float> other(size);
  whole.apply(x, kx, one);
  in_parts.apply(x, other, five);
  CHECK(max_abs_difference(kx, other) < 1e-5);
  whole.apply_transposed(y, other, one);
  const auto dot = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  CHECK_THAT(dot(x, other), WithinRel(dot(y, kx), 1e-7));
}

TEST_CASE("Dense mean field follows its equations for every compatibility", tags) {
  const std::size_t labels = GENERATE(2, 5, 21, 35);
  const Scene scene({11, 7}, labels);
  for (const Compatibility& compatibility :
       {Compatibility::potts(), diagonal_compatibility(noise(labels, -2, 5)),
        Compatibility::truncated_linear(2),
        Compatibility::matrix(labels, noise(labels * labels, 1, 6))}) {
    CAPTURE(labels, name_of(compatibility.kind()));
    DenseField field = scene.field(compatibility);
    field.unary.pin(30, 1);
    const PlainMeanField expected(field, 3, as_filtered);
    const DenseResult result = mean_field(field, {.max_iterations = 3});
    CHECK(max_abs_difference(result.marginals.probabilities, expected.q) < 1e-5);
    CHECK(result.labels == result.marginals.most_probable());
    CHECK(result.marginals[30][1] == 1);

    DenseMeanField solver(field);
    for (int step = 0; step < 3; ++step) solver.step();
    CHECK(solver.marginals().probabilities == result.marginals.probabilities);
    CHECK(solver.labels() == result.labels);
    CHECK_THAT(solver.free_energy(), WithinAbs(expected.free_energy, 1e-3));
  }
}

TEST_CASE("Dense mean field is close to that with all-pairs sums", tags) {
  const Scene scene(GENERATE(GridShape{23, 17}, GridShape{8, 6, 7}), 3);
  const DenseResult result = mean_field(scene.field());
  const Numbers start = PlainMeanField(scene.field(), 0, all_pairs).q;
  const Numbers expected = PlainMeanField(scene.field(), 5, all_pairs).q;
  CHECK(mean_abs_difference(start, expected) > 0.2);
  CHECK(mean_abs_difference(result.marginals.probabilities, expected) < 0.01);
}

TEST_CASE("Dense mean field converges, stops when asked, and reuses filters", tags) {
  const Scene scene({70, 50}, 3);
  const DenseField field = scene.field();
  const DenseResult settled = mean_field(field, {.max_iterations = 100, .tolerance = 1e-4});
  CHECK(settled.converged);
  const DenseResult later = mean_field(field, {.max_iterations = settled.iterations + 1});
  CHECK(max_abs_difference(later.marginals.probabilities, settled.marginals.probabilities) < 1e-4);
  CHECK_FALSE(mean_field(field, {.max_iterations = 1, .tolerance = 1e-4}).converged);

  const ThreadPool pool(3);
  const std::vector<GaussianFilter> filters = {{field.terms[0].kernel, scene.shape, pool},
                                               {field.terms[1].kernel, scene.shape, pool}};
  const Buffer<float> on_three =
      mean_field(field, {.budget = {.threads = 3}}).marginals.probabilities;
  CHECK(mean_field(field, {.budget = {.threads = 3}, .filters = filters}).marginals.probabilities ==
        on_three);
  CHECK(max_abs_difference(mean_field(field, {.budget = {.threads = 1}}).marginals.probabilities,
                           on_three) < 1e-4);
  CHECK_THROWS_WITH(mean_field(field, {.budget = {.threads = 1}, .filters = filters}),
                    Says("number of threads"));

  const std::stop_source source;
  CHECK_THROWS_AS(mean_field(field, {.budget = {.stop = source.get_token()},
                                     .progress = [&](std::size_t) { source.request_stop(); }}),
                  Cancelled);
  CHECK(mean_field(field, {.budget = {.seconds = 0}}).iterations == 0);
  CHECK_THROWS_AS(mean_field(field, {.budget = {.memory = 1000}}), OverBudget);
}

TEST_CASE("The type and layout of the arrays do not change a dense field's answer", tags) {
  Scene scene({13, 6}, 3);
  const Buffer<float> expected = mean_field(scene.field()).marginals.probabilities;
  // In Fortran order, and only every other element.
  std::vector<float> sliced(2 * scene.costs.size());
  for (std::size_t at = 0; at < scene.costs.size(); ++at) {
    sliced[2 * (at / 3 / 13 + 6 * (at / 3 % 13) + 78 * (at % 3))] =
        static_cast<float>(-scene.costs[at]);
  }
  DenseField field = scene.field();
  field.unary =
      UnaryCosts::from_scores({sliced.data(), scene.shape, 3, Strides{8L * 78, 8L * 6, 8}});
  CHECK(max_abs_difference(mean_field(field).marginals.probabilities, expected) < 1e-5);

  std::vector<float> probabilities(scene.costs.size());
  std::ranges::transform(scene.costs, probabilities.begin(),
                         [](double cost) { return std::exp(-cost); });
  field.unary = UnaryCosts::from_probabilities({probabilities, scene.shape, 3});
  CHECK(max_abs_difference(mean_field(field).marginals.probabilities, expected) < 1e-5);

  for (double& cost : scene.costs) cost += 3e9;
  CHECK(max_abs_difference(mean_field(scene.field()).marginals.probabilities, expected) < 1e-5);
}

TEST_CASE("Without smoothing, each pixel of a dense field takes its cheapest label", tags) {
  const Scene scene(GENERATE(GridShape{1, 1}, GridShape{1, 5}, GridShape{5, 1}, GridShape{70, 3}),
                    GENERATE(1, 4, 19));
  Assignment cheapest;
  for (auto row = scene.costs.begin(); row != scene.costs.end(); row += scene.labels) {
    cheapest.push_back(std::min_element(row, row + scene.labels) - row);
  }
  DenseField field = scene.field();
  CHECK(max_abs_difference(mean_field(field).marginals.probabilities,
                           PlainMeanField(field, 5, as_filtered).q) < 1e-4);
  for (DenseTerm& term : field.terms) term.weight = 0;
  CHECK(mean_field(field).labels == cheapest);
}

TEST_CASE("Bad input to a dense field is named", tags) {
  Scene scene({3, 2}, 2);
  DenseField field = scene.field();
  GaussianKernel& kernel = field.terms[1].kernel;
  SECTION("shape") {
    kernel.features = {scene.image, {2, 3}, 3};
    CHECK_THROWS_WITH(mean_field(field), Says("must be 3 wide and 2 high"));
  }
  SECTION("probabilities") {
    std::vector<float> probabilities = {1, 0, 1, 0, 1, 0, 1, 0, 0, 1e-40F, 1, 0};
    field.unary = UnaryCosts::from_probabilities({probabilities, scene.shape, 2});
    CHECK(mean_field(field).marginals[4][0] == 0);
    probabilities[9] = NAN;
    CHECK_THROWS_WITH(mean_field(field), Says("pixel (x=1, y=1) has NaN"));
    probabilities[9] = -0.5;
    CHECK_THROWS_WITH(mean_field(field), Says("has -0.5"));
  }
  SECTION("features") {
    scene.image[16] = NAN;
    CHECK_THROWS_WITH(mean_field(field), Says("pixel (x=2, y=1)"));
  }
  SECTION("widths") {
    kernel.position_width = 1e-9;
    CHECK_THROWS_WITH(mean_field(field), Says("widen the kernel"));
    kernel.position_width = 0;
    CHECK_THROWS_WITH(mean_field(field), Says("must be positive"));
    kernel.position_width = 1e-4;
    CHECK(max_abs_difference(mean_field(field).marginals.probabilities, Numbers(12, 0.5)) <= 0.5);
  }
  SECTION("weight") {
    field.terms[0].weight = NAN;
    CHECK_THROWS_WITH(mean_field(field), Says("must be finite"));
  }
  SECTION("size") {
    const auto run = [](GridShape shape) {
      const float zero = 0;
      return mean_field(DenseField{UnaryCosts::from_costs({&zero, shape, 1000, Strides{}})});
    };
    CHECK_THROWS_WITH(run({50'000, 50'000}), Says("2500000000 pixels"));
    CHECK_THROWS_WITH(run({40'000, 40'000}), Says("would need 6.41 TB"));
  }
}

}  // namespace
}  // namespace sepset::test
