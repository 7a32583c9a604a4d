#include "image/unary_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/error.hpp"

namespace sepset::cli {
namespace {

constexpr std::size_t most_grey_labels = 48;
constexpr State highest_class = 63;  // Brighter greys are likelier to be the edge of a mask.
constexpr State usual_void = 255;

bool is_grey(const Colour& colour) { return colour[0] == colour[1] && colour[1] == colour[2]; }

}  // namespace

std::optional<State> unknown_in(const LabelMap& rough, std::optional<State> given,
                                const std::string& name) {
  std::vector<std::size_t> counts(1U << 16U);
  for (const State label : rough.labels) ++counts[label];
  std::vector<State> used;
  for (State label = 0; label < counts.size(); ++label) {
    if (counts[label] > 0) used.push_back(label);
  }
  if (rough.palette.empty() && used.size() > most_grey_labels) {
    throw InputError(name, 0,
                     fmt::format("with {} levels of grey, this looks like a soft mask. Save "
                                 "probabilities as .npy, or labels as a palette PNG.",
                                 used.size()));
  }
  if (given) return std::ranges::binary_search(used, *given) ? given : std::nullopt;
  if (counts[usual_void] == 0 || used.size() <= 2) return std::nullopt;
  if (used.size() == 3 && used[0] == 0 && (used[1] == 127 || used[1] == 128)) return used[1];
  if (used.back() > usual_void || !std::ranges::all_of(rough.palette, is_grey)) return usual_void;

  // White is void among classes, which are low numbers and more than a few stray pixels.
  const State highest = used.rbegin()[1];
  const std::size_t between = rough.labels.size() - counts[0] - counts[usual_void];
  if (highest <= highest_class && 10 * between >= counts[usual_void]) return usual_void;
  throw InputError(
      name, 0,
      fmt::format(
          "with greys such as {} beside 255, this looks like a soft mask. Threshold it to 0 "
          "and 255, or save probabilities as .npy. If the values are labels, give --unknown "
          "255 if that stands for none, or --unknown 256 if none does.",
          highest));
}

void require_doubt(const ScoreMaps& scores, const std::string& name) {
  const UnaryCosts unary = scores.unary();
  const GridShape& shape = unary.shape();
  const std::size_t labels = scores.values.channels();
  std::vector<float> costs(shape.width * labels);
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    unary.read_row(row, costs.data());
    for (auto pixel = costs.begin(); pixel != costs.end(); pixel += labels) {
      if (std::count_if(pixel, pixel + labels, [](float cost) { return !std::isinf(cost); }) != 1)
        return;
    }
  }
  throw InputError(name, 0,
                   "this is a hard mask: every probability is 0 or 1, so no pixel could change. "
                   "Save the labels as a PNG, and say how sure they are with --confidence.");
}

void check_unary_options(const Segment& segment, bool is_rough, const std::string& name) {
  const auto refuse = [&](bool is_given, const char* flag) {
    if (!is_given) return;
    throw InputError(name, 0,
                     fmt::format("{} is for {}, so leave it out.", flag,
                                 is_rough ? "scores in a .npy file" : "rough labels in a PNG"));
  };
  refuse(is_rough && segment.scores.kind.has_value(), "--unary-kind");
  refuse(is_rough && segment.scores.order.has_value(), "--label-axis");
  refuse(!is_rough && segment.confidence.has_value(), "--confidence");
  refuse(!is_rough && segment.unknown.has_value(), "--unknown");
}

}  // namespace sepset::cli
