#include "files/canvas.hpp"

#include <map>

namespace sepset {
namespace {

constexpr std::uint8_t faintest_stroke = 25;  // In alpha, of 255.
constexpr State highest_label_number = 32;

Colour colour_at(const Raster& raster, std::size_t pixel) {
  Colour colour{};
  for (std::size_t c = 0; c < 3; ++c) {
    colour[c] = raster.palette.empty()
                    ? raster.sample(pixel, c % raster.colours) * 255 / raster.largest
                    : raster.palette[raster.sample(pixel, 0)][c];
  }
  return colour;
}

// Whether the pixel is the same as the one before it.
bool repeats(const Raster& raster, std::size_t pixel) {
  const std::size_t size = raster.pixel_bytes();
  for (std::size_t k = pixel * size; k < (pixel + 1) * size; ++k) {
    if (raster.bytes[k] != raster.bytes[k - size]) return false;
  }
  return true;
}

std::vector<std::uint8_t> alphas_of(const Raster& raster) {
  std::vector<std::uint8_t> alphas(raster.pixels(), 255);
  for (std::size_t p = 0; p < alphas.size(); ++p) {
    if (!raster.palette.empty()) {
      alphas[p] = raster.palette[raster.sample(p, 0)][3];
    } else if (raster.has_alpha) {
      alphas[p] = raster.sample(p, raster.colours) * 255 / raster.largest;
    }
  }
  return alphas;
}

}  // namespace

Canvas::Canvas(const Raster& raster)
    : shape{raster.width, raster.height}, paints(1), paint_at(raster.pixels()) {
  // A layer or a single stroke may be translucent, so a pixel is judged against the others.
  const std::vector<std::uint8_t> alphas = alphas_of(raster);
  const int strongest = std::ranges::max(alphas);
  for (std::size_t p = 0; p < alphas.size(); ++p) {
    const auto is_stronger = [&](std::size_t q) { return alphas[q] > alphas[p]; };
    if (2 * alphas[p] <= strongest &&
        (alphas[p] < faintest_stroke || any_near(p, 1, is_stronger))) {
      paint_at[p] = unmarked;
      fades = fades || alphas[p] > 0;
    } else if (raster.colours == 3 && !by_colour) {
      const unsigned red = raster.sample(p, 0);
      by_colour = raster.sample(p, 1) != red || raster.sample(p, 2) != red;
    }
  }

  // Nearly all of a layer is long runs, so each is looked up once.
  std::map<State, Paint> found;
  for (std::size_t p = 0, end = 0; p < paint_at.size(); p = end) {
    end = p + 1;
    if (paint_at[p] == unmarked) continue;
    while (end < paint_at.size() && paint_at[end] != unmarked && repeats(raster, end)) ++end;
    const Colour colour = colour_at(raster, p);
    const State value =
        by_colour ? colour[0] | colour[1] << 8U | colour[2] << 16U : raster.sample(p, 0);
    found.try_emplace(value, Paint{value, colour}).first->second.size += end - p;
    std::fill_n(&paint_at[p], end - p, value);
  }
  for (const auto& entry : found) paints.push_back(entry.second);
  for (auto first = paint_at.begin(); first != paint_at.end();) {
    const State value = *first;
    const auto last = std::find_if(first, paint_at.end(), [=](State v) { return v != value; });
    const auto paint =
        std::ranges::lower_bound(paints.begin() + 1, paints.end(), value, {}, &Paint::value);
    std::fill(first, last, value == unmarked ? clear : paint - paints.begin());
    first = last;
  }
  paints[clear].size = std::ranges::count(paint_at, clear);
}

std::optional<std::uint32_t> find_background(const Canvas& canvas) {
  const std::vector<Paint>& paints = canvas.paints;
  const std::size_t pixels = canvas.shape.pixels();
  if (20 * paints[Canvas::clear].size > pixels) return Canvas::clear;

  const auto largest = std::ranges::max_element(paints, {}, &Paint::size);
  const bool has_zero = paints[1].value == 0;
  // Among grey values from 0, a low one is a label's number however much it fills.
  const bool is_label_number = has_zero && !canvas.by_colour &&
                               largest->value <= highest_label_number &&
                               largest->colour == Colour{static_cast<std::uint8_t>(largest->value),
                                                         static_cast<std::uint8_t>(largest->value),
                                                         static_cast<std::uint8_t>(largest->value)};
  // So is a strong colour beside black, which is then what was left unpainted.
  constexpr int palest_paint = 64;
  const auto black = std::ranges::find(paints.begin() + 1, paints.end(), Colour{}, &Paint::colour);
  const auto [least, most] = std::ranges::minmax(largest->colour);
  const bool is_filled = is_label_number || (black != paints.end() && most - least >= palest_paint);
  if (2 * largest->size > pixels && !is_filled) return largest - paints.begin();
  if (paints[Canvas::clear].size > 0) return Canvas::clear;
  if (black != paints.end()) return black - paints.begin();
  if (has_zero) return 1;
  return std::nullopt;
}

}  // namespace sepset
