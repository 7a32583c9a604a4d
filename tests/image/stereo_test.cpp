#include "sepset/models/image/stereo.hpp"

#include "sepset/graph/support/random.hpp"
#include "sepset/inference/grid_engines.hpp"
#include "sepset/inference/moves.hpp"
#include "sepset/models/image/image_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {

TEST_CASE("Stereo energies match the Middlebury benchmark's", "[stereo]") {
  const auto [name, zeros, stripes, expansion] =
      GENERATE(table<std::string, double, double, double>(
          {{"tsukuba", 5046306, 16780640, 370825}, {"venus", 19156133, 62461251, 3125962}}));
  const auto folder = data_path("images/stereo/" + name);
  if (!folder) return;
  const Image left = read_image(*folder / "left.png");
  const Image right = read_image(*folder / "right.png");
  const StereoEnergy energy(left.view(), right.view(),
                            name == "venus" ? StereoOptions::venus() : StereoOptions::tsukuba());
  const Grid grid = energy.grid();

  Assignment labels(grid.num_pixels());
  CHECK(grid.energy(labels) == zeros);
  const std::size_t width = grid.shape().width;
  for (std::size_t p = 0; p < labels.size(); ++p) {
    labels[p] = (p % width + 2 * (p / width)) % grid.num_labels();
  }
  CHECK(grid.energy(labels) == stripes);
  CHECK(grid.energy(read_label_map(*folder / "expansion.png").labels) == expansion);
}

TEST_CASE("Stereo finds the shift of a random texture", "[stereo]") {
  const GridShape wide{45, 20};
  Random random(0);
  std::vector<std::uint8_t> texture(wide.pixels());
  for (std::uint8_t& value : texture) value = random.below(256);
  const ImageView scene(texture, wide);
  const StereoEnergy energy(scene.crop({40, 20}, 0, 0), scene.crop({40, 20}, 5, 0),
                            {.disparities = 8, .max_cost = 60});
  const Assignment labels = expansion_moves(energy.grid()).labels;
  for (std::size_t p = 0; p < labels.size(); ++p) {
    if (p % 40 >= 8) REQUIRE(labels[p] == 5);
  }
  CHECK_THROWS_WITH(StereoEnergy(scene, scene.crop({40, 20}, 0, 0)), Says("right image"));
}

TEST_CASE("TRW-S nearly closes the gap on Tsukuba", "[stereo]") {
  const auto folder = data_path("images/stereo/tsukuba");
  if (!folder) return;
  const Image left = read_image(*folder / "left.png");
  const Image right = read_image(*folder / "right.png");
  const StereoEnergy energy(left.view(), right.view());
  const GridLabelling result = trws(energy.grid(), {.budget = {.threads = 1}});
  CHECK(result.converged);
  CHECK(result.energy <= 369'400);
  CHECK(result.lower_bound.value_or(0) >= 369'200);
  CHECK(result.lower_bound.value_or(0) <= 369'279);  // The lowest energy that is known.
}

}  // namespace sepset::test
