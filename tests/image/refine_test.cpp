#include "sepset/models/image/refine.hpp"

#include "sepset/graph/support/random.hpp"
#include "sepset/models/image/image_file.hpp"
#include "sepset/models/image/score_maps.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

// A dark left and a bright right, and logits that are wrong at about one pixel in five.
struct Halves {
  GridShape shape{24, 10};
  std::vector<std::uint8_t> grey;
  std::vector<float> logits;
  Assignment truth;

  Halves() {
    Random random(1);
    for (std::size_t p = 0; p < shape.pixels(); ++p) {
      truth.push_back(p % shape.width < 11 ? 0 : 1);
      grey.push_back(50 + 150 * truth[p] + random.below(10));
      logits.insert(logits.end(),
                    {0, static_cast<float>(2.0 * truth[p] - 1 + random.uniform(-1.7, 1.7))});
    }
  }
  [[nodiscard]] UnaryCosts unary() const { return UnaryCosts::from_scores({logits, shape, 2}); }
};

const char* const tags = "[image][refine]";

TEST_CASE("The dense CRF gives pydensecrf's maps", tags) {
  const auto folder = data_path("images/densecrf");
  if (!folder) return;
  const std::string name = GENERATE("1.png", "2.png", "3.png");
  const Photograph image = read_image(*folder / ("im" + name));
  const LabelMap expected = read_label_map(*folder / ("map" + name));
  LabelMap rough = read_label_map(*folder / ("labels" + name));
  std::ranges::replace(rough.labels, 255, unmarked);
  const ScoreMaps scores = scores_from_labels(rough, std::ranges::max(expected.labels) + 1);
  const Assignment labels = refine(image.view(), scores.unary()).map.labels;
  std::size_t different = 0;
  for (std::size_t p = 0; p < labels.size(); ++p)
    different += labels[p] == expected.labels[p] ? 0 : 1;
  CAPTURE(name);
  CHECK(different <= 5);

  // The original annotation is a palette of 2 or 4 bits, whose black is not index 0.
  const auto is_marked = [](State label) { return label != unmarked; };
  CHECK(std::ranges::equal(read_scribbles(*folder / ("anno" + name)).labels, rough.labels, {},
                           is_marked, is_marked));
}

TEST_CASE_METHOD(Halves,
                 "Every solver cleans noisy scores, and its marginals agree with its labels",
                 tags) {
  REQUIRE(refine({grey, shape}, unary(), {.max_iterations = 0}).map.labels != truth);
  CHECK(refine({grey, shape}, unary()).map.labels == truth);
  using enum ImageSolver;
  for (const ImageSolver solver : {automatic, mean_field, bp, gibbs, cut, expansion, swap, trws}) {
    CAPTURE(name_of(solver));
    const Refinement result =
        refine({grey, shape}, unary(), {CrfKind::grid, solver, true, {}, {}, {.weight = 0.7}});
    CHECK(result.map.labels == truth);
    CHECK(result.marginals.most_probable() == truth);
  }
  CHECK_THROWS_WITH(refine({grey, shape}, unary(), {.solver = cut}), Says("needs the grid CRF"));
  CHECK_THROWS_WITH(refine({grey, {10, 24}}, unary()), Says("width and height swapped"));
}

TEST_CASE_METHOD(Halves, "The colour width follows the image's range", tags) {
  const auto marginals = [&](const ImageView& image) {
    return refine(image, unary(),
                  {.marginals = true, .max_iterations = 1, .dense = {.bilateral_weight = 1}})
        .marginals.probabilities;
  };
  std::vector<std::uint16_t> deep;
  std::vector<double> unit;
  for (const std::uint8_t value : grey) {
    deep.push_back(value * 257);
    unit.push_back(value / 255.0);
  }
  CHECK(max_abs_difference(marginals({deep, shape}), marginals({grey, shape})) < 1e-4);
  CHECK(max_abs_difference(marginals({unit, shape}), marginals({grey, shape})) < 1e-4);
}

TEST_CASE_METHOD(Halves, "Conditional marginals are ratios of the energies", tags) {
  const Grid grid{
      unary(), Compatibility::matrix(2, {0, 0.3, 0.8, 0.1}), {Connectivity::corners}, 0.5};
  const PixelMarginals marginals = conditional_marginals(grid, truth);
  for (std::size_t p = 0; p < shape.pixels(); p += 7) {
    Assignment flipped = truth;
    flipped[p] = 1 - truth[p];
    const double expected = 1 / (1 + std::exp(grid.energy(truth) - grid.energy(flipped)));
    CHECK_THAT(marginals[p][truth[p]], WithinAbs(expected, 1e-5));
  }
}

}  // namespace
}  // namespace sepset::test
