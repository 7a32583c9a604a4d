#pragma once

#include "sepset/models/image/regions.hpp"

// Random fields over regions, as factor graphs that any engine solves. refine() runs both.
namespace sepset {

// The grid's field, held to one label in each region. Variable r is region r, and a labelling's
// score is minus the grid's energy.
[[nodiscard]] FactorGraph region_crf(const Grid& grid, const Regions& regions);

// The robust P^n factor (Kohli, Ladický and Torr, 2009). If d of a region's n pixels differ from
// its commonest label, it costs
//
//   weight * min(d, truncation * n).
struct RegionConsistency {
  double weight = 2;
  double truncation = 0.4;  // In (0, 1].
};

// Adds that factor for each region, to a graph whose variable p is pixel p. It is made of pairs
// with a new variable for the region, whose states are the labels and, last, "free":
//
//   cost(y = label) = weight * the number of pixels that differ from it
//   cost(y = free)  = weight * truncation * n
//
// MAP takes the least over y. Marginals sum over it, which rounds off the corners of that minimum.
// Several divisions of one image may be added. Returns the variable of region 0.
Variable add_region_consistency(FactorGraph& graph, const Regions& regions,
                                const RegionConsistency& consistency = {});

}  // namespace sepset
