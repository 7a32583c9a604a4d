#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/grid/image_view.hpp"

namespace sepset {

// What each label costs at each pixel: a view with one channel for each label, and the pixels that
// are pinned. A cost of +inf forbids the label. Values are checked as they are read, so the caller
// may change them between runs.
class UnaryCosts {
 public:
  UnaryCosts() = default;
  static UnaryCosts from_costs(const ImageView& costs);    // Lower is better.
  static UnaryCosts from_scores(const ImageView& scores);  // Logits or log-probabilities: -score.
  static UnaryCosts from_probabilities(const ImageView& probabilities);  // -log p, so 0 forbids.

  static constexpr std::size_t max_labels = 65'535;

  [[nodiscard]] const ImageView& values() const { return values_; }
  [[nodiscard]] const GridShape& shape() const { return values_.shape(); }
  [[nodiscard]] std::size_t num_labels() const { return values_.channels(); }

  // A pinned pixel keeps the cost of its label; its other labels are forbidden.
  void pin(std::size_t pixel, State label);
  // Pins every pixel to its value in a one-channel map, or frees it where that value is `free`.
  void pin(const ImageView& labels, double free);
  void unpin(std::size_t pixel);

  [[nodiscard]] double cost(std::size_t pixel, State label) const;

  // The costs of a row, in float or double: to[x * num_labels() + label]. Throws, naming the pixel,
  // for a NaN, a cost of -inf, one that Real cannot hold, or a pixel with no label left.
  template <class Real>
  void read_row(std::size_t row, Real* to) const;
  // Likewise: to[label * stride + x].
  template <class Real>
  void read_planes(std::size_t row, Real* to, std::size_t stride) const;

 private:
  enum class Meaning { cost, score, probability };
  static constexpr std::uint16_t unpinned = max_labels;

  UnaryCosts(const ImageView& values, Meaning meaning);
  template <class Real>
  void finish_row(std::size_t row, Real* costs, std::size_t x_step, std::size_t label_step) const;
  template <class Real>
  void check_pixel(std::size_t pixel) const;

  ImageView values_;
  Meaning meaning_ = Meaning::cost;
  std::vector<std::uint16_t> pins_;  // Empty until a pixel is pinned.
};

}  // namespace sepset
