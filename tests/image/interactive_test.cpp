#include "sepset/models/image/interactive.hpp"

#include "sepset/graph/support/random.hpp"
#include "sepset/inference/results.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

// Two noisy discs, or balls, of labels 1 and 2 on a ground that is shaded from left to right.
struct Discs {
  GridShape shape;
  std::size_t channels;
  std::vector<float> colours;
  Assignment truth;

  explicit Discs(GridShape size, std::size_t count = 3) : shape(size), channels(count) {
    Random random(0);
    for (std::size_t p = 0; p < shape.pixels(); ++p) {
      const double x = (p % shape.width + 0.5) / shape.width;
      const double y = (p / shape.width % shape.height + 0.5) / shape.height;
      const std::size_t slice = p / shape.width / shape.height;
      const double z = (slice + 0.5) / shape.depth;
      const auto is_near = [&](double centre) {
        return std::hypot(x - centre, (y - 0.5) / 2, (z - 0.5) / 3) < 0.15;
      };
      truth.push_back(is_near(0.25) ? 1 : is_near(0.75) ? 2 : 0);
      for (std::size_t c = 0; c < channels; ++c) {
        const double clean = truth[p] == 0 ? 60 + 40 * x : (truth[p] + c) % 2 == 0 ? 150 : 220;
        colours.push_back(static_cast<float>(clean + random.uniform(-30, 30)));
      }
    }
  }

  [[nodiscard]] ImageView view() const { return {colours, shape, channels}; }
  [[nodiscard]] Box box() const {
    return {shape.width / 14, shape.height / 7, shape.width * 3 / 7, shape.height * 6 / 7};
  }
  // A stroke along the middle row, with gaps at the outlines.
  [[nodiscard]] LabelMap scribbles(const std::array<State, 3>& labels) const {
    LabelMap map{shape, Assignment(shape.pixels(), unmarked)};
    const std::size_t row = shape.pixel(0, shape.height / 2, shape.depth / 2);
    for (std::size_t x = 0; x < shape.width; ++x) {
      if (x * 20 / shape.width % 5 == 0) map.labels[row + x] = labels[truth[row + x]];
    }
    return map;
  }
  // The share of pixels whose label is not that of their part.
  [[nodiscard]] double error(const Segmentation& found, const std::array<State, 3>& labels) const {
    double wrong = 0;
    for (std::size_t p = 0; p < truth.size(); ++p)
      wrong += found.map.labels.at(p) != labels[truth[p]] ? 1 : 0;
    return wrong / truth.size();
  }
};

}  // namespace

TEST_CASE("A box or scribbles find discs in images and volumes", "[interactive]") {
  const auto [shape, channels] = GENERATE(table<GridShape, std::size_t>(
      {{{41, 23}, 3}, {{301, 151}, 3}, {{90, 47}, 1}, {{90, 47}, 5}, {{50, 31, 29}, 1}}));
  CAPTURE(shape.text(), channels);
  const Discs discs(shape, channels);
  CHECK(discs.error(segment_box(discs.view(), discs.box()), {0, 1, 0}) < 0.004);
  for (const auto labels : {std::array<State, 3>{0, 1, 1}, {7, 300, 2}}) {
    CHECK(discs.error(segment_scribbles(discs.view(), discs.scribbles(labels)), labels) < 0.004);
  }
}

TEST_CASE("Out of time, only the outlines move, tile by tile", "[interactive]") {
  const Discs discs({331, 171});
  for (const auto labels : {std::array<State, 3>{0, 1, 1}, {0, 1, 2}}) {
    const auto hurried = [&](std::size_t threads) {
      return segment_scribbles(discs.view(), discs.scribbles(labels),
                               {.budget = {.seconds = 0, .threads = threads}});
    };
    const Segmentation found = hurried(1);
    CHECK(discs.error(found, labels) < 0.001);
    CHECK(hurried(3).map.labels == found.map.labels);
  }
}

TEST_CASE("The range of the values does not matter", "[interactive]") {
  Discs discs({60, 30});
  const float gain = GENERATE(1e-3F, 1e20F);
  for (float& value : discs.colours) value = (value - 128) * gain;
  CHECK(discs.error(segment_box(discs.view(), discs.box()), {0, 1, 0}) < 0.004);
}

TEST_CASE("The costs say what a box or a stroke rules out", "[interactive]") {
  const Discs discs({60, 30});
  const std::size_t centre = discs.shape.pixel(15, 15);
  const Segmentation boxed = segment_box(discs.view(), discs.box(), {.keep_costs = true});
  CHECK(boxed.costs.view().at(centre, 1) < boxed.costs.view().at(centre, 0));
  CHECK(boxed.costs.view().at(discs.shape.pixel(45, 15), 1) == unlimited);

  const Segmentation marked =
      segment_scribbles(discs.view(), discs.scribbles({0, 3, 2}), {.keep_costs = true});
  REQUIRE(marked.costs.channels() == 4);
  CHECK(marked.costs.view().at(centre, 3) < unlimited);
  CHECK(marked.costs.view().at(centre, 2) == unlimited);
  CHECK(marked.costs.view().at(0, 1) == unlimited);
}

TEST_CASE("Tiny and flat images, and boxes that fill them, get an answer", "[interactive][I8]") {
  const GridShape shape =
      GENERATE(GridShape{1, 2}, GridShape{1, 5}, GridShape{5, 1}, GridShape{3, 3});
  const std::vector<std::uint8_t> flat(shape.pixels(), 9);
  const ImageView image(flat, shape);
  CHECK(segment_box(image, {0, 0, 1, 1}).map.labels.back() == 0);
  CHECK(segment_box(image, {0, 0, shape.width, shape.height}).map.labels.size() == shape.pixels());
  LabelMap scribbles{shape, Assignment(shape.pixels(), unmarked)};
  scribbles.labels.front() = 1;
  scribbles.labels.back() = 0;
  const Assignment labels = segment_scribbles(image, scribbles).map.labels;
  CHECK((labels.front() == 1 && labels.back() == 0));

  const Discs discs({60, 30});
  CHECK(discs.error(segment_box(discs.view(), {0, 0, 60, 30}), {0, 1, 1}) < 0.004);
}

TEST_CASE("Bad boxes, scribbles and images are named", "[interactive][I1]") {
  Discs discs({30, 20});
  CHECK_THROWS_WITH(segment_box(discs.view(), {5, 5, 31, 10}), Says("X1 <= 30"));
  CHECK_THROWS_WITH(segment_box(discs.view(), {5, 5, 5, 10}), Says("the box 5,5,5,10"));
  CHECK_THROWS_WITH(segment_scribbles(discs.view(), Discs({20, 30}).scribbles({0, 1, 2})),
                    Says("30 wide"));
  CHECK_THROWS_WITH(segment_scribbles(discs.view(), discs.scribbles({4, 4, 4})),
                    Says("only one label"));
  CHECK_THROWS_AS(segment_box(discs.view(), discs.box(), {.budget = {.memory = 999}}), OverBudget);
  discs.colours[3 * discs.shape.pixel(7, 4)] = std::nanf("");
  CHECK_THROWS_WITH(segment_box(discs.view(), discs.box()), Says("(x=7, y=4)"));
}

}  // namespace sepset::test
