// Runs an engine on a grid and prints JSON. The grid is a stereo pair's, or a made-up segmentation:
// cells of constant colour and label, under noise, with contrast-sensitive Potts edges.

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <string>

#include "sepset/graph/grid/contrast.hpp"
#include "sepset/graph/support/random.hpp"
#include "sepset/inference/grid_engines.hpp"
#include "sepset/models/image/image_file.hpp"
#include "sepset/models/image/stereo.hpp"

namespace {

using namespace sepset;
using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Scene {
  Scene(GridShape shape, std::size_t labels)
      : image(shape.pixels() * 3), scores(shape.pixels() * labels) {
    Random random(0);
    std::vector<float> noise(
        1'000'003);  // Logistic. Drawing it all would take longer than the run.
    for (float& value : noise)
      value = static_cast<float>(0.6 * std::log(1 / random.uniform(1e-9, 1) - 1));
    for (std::size_t p = 0; p < shape.pixels(); ++p) {
      const std::size_t x = p % shape.width;
      const std::size_t y = p / shape.width;
      const std::size_t cell = (x + y / 2) / 70 * 7919 + (y + x / 3) / 50 * 104'729;
      const float* const draws = &noise[random.below(noise.size() - labels - 3)];
      for (std::size_t c = 0; c < 3; ++c) {
        image[3 * p + c] = static_cast<std::uint8_t>(static_cast<float>(64 + cell * (c + 3) % 127) +
                                                     4 * draws[labels + c]);
      }
      std::copy_n(draws, labels, &scores[p * labels]);
      scores[p * labels + cell % 1009 % labels] += 1.5;
    }
  }

  std::vector<std::uint8_t> image;
  std::vector<float> scores;
};

// With 0 iterations, the engine stops when it would by default.
void run(const std::string& engine, const Grid& grid, std::size_t threads, std::size_t iterations) {
  const Budget budget{.threads = threads};
  const auto start = Clock::now();
  std::vector<std::pair<std::size_t, double>> marks;
  const auto mark = [&](std::size_t done, auto...) {
    marks.emplace_back(done, seconds_since(start));
  };
  GridOptions options{.budget = budget, .progress = mark};
  GridTrwsOptions dual{.budget = budget, .progress = mark};
  GridGibbsOptions sampling{.budget = budget, .progress = mark};
  if (iterations > 0) {
    options.max_iterations = dual.max_iterations = sampling.sweeps = iterations;
    options.tolerance = dual.tolerance = dual.relative_gap = 0;
    sampling.chains = 1;
    sampling.burn_in = 0;
  }
  std::string values;
  if (engine == "trws" || engine == "max-product") {
    const GridLabelling result =
        engine == "trws" ? trws(grid, dual) : max_product_bp(grid, options);
    values = fmt::format(R"(, "energy": {:.2f})", result.energy);
    if (result.lower_bound) values += fmt::format(R"(, "bound": {:.2f})", *result.lower_bound);
  } else if (engine == "bp" || engine == "mean-field") {
    const GridMarginals result =
        engine == "bp" ? loopy_bp(grid, options) : mean_field(grid, options);
    values = fmt::format(R"(, "log_z": {:.2f}, "residual": {:.2g})", result.log_partition,
                         result.residual);
  } else if (engine == "gibbs") {
    (void)gibbs(grid, sampling);
  } else {
    throw Error("there is no engine " + engine + ".");
  }
  if (marks.size() == 1) throw Error("the run was too short to time an iteration.");
  const double each = (marks.back().second - marks[0].second) /
                      static_cast<double>(marks.back().first - marks[0].first);
  fmt::print(R"({{"seconds": {:.4f}, "iterations": {}, "iteration": {:.6f}{}}})"
             "\n",
             seconds_since(start), marks.back().first, each, values);
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() != 4 && arguments.size() != 6) {
    throw Error("usage: grid_runs ENGINE THREADS ITERATIONS (STEREO_FOLDER | WIDTH HEIGHT LABELS)");
  }
  const auto number = [&](std::size_t k) { return std::stoul(arguments[k]); };
  if (arguments.size() == 4) {
    const std::filesystem::path folder = arguments[3];
    const Image left = read_image(folder / "left.png");
    const Image right = read_image(folder / "right.png");
    const StereoEnergy energy(
        left.view(), right.view(),
        folder.filename() == "venus" ? StereoOptions::venus() : StereoOptions::tsukuba());
    run(arguments[0], energy.grid(), number(1), number(2));
    return 0;
  }
  const GridShape shape{number(3), number(4)};
  const Scene scene(shape, number(5));
  const auto start = Clock::now();
  const EdgeWeights weights = contrast_weights({scene.image, shape, 3}, {.threads = number(1)});
  if (arguments[0] == "contrast") {
    fmt::print("{{\"seconds\": {:.5f}}}\n", seconds_since(start));
    return 0;
  }
  run(arguments[0],
      {.unary = UnaryCosts::from_scores({scene.scores, shape, number(5)}),
       .weight = 2,
       .edge_weights = weights.view()},
      number(1), number(2));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
