// Finds the disparities of a rectified pair of images by expansion moves, and writes disparity.png.
//
//   stereo                              a made-up pair
//   stereo LEFT RIGHT [DISPARITIES]

#include <cmath>
#include <iostream>
#include <sepset/graph/support/random.hpp>
#include <sepset/inference/moves.hpp>
#include <sepset/models/image/image_file.hpp>
#include <sepset/models/image/stereo.hpp>
#include <string>

namespace {

using namespace sepset;

Assignment match(const ImageView& left, const ImageView& right, std::size_t disparities) {
  const StereoEnergy energy(left, right, {.disparities = disparities, .max_cost = 60});
  const GridLabelling found = expansion_moves(energy.grid());
  std::cout << "energy " << found.energy << " after " << found.iterations << " iterations\n";

  std::vector<std::uint8_t> grey;
  grey.reserve(found.labels.size());
  for (const State disparity : found.labels) grey.push_back(255 * disparity / disparities);
  write_png({grey, left.shape()}, "disparity.png");
  return found.labels;
}

// A ball in front of a wall that leans away.
State disparity_at(double x, double y) {
  const double radius = std::hypot(x - 90, y - 60);
  return static_cast<State>(radius < 36 ? 13 - radius * radius / 500 : 2 + y / 30);
}

double share_right_in_made_up_pair() {
  const GridShape shape{.width = 160, .height = 120};
  Random random(1);
  std::vector<std::uint8_t> left(shape.pixels());
  std::vector<std::uint8_t> right(shape.pixels());
  for (std::uint8_t& value : left) value = random.below(200);
  for (std::uint8_t& value : right) value = random.below(200);
  Assignment truth(shape.pixels());
  for (std::size_t y = 0; y < shape.height; ++y) {
    for (std::size_t x = 0; x < shape.width; ++x) {
      const std::size_t p = shape.pixel(x, y);
      truth[p] = disparity_at(x, y);
      if (x >= truth[p]) right[p - truth[p]] = left[p] + random.below(8);  // Near hides far.
    }
  }
  const Assignment found = match({left, shape}, {right, shape}, 16);
  double correct = 0;
  for (std::size_t p = 0; p < truth.size(); ++p) correct += found[p] == truth[p] ? 1 : 0;
  return correct / truth.size();
}

}  // namespace

int main(int count, char** arguments) try {
  if (count == 1) {
    const double share = share_right_in_made_up_pair();
    std::cout << 100 * share << " % of the disparities are right\n";
    return share > 0.85 ? 0 : 1;
  }
  if (count == 2 || count > 4) throw Error("usage: stereo [LEFT RIGHT [DISPARITIES]]");
  const Image left = read_image(arguments[1]);
  const Image right = read_image(arguments[2]);
  match(left.view(), right.view(), count == 4 ? std::stoul(arguments[3]) : 16);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
