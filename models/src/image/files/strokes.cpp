#include "files/strokes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "files/canvas.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

constexpr std::size_t max_brushes = 32;
constexpr std::size_t max_paints = 16'384;  // With all the shades of their fringes.
constexpr int tolerance = 10;               // Of each channel, between colours that are one.
constexpr std::size_t widest_fringe = 12;   // In pixels, on average. More is a photograph.

bool are_alike(const Colour& one, const Colour& other) {
  return std::ranges::equal(one, other, [](int a, int b) { return std::abs(a - b) <= tolerance; });
}

// Whether `colour` is what a part of `full` gives on `ground`.
bool is_shade_of(const Colour& colour, const Colour& full, const Colour& ground) {
  int along = 0;
  int length = 0;
  for (std::size_t c = 0; c < 3; ++c) {
    along += (colour[c] - ground[c]) * (full[c] - ground[c]);
    length += (full[c] - ground[c]) * (full[c] - ground[c]);
  }
  if (along < 0 || along >= length) return false;
  Colour blend{};
  for (std::size_t c = 0; c < 3; ++c) blend[c] = ground[c] + (full[c] - ground[c]) * along / length;
  return are_alike(colour, blend);
}

// Tells the paints that someone chose from those that smoothing made of them.
class Brushes {
 public:
  Brushes(const Canvas& canvas, std::uint32_t background, std::string_view name)
      : canvas_(canvas),
        paints_(canvas.paints),
        background_(background),
        name_(name),
        is_fringe_(canvas.paint_at.size()),
        is_solid_(paints_.size()),
        is_smoothed_(canvas.fades) {
    for (std::uint32_t paint = 0; paint < paints_.size(); ++paint)
      brush_of_.push_back(paint == Canvas::clear || paint == background ? unmarked : paint);
    const bool is_crowded = 2 * paints_[background].size <= canvas.shape.pixels();
    if (paints_.size() > (is_crowded ? max_brushes + 2 : max_paints)) throw too_many();
    // Values too dark to see were written by a program, and each is meant.
    const bool is_numbered = std::ranges::all_of(brushes(), [&](std::uint32_t paint) {
      return std::ranges::max(paints_[paint].colour) <= max_brushes;
    });
    if (!is_numbered) {
      find_fringes();
      merge();
      if (is_smoothed_) drop_crossings();
    }
    if (brushes().size() > max_brushes) throw too_many();
  }

  // The paints that are labels, in order.
  [[nodiscard]] std::vector<std::uint32_t> brushes() const {
    std::vector<std::uint32_t> own;
    for (std::uint32_t paint = 0; paint < paints_.size(); ++paint) {
      if (brush_of_[paint] == paint) own.push_back(paint);
    }
    return own;
  }

  // One of those, or `unmarked`.
  [[nodiscard]] State at(std::size_t pixel) const {
    return is_smoothed_ && is_fringe_[pixel] ? unmarked : brush_of_[canvas_.paint_at[pixel]];
  }

 private:
  [[nodiscard]] InputError too_many() const {
    return {
        name_, 0,
        fmt::format("this has over {} colours, or shades like a photograph's. Paint with a hard "
                    "brush on a plain or transparent layer, and save that layer alone.",
                    max_brushes)};
  }

  [[nodiscard]] bool is_shade(std::uint32_t paint, std::uint32_t full) const {
    return background_ != Canvas::clear && full != Canvas::clear &&
           is_shade_of(paints_[paint].colour, paints_[full].colour, paints_[background_].colour);
  }

  // A fringe is a shade of a pixel beside it, and a paint that is mostly fringe is no brush.
  void find_fringes() {
    const std::vector<std::uint32_t>& paint_at = canvas_.paint_at;
    std::vector<std::size_t> fringes(paints_.size());
    std::size_t outermost = 0;
    for (std::size_t p = 0; p < paint_at.size(); ++p) {
      const std::uint32_t paint = paint_at[p];
      if (brush_of_[paint] == unmarked) continue;
      const auto beside = [&](auto test) {
        return canvas_.any_near(p, 1, [&](std::size_t q) { return test(paint_at[q]); });
      };
      if (!beside([&](std::uint32_t other) { return other != paint; })) {
        is_solid_[paint] = true;
      } else if (beside([&](std::uint32_t other) { return is_shade(paint, other); })) {
        is_fringe_[p] = true;
        ++fringes[paint];
        outermost += beside([&](std::uint32_t other) { return other == background_; }) ? 1 : 0;
      }
    }
    std::size_t dropped = 0;
    for (const std::uint32_t paint : brushes()) {
      if (2 * fringes[paint] <= paints_[paint].size) continue;
      brush_of_[paint] = unmarked;
      dropped += paints_[paint].size;
    }
    if (paints_.size() > max_brushes && dropped > widest_fringe * outermost) throw too_many();
    is_smoothed_ = is_smoothed_ || dropped > 0;
  }

