#include "learned/cue_problem.hpp"
#include "learned/dense_crf.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/models/image/learned/evaluation.hpp"
#include "sepset/models/image/learned/training.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

constexpr GridShape shape{24, 16};
constexpr State none = 255;

// Two classes on either side of a random column, and a first row that is void.
struct Scene {
  Scene(std::uint64_t seed, auto paint, double noise) {
    Random random(seed);
    const std::size_t border = 6 + random.below(12);
    for (std::size_t p = 0; p < shape.pixels(); ++p) {
      const State label = (p % shape.width < border) == (seed % 2 == 0) ? 1 : 0;
      labels.push_back(p < shape.width ? none : label);
      grey.push_back(paint(label, p) + random.below(10));
      scores.push_back(0);
      scores.push_back(static_cast<float>(2.0 * label - 1 + random.uniform(-noise, noise)));
    }
  }

  std::vector<std::uint8_t> grey;
  std::vector<float> scores;
  Assignment labels;
};

int plain(State /*label*/, std::size_t /*pixel*/) { return 100; }
int bright(State label, std::size_t /*pixel*/) { return label == 1 ? 200 : 40; }
// Stripes of the same greys, upright or level.
int striped(State label, std::size_t p) {
  return (label == 1 ? p : p / shape.width) % 4 < 2 ? 40 : 200;
}

// With `noise` above 0 they come with a classifier's scores.
std::vector<LabelledImage> scenes(std::uint64_t first, auto paint, double noise = 0) {
  std::vector<LabelledImage> images;
  for (std::uint64_t seed = first; seed < first + 6; ++seed) {
    const auto scene = std::make_shared<const Scene>(seed, paint, noise);
    images.push_back({{{scene->grey, shape}}, {scene->labels, shape}, {}, {}, scene});
    if (noise > 0)
      images.back().input.scores = {UnaryCosts::from_scores({scene->scores, shape, 2})};
  }
  return images;
}

ImageModel trained(std::vector<LabelledImage> images, ImageCrf crf) {
  return train_image_model(examples_of(std::move(images)),
                           {.crf = crf, .region_size = 2, .tolerance = 0.01, .threads = 2})
      .model;
}

// The largest error of the gradient in any weight, relative to its largest entry.
double gradient_error(const Problem& problem, double step, Random& random) {
  const ThreadPool pool(1);
  Objective<double> objective(problem, {}, pool);
  std::vector<double> weights(problem.num_weights());
  for (double& weight : weights) weight = random.uniform(-0.3, 0.3);
  std::vector<double> gradient(weights.size());
  objective(weights, gradient);
  double largest = 0;
  double error = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    std::vector<double> moved = weights;
    moved[k] += step;
    const double above = objective(moved);
    moved[k] -= 2 * step;
    error = std::max(error, std::abs((above - objective(moved)) / (2 * step) - gradient[k]));
    largest = std::max(largest, std::abs(gradient[k]));
  }
  return error / largest;
}

}  // namespace

TEST_CASE("The gradient of the cues' loss matches finite differences", "[learned]") {
  Random random(0);
  const std::size_t labels = GENERATE(2, 19);
  std::vector<learned::PixelGroup> groups;
  for (const std::size_t rows : {1, 8, 13}) {
    groups.push_back({0, static_cast<State>(random.below(labels)), rows, random.uniform(0.5, 2)});
    while (groups.back().features.size() < rows * 11)
      groups.back().features.push_back(static_cast<float>(random.uniform(-1, 1)));
  }
  const learned::CueProblem problem({groups.data(), &groups[1], &groups[2]}, 11, labels);
  CHECK(gradient_error(problem, 1e-5, random) < 1e-6);
}

TEST_CASE("The gradient through mean field matches finite differences", "[learned]") {
  Random random(GENERATE(0U, 1U));
  const GridShape size{13, 10};
  Planes colours(size, 2);
  for (float& value : colours.values) value = static_cast<float>(random.uniform(0, 30));
  std::vector<float> scores(size.pixels() * 3);
  for (float& score : scores) score = static_cast<float>(random.uniform(-2, 0));
  Assignment truth(size.pixels());
  for (State& label : truth) label = random.below(5) == 0 ? unmarked : random.below(3);
  const std::vector<KernelWidths> kernels = {{2, 0}, {8, 10}};
  const std::vector<double> importances = {1, 2, 0.5};
  const learned::DenseProblem problem({{kernels, colours, scores, truth, importances, 2}}, kernels,
                                      3);
  CHECK(gradient_error(problem, 2e-3, random) < 2e-3);  // The engine works in float32.
}

