#include "sepset/models/image/regions.hpp"

#include <map>
#include <set>

#include "sepset/graph/support/random.hpp"
#include "sepset/inference/enumeration.hpp"
#include "sepset/models/image/refine.hpp"
#include "support/catch.hpp"

namespace sepset::test {
namespace {

std::vector<double> random_numbers(std::size_t count, Random& random, double high = 1) {
  std::vector<double> numbers(count);
  for (double& number : numbers) number = random.uniform(0, high);
  return numbers;
}

Regions random_regions(const GridShape& shape, std::size_t count, Random& random) {
  Assignment map(shape.pixels());
  for (State& region : map) region = 7 * random.below(count);
  return regions_of({map, shape});
}

std::vector<std::size_t> later_neighbours(const GridShape& shape, std::size_t p) {
  std::vector<std::size_t> found;
  if (p % shape.width + 1 < shape.width) found.push_back(p + 1);
  if (p / shape.width % shape.height + 1 < shape.height) found.push_back(p + shape.width);
  if (p + shape.width * shape.height < shape.pixels())
    found.push_back(p + shape.width * shape.height);
  return found;
}

// By spreading the lowest index until nothing changes.
std::size_t count_connected(const Regions& regions) {
  std::vector<std::size_t> lowest(regions.of_pixel.size());
  for (std::size_t p = 0; p < lowest.size(); ++p) lowest[p] = p;
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t p = 0; p < lowest.size(); ++p) {
      for (const std::size_t q : later_neighbours(regions.shape, p)) {
        if (regions.of_pixel[p] != regions.of_pixel[q] || lowest[p] == lowest[q]) continue;
        lowest[p] = lowest[q] = std::min(lowest[p], lowest[q]);
        changed = true;
      }
    }
  }
  return std::set(lowest.begin(), lowest.end()).size();
}

void for_each_labelling(std::size_t size, std::size_t labels, auto visit) {
  for (Assignment x(size, 0);;) {
    visit(x);
    std::size_t k = 0;
    while (k < size && ++x[k] == labels) x[k++] = 0;
    if (k == size) return;
  }
}

// The factor as Kohli, Ladický and Torr define it; if `soft`, summed over the region's states.
double robust_cost(const Regions& regions, const Assignment& x, std::size_t labels,
                   RegionConsistency factor, bool soft) {
  double total = 0;
  for (State r = 0; r < regions.count; ++r) {
    std::vector<double> counts(labels, 0);
    for (std::size_t p = 0; p < x.size(); ++p) counts[x[p]] += regions.of_pixel[p] == r ? 1 : 0;
    const auto size = static_cast<double>(std::ranges::count(regions.of_pixel, r));
    double sum = std::exp(-factor.weight * factor.truncation * size);
    for (const double count : counts) sum += std::exp(-factor.weight * (size - count));
    total +=
        soft ? -std::log(sum)
             : factor.weight * std::min(size - std::ranges::max(counts), factor.truncation * size);
  }
  return total;
}

}  // namespace

TEST_CASE("Parts, borders and means match a count over all pixels", "[regions]") {
  const GridShape shape = GENERATE(GridShape{9, 6}, GridShape{1, 7}, GridShape{5, 4, 3});
  Random random(GENERATE(range(0U, 10U)));
  const Regions given = random_regions(shape, 3, random);
  const Regions parts = connected_parts(given);
  CHECK(parts.count == count_connected(given));
  CHECK(parts.count == count_connected(parts));

  std::map<std::pair<State, State>, double> expected;
  for (std::size_t p = 0; p < shape.pixels(); ++p) {
    for (const std::size_t q : later_neighbours(shape, p)) {
      const State a = parts.of_pixel[p];
      const State b = parts.of_pixel[q];
      const double face = q == p + shape.width * shape.height ? 6 : q == p + shape.width ? 2 : 3;
      if (a != b) expected[std::minmax(a, b)] += face;
    }
  }
  std::map<std::pair<State, State>, double> found;
  for (const RegionBorder& border : region_graph(parts, {.x = 2, .y = 3}).borders)
    found[{border.first, border.second}] = border.length();
  CHECK(found == expected);

  const std::vector<double> means = region_means(parts, {parts.of_pixel, shape});
  for (State r = 0; r < parts.count; ++r) CHECK(means[r] == r);
}

TEST_CASE("SLIC gives connected regions that follow an edge", "[regions]") {
  const GridShape shape = GENERATE(GridShape{61, 47}, GridShape{23, 19, 17});
  const std::size_t channels = GENERATE(1, 3, 4);
  Random random(1);
  const auto is_inside = [&](std::size_t p) {
    const std::size_t row = p / shape.width;
    const std::size_t z = row / shape.height;
    return std::hypot(p % shape.width - 0.4 * shape.width, row % shape.height - 0.5 * shape.height,
                      z - 0.4 * shape.depth) < 0.4 * shape.height;
  };
  std::vector<std::uint8_t> image(shape.pixels() * channels);
  for (std::size_t k = 0; k < image.size(); ++k)
    image[k] = (is_inside(k / channels) ? 190 : 50) + random.below(20);
  const double size = 6;
  const Regions regions = slic({image, shape, channels}, {.size = size, .threads = 3});

  CHECK(count_connected(regions) == regions.count);
  const double wanted = shape.pixels() / std::pow(size, shape.depth > 1 ? 3 : 2);
  CHECK_THAT(regions.count, WithinRel(wanted, 0.4));
  std::set<std::pair<State, bool>> sides;
  for (std::size_t p = 0; p < shape.pixels(); ++p) sides.emplace(regions.of_pixel[p], is_inside(p));
  CHECK(sides.size() == regions.count);
  CHECK(slic({image, shape, channels}, {.size = size, .threads = 3}).of_pixel == regions.of_pixel);
}

