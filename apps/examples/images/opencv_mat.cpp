// Refines a region of a cv::Mat without copying it. The scores are laid out as cv::dnn gives them.

#include <iostream>
#include <opencv2/core.hpp>
#include <sepset/models/image/image_file.hpp>
#include <sepset/models/image/refine.hpp>

#include "scene.hpp"

namespace {

sepset::ElementType type_of(const cv::Mat& mat) {
  using enum sepset::ElementType;
  const std::pair<int, sepset::ElementType> types[] = {
      {CV_8U, uint8},    {CV_16U, uint16},  {CV_16S, int16},  {CV_32S, int32},
      {CV_16F, float16}, {CV_32F, float32}, {CV_64F, float64}};
  for (const auto& [depth, type] : types) {
    if (mat.depth() == depth) return type;
  }
  throw std::invalid_argument("convert the matrix to CV_16S or CV_32F");
}

// Of an image or a region of one, or of a blob of 1 x labels x rows x columns.
sepset::ImageView view_of(const cv::Mat& mat) {
  const auto size = [&](int axis) { return static_cast<std::size_t>(mat.size[axis]); };
  const auto step = [&](int axis) { return static_cast<std::ptrdiff_t>(mat.step[axis]); };
  if (mat.dims == 4) {
    return {mat.data,
            type_of(mat),
            {size(3), size(2)},
            size(1),
            sepset::Strides{step(1), step(3), step(2)}};
  }
  return {mat.data,
          type_of(mat),
          {size(1), size(0)},
          static_cast<std::size_t>(mat.channels()),
          sepset::Strides{static_cast<std::ptrdiff_t>(mat.elemSize1()), step(1), step(0)}};
}

}  // namespace

int main() try {
  Scene scene;
  const cv::Mat photograph(Scene::height, Scene::width, CV_8UC3, scene.rgb.data());
  const cv::Mat truth(Scene::height, Scene::width, CV_8U, scene.truth.data());
  const cv::Mat blob({1, Scene::labels, Scene::height, Scene::width}, CV_32F, scene.logits.data());

  // The order of the colours, RGB or BGR, hardly matters to a CRF.
  const cv::Rect box(80, 10, 170, 220);
  const cv::Mat region = photograph(box);
  const cv::Mat scores =
      blob({cv::Range::all(), cv::Range::all(), {box.y, box.br().y}, {box.x, box.br().x}});
  sepset::Refinement result = sepset::refine(
      view_of(region), sepset::UnaryCosts::from_scores(view_of(scores)), {.marginals = true});

  // Matrices over the result's memory.
  const cv::Mat labels(box.size(), CV_32S, result.map.labels.data());
  const cv::Mat marginals(box.size(), CV_32FC(Scene::labels),
                          result.marginals.probabilities.data());

  cv::Mat flower(box.size(), CV_8UC3, cv::Scalar::all(255));
  region.copyTo(flower, (labels == Scene::petals) | (labels == Scene::plant));
  sepset::write_png(view_of(flower), "flower.png");

  const double area = cv::sum(marginals)[Scene::petals];
  const int true_area = cv::countNonZero(truth == Scene::petals);
  std::cout << "flower.png: the petals cover " << area << " pixels, truly " << true_area << '\n';
  return std::abs(area - true_area) < 0.01 * true_area ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