TEST_CASE("Colour or texture alone is learnt", "[learned]") {
  const auto paint = GENERATE(&bright, &striped);
  const ImageModel model = trained(scenes(0, paint), ImageCrf::none);
  const PixelScores scores = evaluate_image_model(model, examples_of(scenes(10, paint)));
  CHECK(scores.accuracy() > 0.9);
  CHECK(scores.pixels() == 6 * (shape.pixels() - shape.width));
}

TEST_CASE("Each CRF improves on noisy scores, and survives its file", "[learned]") {
  const ImageCrf crf = GENERATE(ImageCrf::grid, ImageCrf::superpixel, ImageCrf::dense);
  CAPTURE(name_of(crf));
  ImageModel model = trained(scenes(0, &plain, 2), crf);
  const ImageExamples others = examples_of(scenes(10, &plain, 2));

  const TemporaryFolder folder;
  save_image_model(model, folder / "model");
  const ImageInput input = others.load(0).input;
  const ImageLabels result = label_image(model, input, {.marginals = true});
  CHECK(result.map.labels == result.marginals.most_probable());
  CHECK(label_image(load_image_model(folder / "model"), input, {.marginals = true})
            .marginals.probabilities == result.marginals.probabilities);

  const double with_edges = evaluate_image_model(model, others).mean_iou();
  model.crf = ImageCrf::none;
  CHECK(with_edges > evaluate_image_model(model, others).mean_iou() + 0.15);
}

TEST_CASE("Scores are shares of the confusion matrix", "[learned]") {
  const PixelScores scores{3, {6, 2, 0, 1, 1, 0, 0, 0, 0}};
  CHECK(scores.accuracy() == 0.7);
  CHECK(scores.precision(1) == 1.0 / 3);
  CHECK(scores.recall(1) == 0.5);
  CHECK(!scores.iou(2));
  CHECK_THAT(scores.mean_iou(), WithinAbs((6.0 / 9 + 1.0 / 4) / 2, 1e-12));
}

TEST_CASE("Faulty examples are named before any fit", "[learned]") {
  std::vector<LabelledImage> images = scenes(0, &bright, 1);
  ImageTrainingOptions options;
  bool has_fitted = false;
  options.on_progress = [&](std::string_view stage, std::size_t) {
    has_fitted |= stage != "reading";
  };
  const auto train = [&] { return train_image_model(examples_of(images), options); };
  std::vector<float> numbers(2 * shape.pixels(), 0);
  LabelledImage& last = images.back();
  SECTION("shape") {
    last.labels = {numbers.data(), GridShape{16, 24}};
    CHECK_THROWS_WITH(train(), Says("image 6: the labels are 16 wide"));
  }
  SECTION("label") {
    numbers[25] = -1;
    last.labels = {numbers.data(), shape};
    CHECK_THROWS_WITH(train(), Says("image 6: pixel (x=1, y=1) has the label -1"));
  }
  SECTION("score") {
    numbers[2] = NAN;
    last.input.scores = {UnaryCosts::from_scores({numbers, shape, 2})};
    CHECK_THROWS_WITH(train(), Says("image 6") && Says("x=1, y=0"));
  }
  SECTION("classifiers") {
    last.input.scores.clear();
    CHECK_THROWS_WITH(train(), Says("image 6: there are the scores of 0 classifiers"));
  }
  SECTION("one class") {
    for (LabelledImage& image : images) image.labels = {numbers.data(), shape};
    CHECK_THROWS_WITH(train(), Says("only one class"));
  }
  SECTION("cancelled") {
    std::stop_source source;
    source.request_stop();
    options.stop = source.get_token();
    CHECK_THROWS_AS(train(), Cancelled);
  }
  CHECK(!has_fitted);
}

}  // namespace sepset::test
