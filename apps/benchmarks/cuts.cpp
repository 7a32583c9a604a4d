// Our side of cuts.py. It prints the least time of REPEATS runs, and the energy.
//
//   cuts THREADS REPEATS cut|expansion|swap PROBLEM_FOLDER
//   cuts THREADS REPEATS box IMAGE X0 Y0 X1 Y1 LABELS.png

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "sepset/inference/moves.hpp"
#include "sepset/models/image/image_file.hpp"
#include "sepset/models/image/interactive.hpp"
#include "sepset/models/image/npy.hpp"

namespace {

using namespace sepset;

template <class Job>
void measure(std::size_t repeats, Job job) {
  double seconds = repeats == 0 ? 0 : unlimited;
  double energy = 0;
  for (std::size_t k = 0; k < repeats; ++k) {
    const Deadline clock({});
    energy = job();
    seconds = std::min(seconds, clock.seconds_used());
  }
  fmt::print("{} {}\n", seconds, energy);
}

// Of an array of shape (depth, height, width, channels).
ImageView view_of(const NpyArray& array) {
  return {array.bytes.data(),
          array.type,
          {array.shape[2], array.shape[1], array.shape[0]},
          array.shape[3]};
}

void solve(const std::string& method, const std::filesystem::path& folder, std::size_t repeats,
           const Budget& budget) {
  const NpyArray costs = read_npy(folder / "costs.npy");
  const NpyArray weights = read_npy(folder / "weights.npy");
  const NpyArray pairs = read_npy(folder / "pairs.npy");
  std::vector<double> table(pairs.shape[2] * pairs.shape[3]);
  view_of(pairs).read_row(0, table.data());
  const Grid grid{.unary = UnaryCosts::from_costs(view_of(costs)),
                  .compatibility = Compatibility::matrix(pairs.shape[3], table),
                  .edge_weights = view_of(weights)};
  measure(repeats, [&] {
    if (method == "cut") return minimum_cut(grid, budget).energy;
    if (method == "swap") return swap_moves(grid, {.budget = budget}).energy;
    return expansion_moves(grid, {.budget = budget}).energy;
  });
}

}  // namespace

int main(int count, char** values) try {
  const std::vector<std::string> arguments(values + 1, values + count);
  const auto number = [&](std::size_t k) { return std::stoul(arguments.at(k)); };
  const Budget budget{.threads = number(0)};
  if (arguments.at(2) != "box") {
    solve(arguments[2], arguments.at(3), number(1), budget);
    return 0;
  }
  const Image image = read_image(arguments.at(3));
  const Box box{number(4), number(5), number(6), number(7)};
  Segmentation found;
  measure(number(1), [&] {
    found = segment_box(image.view(), box, {.budget = budget});
    return 0;
  });
  write_label_map(found.map, arguments.at(8));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
