// Refines a classifier's coarse and noisy output with each kind of CRF.

#include <iostream>
#include <sepset/models/image/image_file.hpp>
#include <sepset/models/image/refine.hpp>

#include "scene.hpp"

int main() try {
  using namespace sepset;
  const Scene scene;

  // Views of our own arrays. The logits are laid out as PyTorch has them.
  const GridShape shape{.width = Scene::width, .height = Scene::height};
  const ImageView image(scene.rgb.data(), shape, 3);
  const UnaryCosts unary = UnaryCosts::from_scores(
      ImageView(scene.logits.data(), shape, Scene::labels, ChannelOrder::first));

  const auto show = [&](const std::string& name, const RefineOptions& options) {
    const Refinement result = refine(image, unary, options);
    const Image picture = overlay(image, result.map);
    write_png(picture.view(), name + ".png");
    const double wrong = scene.share_wrong(result.map.labels);
    std::cout << name << ".png: " << 100 * wrong << " % of the pixels are wrong\n";
    return wrong;
  };
  const double before = show("classifier", {.max_iterations = 0});
  const double dense = show("dense", {});
  const double grid = show("grid", {.crf = CrfKind::grid});
  return dense < before / 10 && grid < before / 10 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
