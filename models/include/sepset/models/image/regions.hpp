#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <vector>

#include "sepset/graph/grid.hpp"
#include "sepset/models/image/image_file.hpp"

namespace sepset {

// A division of an image or a volume. Regions are numbered from 0, in the order of their first
// pixels.
struct Regions {
  GridShape shape;
  std::size_t count = 0;
  Assignment of_pixel;

  [[nodiscard]] std::vector<std::size_t> sizes() const;  // In pixels.
  // Throws unless each pixel of an image of that shape has a region below `count`.
  void check(const GridShape& image) const;
};

// From a one-channel map of any whole numbers. Its regions need not be connected.
[[nodiscard]] Regions regions_of(const ImageView& map);
// From a label map, or from a .npy array of shape (height, width), for an image of that shape.
[[nodiscard]] Regions read_regions(const std::filesystem::path& path, const GridShape& shape,
                                   Orientation orientation = Orientation::upright);
// Squares or cubes, cut short at the far borders.
[[nodiscard]] Regions square_regions(const GridShape& shape, std::size_t side);
// The parts of each region that hang together by the faces of their pixels.
[[nodiscard]] Regions connected_parts(const Regions& regions);

struct SlicOptions {
  double size = 12;         // A typical region's side, in the units of the spacing.
  double compactness = 10;  // The difference of colour that counts as much as that distance.
  std::size_t iterations = 5;
  Spacing spacing;
  std::optional<double> white;  // The image's value for full brightness; by default white_level().
  std::size_t threads = 0;      // 0: one per core.
  std::stop_token stop;
};

// Connected superpixels or supervoxels, by k-means on colour and position (Achanta et al., 2012).
// Three channels are compared in CIELAB, and any others on a scale where white is 100.
[[nodiscard]] Regions slic(const ImageView& image, const SlicOptions& options = {});

// The mean of each channel, as [region][channel].
[[nodiscard]] std::vector<double> region_means(const Regions& regions, const ImageView& values);

struct RegionBorder {
  Variable first;  // The lower of the two regions.
  Variable second;
  double forward = 0;   // From the pairs of neighbours whose earlier pixel is in `first`,
  double backward = 0;  // and from the others.

  [[nodiscard]] double length() const { return forward + backward; }
};

struct RegionGraph {
  std::vector<RegionBorder> borders;  // Sorted by their regions.
  std::vector<double> inside;         // For each region, from the pairs that lie within it.
};

// Each pair of neighbours adds the size of the face between them, so that a border has its length
// or area. With a grid, each of its edges adds its weight instead.
[[nodiscard]] RegionGraph region_graph(const Regions& regions, const Spacing& spacing = {});
[[nodiscard]] RegionGraph region_graph(const Regions& regions, const Grid& grid);

}  // namespace sepset
