// Views of images, and the grids on them.

#include "sepset/graph/grid.hpp"

#include <numeric>

#include "sepset/graph/grid/contrast.hpp"
#include "sepset/graph/support/random.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

constexpr double infinite = -forbidden;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// By rows, by planes and by elements, which must all agree.
std::vector<double> contents(const ImageView& view) {
  const std::size_t width = view.shape().width;
  const std::size_t channels = view.channels();
  std::vector<double> values(view.shape().pixels() * channels);
  std::vector<float> planes(width * channels);
  for (std::size_t row = 0; row < view.shape().rows(); ++row) {
    double* const line = &values[row * width * channels];
    view.read_row(row, line);
    view.read_planes(row, planes.data(), width);
    for (std::size_t k = 0; k < planes.size(); ++k) {
      CHECK(planes[k % channels * width + k / channels] == line[k]);
      CHECK(view.at(row * width + k / channels, k % channels) == line[k]);
    }
  }
  return values;
}

TEST_CASE("A view reads any type in any order", "[grid]") {
  const GridShape shape{3, 2};
  const std::vector<double> expected = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const auto check_type = [&]<class T>(T /*element*/) {
    const std::vector<T> values(expected.begin(), expected.end());
    CHECK(contents({values, shape, 2}) == expected);
  };
  std::apply([&](auto... element) { (check_type(element), ...); },
             std::tuple<std::uint8_t, std::uint16_t, std::int16_t, std::int32_t, std::uint32_t,
                        std::int64_t, float, double>());

  const std::vector<float> planar = {0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11};
  CHECK(contents({planar, shape, 2, ChannelOrder::first}) == expected);
  const std::vector<float> fortran = {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
  CHECK(contents({fortran.data(), shape, 2, Strides{.channel = 24, .x = 8, .y = 4}}) == expected);
  const std::vector<std::uint8_t> upside_down = {6, 7, 8, 9, 10, 11, 99, 0, 1, 2, 3, 4, 5};
  CHECK(contents({&upside_down[7], shape, 2, Strides{.channel = 1, .x = 2, .y = -7}}) == expected);

  const ImageView volume(expected, {3, 2, 2});
  CHECK(contents(volume.crop({2, 1, 2}, 1, 1)) == std::vector<double>{4, 5, 10, 11});
  CHECK(contents(ImageView(expected, {2, 2}, 3).slice_channels(2)) ==
        std::vector<double>{2, 5, 8, 11});
  CHECK_THROWS_WITH(volume.crop({2, 1}, 2, 0), Says("leaves an image"));

  const std::vector<std::uint16_t> halves = {0x3c00, 0xc100, 0x7bff, 0x0001, 0x7c00, 0};
  CHECK(contents({halves.data(), ElementType::float16, shape}) ==
        std::vector<double>{1, -2.5, 65504, 0x1p-24, infinite, 0});
}

TEST_CASE("A wrong shape is named", "[grid]") {
  const std::vector<float> values(24);
  CHECK_THROWS_WITH(ImageView(values, {3, 2}, 3), Says("24 elements") && Says("makes 18"));
  CHECK_THROWS_WITH(ImageView(values.data(), {50'000, 50'000}), Says("2500000000 pixels"));
  CHECK_THROWS_WITH(ImageView(values.data(), {std::size_t{1} << 32U, std::size_t{1} << 32U}),
                    Says("must have from 1"));
  CHECK_THROWS_WITH(ImageView(values.data(), {0, 3}), Says("0 pixels"));
  CHECK_THROWS_WITH(ImageView(static_cast<const float*>(nullptr), {2, 3}), Says("null"));

  Grid grid{UnaryCosts::from_costs({values, {3, 2}, 4})};
  grid.edge_weights = {values.data(), {2, 3}, 2};
  CHECK_THROWS_WITH(grid.check(), Says("must be 3 wide and 2 high") && Says("swapped"));
  CHECK_THROWS_WITH(ImageView(values, {2, 4}, 3).require_shape("the scores", {3, 2}),
                    Says("another axis"));
  grid.edge_weights = {};
  CHECK_THROWS_WITH(grid.energy(Assignment(5)), Says("has 6 pixels"));
  CHECK_THROWS_WITH(grid.energy(Assignment{0, 0, 0, 0, 4, 0}), Says("(x=1, y=1) is given label 4"));
  grid.compatibility = Compatibility::matrix(2, {0, 1, 1, 0});
  CHECK_THROWS_WITH(grid.check(), Says("2 x 2, but there are 4 labels"));
  CHECK_THROWS_WITH(Compatibility::matrix(2, {0, 1, 1}), Says("3 costs"));
  CHECK_THROWS_WITH(Compatibility::truncated_linear(not_a_number), Says("truncation"));
  CHECK_THROWS_WITH(Neighbourhood{.spacing = {.z = 0}}.directions({3, 2}), Says("spacing"));
}

TEST_CASE("Costs, scores and probabilities are checked by pixel", "[grid]") {
  std::vector<double> values = {0.5, 0.5, 0, 1, 1e-60, 1, 0.25, 0.75};
  const ImageView view(values, {2, 2}, 2);
  std::vector<float> row(4);
  UnaryCosts unary = UnaryCosts::from_probabilities(view);
  unary.read_row(0, row.data());
  CHECK(max_abs_difference(row, {std::log(2), std::log(2), infinite, 0}) < 1e-6);
  unary.read_planes(1, row.data(), 2);
  CHECK(max_abs_difference(row, {60 * std::log(10), std::log(4), 0, std::log(4.0 / 3)}) < 1e-4);
  CHECK(UnaryCosts::from_scores(view).cost(3, 1) == -0.75);

  unary.pin(1, 0);
  CHECK_THROWS_WITH(unary.read_row(0, row.data()), Says("(x=1, y=0) is pinned to label 0"));
  const std::vector<std::uint8_t> pins = {1, 255, 255, 255};
  unary.pin({pins, {2, 2}}, 255);
  unary.read_row(0, row.data());
  CHECK(max_abs_difference(row, {infinite, std::log(2), infinite, 0}) < 1e-6);
  CHECK_THROWS_WITH(unary.pin({pins, {2, 2}}, 0), Says("(x=1, y=0) is pinned to 255"));

  values[7] = not_a_number;
  CHECK_THROWS_WITH(unary.read_row(1, row.data()), Says("pixel (x=1, y=1) has NaN for label 1"));
  values[7] = -1;
  CHECK_THROWS_WITH(unary.read_row(1, row.data()), Says("a probability is"));
  values[6] = values[7] = 0;
  CHECK_THROWS_WITH(unary.read_row(1, row.data()), Says("every label is forbidden at pixel (x=1"));
  values[7] = forbidden;
  CHECK_THROWS_WITH(UnaryCosts::from_costs(view).read_row(1, row.data()), Says("finite or +inf"));
  values[7] = 1e300;
  CHECK_THROWS_WITH(UnaryCosts::from_costs(view).read_row(1, row.data()), Says("float32"));
}

// Calls visit(p, q, distance) for each pair of neighbours, found by comparing all pairs.
void for_each_pair(const GridShape& shape, const Neighbourhood& neighbourhood, auto visit) {
  const auto coordinates = [&](std::size_t p) {
    return std::array{static_cast<int>(p % shape.width),
                      static_cast<int>(p / shape.width % shape.height),
                      static_cast<int>(p / shape.width / shape.height)};
  };
  for (std::size_t q = 0; q < shape.pixels(); ++q) {
    for (std::size_t p = 0; p < q; ++p) {
      const auto gap = [&](int axis) {
        return std::abs(coordinates(p)[axis] - coordinates(q)[axis]);
      };
      const bool by_faces = neighbourhood.connectivity == Connectivity::faces;
      if ((by_faces ? gap(0) + gap(1) + gap(2) : std::max({gap(0), gap(1), gap(2)})) != 1) continue;
      const Spacing& spacing = neighbourhood.spacing;
      visit(p, q, std::hypot(gap(0) * spacing.x, gap(1) * spacing.y, gap(2) * spacing.z));
    }
  }
}

TEST_CASE("Energies and contrast follow their definitions", "[grid]") {
  const GridShape shape = GENERATE(GridShape{19, 4}, GridShape{1, 5}, GridShape{1, 1},
                                   GridShape{4, 3, 3}, GridShape{3, 1, 2});
  const Neighbourhood neighbourhood{GENERATE(Connectivity::faces, Connectivity::corners),
                                    {1, 2, 3}};
  CAPTURE(shape.text(), neighbourhood.connectivity);
  Random random(1);
  std::vector<std::uint16_t> values(shape.pixels() * 4);
  for (auto& value : values) value = static_cast<std::uint16_t>(random.below(60'000));
  Assignment labels(shape.pixels());
  for (State& label : labels) label = static_cast<State>(random.below(4));
  const ImageView view(values, shape, 4);
  const auto contrast = [&](std::size_t p, std::size_t q) {
    double sum = 0;
    for (std::size_t c = 0; c < 4; ++c) sum += std::pow(view.at(p, c) - view.at(q, c), 2);
    return sum;
  };
  double total = 0;
  double pairs = 0;
  for_each_pair(shape, neighbourhood, [&](auto p, auto q, double) {
    total += contrast(p, q);
    ++pairs;
  });
  const double beta = pairs == 0 ? 0 : pairs / (2 * total);
  double plain = 0;
  for (std::size_t p = 0; p < labels.size(); ++p) plain += view.at(p, labels[p]);
  double sensitive = plain;
  for_each_pair(shape, neighbourhood, [&](auto p, auto q, double distance) {
    const double cost = 7 * std::min(std::pow(1.0 * labels[p] - labels[q], 2), 5.0) / distance;
    plain += cost;
    sensitive += cost * (0.25 + std::exp(-beta * contrast(p, q)));
  });

  Grid grid{UnaryCosts::from_costs(view), Compatibility::truncated_quadratic(5), neighbourhood, 7};
  CHECK_THAT(grid.energy(labels), WithinAbs(plain, 1e-6));
  const EdgeWeights weights =
      contrast_weights(view, {.neighbourhood = neighbourhood, .constant = 0.25, .threads = 3});
  CHECK_THAT(weights.beta, WithinRel(beta, 1e-6));
  grid.edge_weights = weights.view();
  CHECK_THAT(grid.energy(labels, 2), WithinAbs(sensitive, 1e-3));
  CHECK_THAT(-to_factor_graph(grid).log_score(labels), WithinAbs(sensitive, 1e-3));
}

TEST_CASE("Contrast and weights refuse what is not a number", "[grid]") {
  std::vector<double> values(12, 1e9);
  const ImageView view(values, {3, 2}, 2);
  CHECK(contrast_weights(view).values[0] == 1);  // A flat image.
  values[0] += 1;
  CHECK_THAT(contrast_weights(view, {.beta = 2}).values[0], WithinAbs(std::exp(-2), 1e-6));
  CHECK_THROWS_WITH(contrast_weights(view, {.beta = -1}), Says("beta is -1"));
  values[8] = not_a_number;
  CHECK_THROWS_WITH(contrast_weights(view), Says("pixel (x=1, y=1) of the image is NaN"));

  const std::vector<float> costs(6);
  const Grid grid{.unary = UnaryCosts::from_costs({costs, {3, 2}}), .edge_weights = view};
  CHECK_THROWS_WITH(grid.energy(Assignment(6)),
                    Says("(x=1, y=1) by the step (1, 0, 0) has weight NaN"));
}

}  // namespace
}  // namespace sepset::test
