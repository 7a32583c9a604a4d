// Times the fully connected CRF for dense_crf.py, from costs to labels and marginals, set-up
// included. Prints the least time in seconds, and writes the labels.
//
//   dense_runs IMAGE COSTS.npy LABELS.png ITERATIONS THREADS REPEATS

#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "sepset/inference/dense_mean_field.hpp"
#include "sepset/models/image/image_file.hpp"
#include "sepset/models/image/score_maps.hpp"

namespace {

void measure(const std::vector<std::string>& arguments) {
  using namespace sepset;
  using Clock = std::chrono::steady_clock;
  const Photograph image = read_image(arguments.at(1));
  const ScoreMaps costs = read_scores(arguments.at(2), image.shape(), {ScoreKind::costs});
  const DenseField field{
      costs.unary(),
      {{GaussianKernel::spatial(3), 3}, {GaussianKernel::bilateral(80, image.view(), 13), 10}}};
  const DenseOptions options{.budget = {.threads = std::stoul(arguments.at(5))},
                             .max_iterations = std::stoul(arguments.at(4))};

  std::chrono::duration<double> least = std::chrono::hours(1);
  LabelMap map{image.shape()};
  for (int repeat = 0; repeat < std::stoi(arguments.at(6)); ++repeat) {
    const auto start = Clock::now();
    map.labels = mean_field(field, options).labels;
    least = std::min<std::chrono::duration<double>>(least, Clock::now() - start);
  }
  write_label_map(map, arguments.at(3));
  fmt::print("{}\n", least.count());
}

}  // namespace

int main(int argc, char** argv) try {
  measure({argv, argv + argc});
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "dense_runs: %s\n", error.what()));
  return 1;
}