TEST_CASE("SLIC takes any size and spacing, and names bad input", "[regions]") {
  std::vector<float> flat(8UL * 8 * 8, 0.5F);
  CHECK(slic({flat.data(), {1, 1}}).count == 1);
  CHECK(slic({flat.data(), {1, 5}}, {.size = 1e-3}).count == 5);
  CHECK(slic({flat, {8, 8, 8}}, {.size = 4}).count == 8);
  CHECK(slic({flat, {8, 8, 8}}, {.size = 4, .spacing = {.z = 4}}).count == 32);
  CHECK_THROWS_WITH(slic({flat, {8, 64}}, {.size = 0}), Says("size is 0"));
  flat[10] = NAN;
  CHECK_THROWS_WITH(slic({flat, {8, 64}}), Says("x=2, y=1"));
  CHECK_THROWS_WITH(regions_of({flat, {8, 64}}), Says("whole numbers"));
}

TEST_CASE("A region CRF scores as the grid does", "[regions]") {
  Random random(GENERATE(range(0U, 10U)));
  const GridShape shape{4, 3};
  const std::vector<double> costs = random_numbers(3 * shape.pixels(), random);
  const std::vector<double> weights = random_numbers(4 * shape.pixels(), random);
  const Grid grid{UnaryCosts::from_costs({costs, shape, 3}),
                  Compatibility::matrix(3, random_numbers(9, random)),
                  {Connectivity::corners},
                  0.7,
                  {weights, shape, 4}};
  const Regions regions = random_regions(shape, 4, random);
  const FactorGraph graph = region_crf(grid, regions);
  for_each_labelling(regions.count, 3, [&](const Assignment& x) {
    Assignment pixels = regions.of_pixel;
    for (State& label : pixels) label = x[label];
    CHECK_THAT(-graph.log_score(x), WithinAbs(grid.energy(pixels), 1e-9));
  });
}

TEST_CASE("The robust factor matches its definition, in MAP and marginals", "[regions]") {
  Random random(GENERATE(range(0U, 10U)));
  const GridShape shape{3, 2};
  constexpr std::size_t labels = 3;
  const std::vector<double> costs = random_numbers(labels * shape.pixels(), random, 3);
  const Regions regions = random_regions(shape, 2, random);
  const RegionConsistency factor{random.uniform(0.3, 2), random.uniform(0.1, 0.6)};
  const Grid grid{.unary = UnaryCosts::from_costs({costs, shape, labels}),
                  .weight = GENERATE(0.0, 0.4)};

  double least = unlimited;
  double total = 0;
  std::vector<double> expected(costs.size(), 0);
  for_each_labelling(shape.pixels(), labels, [&](const Assignment& x) {
    const double energy = grid.energy(x);
    least = std::min(least, energy + robust_cost(regions, x, labels, factor, false));
    const double mass = std::exp(-energy - robust_cost(regions, x, labels, factor, true));
    total += mass;
    for (std::size_t p = 0; p < x.size(); ++p) expected[p * labels + x[p]] += mass;
  });
  for (double& mass : expected) mass /= total;

  FactorGraph graph = to_factor_graph(grid);
  CHECK(add_region_consistency(graph, regions, factor) == shape.pixels());
  CHECK_THAT(-enumerate_map(graph).log_score, WithinAbs(least, 1e-9));
  const Marginals exact = enumerate_marginals(graph).variables;
  CHECK(max_abs_difference(exact.values().first(expected.size()), expected) < 1e-9);

  // In a flat image every edge has the full weight.
  const std::vector<float> flat(shape.pixels(), 1);
  RefineOptions options{.crf = CrfKind::robust, .marginals = true};
  options.grid = {grid.weight, Connectivity::faces};
  options.regions = {.map = {regions.of_pixel, shape}, .consistency = factor};
  const Refinement best = refine({flat, shape}, grid.unary, options);
  const double reached =
      grid.energy(best.map.labels) + robust_cost(regions, best.map.labels, labels, factor, false);
  CHECK_THAT(best.energy.value_or(0), WithinAbs(reached, 1e-6));
  CHECK(reached <= least * (grid.weight == 0 ? 1 + 1e-9 : 1.05));
  options.solver = ImageSolver::bp;
  CHECK(max_abs_difference(refine({flat, shape}, grid.unary, options).marginals.probabilities,
                           expected) < (grid.weight == 0 ? 1e-6 : 0.05));
}

TEST_CASE("A region whose pixels are pinned to different labels is split", "[regions]") {
  const GridShape shape{4, 1};
  const std::vector<float> costs = {0, 1, 0, 1, 1, 0, 1, 0};
  const std::vector<float> flat(4, 1);
  UnaryCosts unary = UnaryCosts::from_costs({costs, shape, 2});
  unary.pin(0, 0);
  const RefineOptions options{.crf = CrfKind::superpixel};
  CHECK(refine({flat, shape}, unary, options).map.labels == Assignment{0, 0, 0, 0});
  unary.pin(3, 1);
  CHECK(refine({flat, shape}, unary, options).map.labels == Assignment{0, 0, 1, 1});
}

}  // namespace sepset::test
