#pragma once

#include <span>

#include "graph/pieces.hpp"

// The losses that normalise small parts of a graph, and so need no inference on the whole.
namespace sepset::crf {

// The joint factors on each variable.
struct Link {
  std::uint32_t factor;
  std::uint32_t step;  // Between the scores of the variable's states in the factor's table.
};
[[nodiscard]] Ragged<Link> links_of(const GraphStructure& structure);

// Calls visit(site) for each of a piece's.
void for_each_site(const Piece& piece, auto visit) {
  for (const Site& site : piece.sites) visit(site);
  if (!piece.sites.empty()) return;
  const auto labelling = static_cast<std::uint32_t>(piece.samples[0].labelling);
  for (Variable v = 0, end = piece.wiring->structure().num_variables(); v < end; ++v) {
    visit(Site{v, labelling, 1});
  }
}

// Each call returns the sum of the parts' log Z, and writes its gradient unless `out` is empty.
template <class T>
class LocalLosses {
 public:
  // The parts are the sites.
  double pseudo_likelihood(const Piece& piece, const Ragged<Link>& links,
                           const GraphExamples& examples, std::span<const T> scores,
                           std::span<T> out);
  // The parts are the variables' rows and the joint factors.
  double piecewise(const Wiring& wiring, std::span<const T> scores, std::span<T> out);

 private:
  // The scores of a site's states in one table.
  struct Slice {
    std::uint32_t first;
    std::uint32_t step;
    std::uint32_t size;
    std::uint32_t row;  // The site's, in rows_.
  };

  // Normalises the sites whose slices have been listed, which have the same share.
  double normalise_sites(std::size_t sites, std::size_t stride, double share,
                         std::span<const T> scores, std::span<T> out);

  std::vector<Slice> slices_;
  Buffer<T> rows_;
  Buffer<T> probabilities_;
};

}  // namespace sepset::crf
