#include "learned/cues.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learned/products.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset::learned {
namespace {

// The mean of each square of that side.
Planes reduced(const Planes& planes, std::size_t side) {
  const std::size_t width = planes.shape.width;
  const std::size_t height = planes.shape.height;
  Planes result({(width - 1) / side + 1, (height - 1) / side + 1}, planes.channels);
  std::vector<float> sums(width);
  float* out = result[0];
  for (std::size_t c = 0; c < planes.channels; ++c) {
    for (std::size_t top = 0; top < height; top += side) {
      const std::size_t rows = std::min(side, height - top);
      std::copy_n(planes[c] + top * width, width, sums.begin());
      for (std::size_t y = top + 1; y < top + rows; ++y)
        std::transform(sums.begin(), sums.end(), planes[c] + y * width, sums.begin(), std::plus());
      for (std::size_t x = 0; x < width; x += side) {
        const std::size_t columns = std::min(side, width - x);
        *out++ = std::accumulate(sums.data() + x, sums.data() + x + columns, 0.0F) /
                 static_cast<float>(rows * columns);
      }
    }
  }
  return result;
}

// Adds response(up, here, down), which may read one column to each side. Borders are repeated.
void add_filtered(const float* plane, const GridShape& shape, float* out, auto response) {
  const std::size_t width = shape.width;
  for (std::size_t y = 0; y < shape.height; ++y, out += width) {
    const float* const here = plane + y * width;
    const float* const up = y > 0 ? here - width : here;
    const float* const down = y + 1 < shape.height ? here + width : here;
    for (std::size_t x = 1; x + 1 < width; ++x) out[x] += response(up + x, here + x, down + x);
    if (width < 3) continue;
    out[0] = out[1];
    out[width - 1] = out[width - 2];
  }
}

// In the first channel, the size of the slope in four directions and of the Laplacian. In the
// others together, the size of the slope.
Planes texture_of(const Planes& image) {
  Planes texture(image.shape, CueLayout::filters);
  std::ranges::fill(texture.values, 0.0F);
  const auto add = [&](std::size_t channel, std::size_t filter, auto response) {
    add_filtered(image[channel], image.shape, texture[filter], response);
  };
  using Row = const float*;
  add(0, 0, [](Row, Row here, Row) { return std::abs(here[1] - here[-1]); });
  add(0, 1, [](Row up, Row, Row down) { return std::abs(down[0] - up[0]); });
  add(0, 2, [](Row up, Row, Row down) { return std::abs(down[1] - up[-1]); });
  add(0, 3, [](Row up, Row, Row down) { return std::abs(down[-1] - up[1]); });
  add(0, 4, [](Row up, Row here, Row down) {
    return std::abs(up[0] + down[0] + here[-1] + here[1] - 4 * here[0]);
  });
  for (std::size_t c = 1; c < image.channels; ++c) {
    add(c, 5, [](Row up, Row here, Row down) {
      return std::abs(here[1] - here[-1]) + std::abs(down[0] - up[0]);
    });
  }
  return texture;
}

// A two-sided exponential window over `count` runs of `size` numbers. A step keeps `rate` of a run.
void smooth_runs(float* values, std::size_t count, std::size_t size, float rate) {
  const auto follow = [&](std::size_t to, std::size_t from) {
    float* const own = values + to * size;
    const float* const other = values + from * size;
    for (std::size_t k = 0; k < size; ++k) own[k] = other[k] + rate * (own[k] - other[k]);
  };
  for (std::size_t run = 1; run < count; ++run) follow(run, run - 1);
  for (std::size_t run = count - 1; run > 0; --run) follow(run - 1, run);
}

void smooth(Buffer<float>& values, const GridShape& cells, std::size_t size, float rate) {
  smooth_runs(values.data(), cells.height, cells.width * size, rate);
  for (std::size_t y = 0; y < cells.height; ++y)
    smooth_runs(&values[y * cells.width * size], cells.width, size, rate);
}

}  // namespace

CellCues measure_cues(const Planes& colours, std::size_t cell) {
  const std::optional<Planes> smaller =
      cell > 4 ? std::optional(reduced(colours, cell / 4)) : std::nullopt;
  const Planes& fine = smaller ? *smaller : colours;
  const Planes middle = reduced(fine, 2);
  const Planes coarse = reduced(middle, 2);
  const Planes textures[] = {reduced(texture_of(fine), 4), reduced(texture_of(middle), 2),
                             texture_of(coarse)};

  const GridShape cells = coarse.shape;
  const std::size_t channels = colours.channels;
  constexpr std::size_t responses = CueLayout::levels * CueLayout::filters;
  const std::size_t size = channels + responses;
  Buffer<float> window(cells.pixels() * size);
  for (std::size_t k = 0; k < size; ++k) {
    const std::size_t filter = k - channels;
    const float* const plane =
        k < channels ? coarse[k]
                     : textures[filter / CueLayout::filters][filter % CueLayout::filters];
    for (std::size_t p = 0; p < cells.pixels(); ++p) window[p * size + k] = plane[p];
  }

  const CueLayout layout = CueLayout::of(channels);
  CellCues cues{cells, layout.size, Buffer<float>(cells.pixels() * layout.size)};
  for (std::size_t y = 0, p = 0; y < cells.height; ++y) {
    for (std::size_t x = 0; x < cells.width; ++x, ++p) {
      float* const own = &cues.values[p * layout.size];
      own[0] = 1;
      std::copy_n(&window[p * size], channels, own + CueLayout::colour);
      own[layout.position] = (x + 0.5F) / cells.width;
      own[layout.position + 1] = (y + 0.5F) / cells.height;
      own[layout.position + 2] = std::abs(own[layout.position] - 0.5F);
    }
  }

  constexpr std::array rates = {0.5F, 0.07F};
  constexpr float faintest = 0.1F;  // Fainter texture is the noise of 8 bits.
  Buffer<float> logs(padded(window.size()));
  for (std::size_t w = 0; w < CueLayout::windows; ++w) {
    smooth(window, cells, size, rates[w]);
    std::ranges::fill(std::span(logs).subspan(window.size()), 1.0F);
    std::ranges::transform(window, logs.begin(), [](float v) { return std::abs(v) + faintest; });
    take_logs(logs.data(), logs.size());
    for (std::size_t p = 0; p < cells.pixels(); ++p) {
      float* const own = &cues.values[p * layout.size];
      std::copy_n(&window[p * size], channels, own + CueLayout::colour + (1 + w) * channels);
      std::copy_n(&logs[p * size + channels], responses, own + layout.texture + w * responses);
    }
  }
  return cues;
}

}  // namespace sepset::learned