  // Joins paints that are nearly equal, and the shades of a smoothed line too thin to be solid.
  void merge() {
    const bool is_monochrome = std::ranges::all_of(paints_, [](const Paint& paint) {
      return std::ranges::count(paint.colour, paint.colour[0]) == 3;
    });
    if (is_monochrome && !is_smoothed_) return;
    std::vector<std::uint32_t> order = brushes();
    std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t paint) {
      return std::pair<bool, std::size_t>(is_solid_[paint], paints_[paint].size);
    });
    std::vector<std::uint32_t> kept;
    for (const std::uint32_t paint : order) {
      const Colour& colour = paints_[paint].colour;
      const auto is_thinned = [&](std::uint32_t other) {
        return is_smoothed_ && !is_solid_[paint] &&
               (is_shade(paint, other) || is_shade(other, paint));
      };
      const auto same = std::ranges::find_if(kept, [&](std::uint32_t other) {
        return are_alike(colour, paints_[other].colour) || (!is_monochrome && is_thinned(other));
      });
      if (background_ != Canvas::clear && are_alike(colour, paints_[background_].colour)) {
        brush_of_[paint] = unmarked;
      } else if (same != kept.end()) {
        brush_of_[paint] = *same;
      } else if (kept.size() >= 2 && std::ranges::any_of(kept, is_thinned)) {
        throw InputError(name_, 0,
                         "these grey strokes are thin and smoothed, so their labels cannot be told "
                         "from their fringes. Paint with a hard brush, or in colours.");
      } else {
        kept.push_back(paint);
      }
    }
  }

  // Where smoothed strokes meet, their colours mix in a few pixels.
  void drop_crossings() {
    std::vector<std::size_t> sizes(paints_.size());
    for (std::size_t p = 0; p < is_fringe_.size(); ++p) {
      if (at(p) != unmarked) ++sizes[at(p)];
    }
    std::vector<bool> stands_alone = is_solid_;
    for (std::size_t p = 0; p < is_fringe_.size(); ++p) {
      const State brush = at(p);
      if (brush == unmarked || stands_alone[brush]) continue;
      stands_alone[brush] = !canvas_.any_near(
          p, 2, [&](std::size_t q) { return at(q) != unmarked && sizes[at(q)] > sizes[brush]; });
    }
    for (State& brush : brush_of_) {
      if (brush != unmarked && !stands_alone[brush]) brush = unmarked;
    }
  }

  const Canvas& canvas_;
  const std::vector<Paint>& paints_;
  std::uint32_t background_;
  std::string_view name_;
  std::vector<State> brush_of_;  // For each paint.
  std::vector<bool> is_fringe_;  // For each pixel.
  std::vector<bool> is_solid_;   // For each paint: it fills a pixel and all its neighbours.
  bool is_smoothed_;
};

// The index or grey value that the labels skip. A transparent one has its place among the others.
std::optional<State> skipped_value(const Raster& raster, const Canvas& canvas,
                                   std::uint32_t background) {
  if (canvas.by_colour) return std::nullopt;
  if (background != Canvas::clear) return canvas.paints[background].value;
  const State hidden =
      raster.sample(std::ranges::find(canvas.paint_at, Canvas::clear) - canvas.paint_at.begin(), 0);
  const auto end = canvas.paints.end();
  if (std::ranges::find(canvas.paints.begin() + 1, end, hidden, &Paint::value) != end)
    return std::nullopt;
  return hidden;
}

}  // namespace

LabelMap find_strokes(const Raster& raster) {
  const Canvas canvas(raster);
  const std::optional<std::uint32_t> background = find_background(canvas);
  if (!background) {
    throw InputError(raster.name, 0,
                     "no pixel is left free: nothing is transparent or black, and no colour covers "
                     "half of the image. Paint the strokes on a plain or transparent layer.");
  }
  const Brushes brushes(canvas, *background, raster.name);
  const std::optional<State> skipped = skipped_value(raster, canvas, *background);

  LabelMap map{canvas.shape, Assignment(raster.pixels())};
  for (const Rgba& entry : raster.palette) map.palette.push_back({entry[0], entry[1], entry[2]});
  if (!map.palette.empty() && skipped) map.palette.erase(map.palette.begin() + *skipped);
  std::vector<State> label_of(canvas.paints.size());
  for (const std::uint32_t brush : brushes.brushes()) {
    const Paint& paint = canvas.paints[brush];
    label_of[brush] = canvas.by_colour ? map.palette.size()
                                       : paint.value - (skipped && *skipped < paint.value ? 1 : 0);
    if (canvas.by_colour) map.palette.push_back(paint.colour);
  }
  for (std::size_t p = 0; p < map.labels.size(); ++p) {
    const State brush = brushes.at(p);
    map.labels[p] = brush == unmarked ? unmarked : label_of[brush];
  }
  return map;
}

}  // namespace sepset
