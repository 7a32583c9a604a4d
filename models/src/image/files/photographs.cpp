#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "files/raster.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/models/image/image_file.hpp"

namespace sepset {
namespace {

void look_up_palette(Raster& raster) {
  const Buffer<std::uint8_t> indices = std::move(raster.bytes);
  const std::vector<Rgba> palette = std::move(raster.palette);
  raster.colours = std::ranges::all_of(palette, is_grey) ? 1 : 3;
  raster.has_alpha = std::ranges::any_of(palette, [](const Rgba& entry) { return entry[3] < 255; });
  raster.largest = 255;
  raster.allocate();
  std::uint8_t* out = raster.bytes.data();
  for (const std::uint8_t index : indices) {
    out = std::copy_n(palette[index].begin(), raster.colours, out);
    if (raster.has_alpha) *out++ = palette[index][3];
  }
}

// The samples that become 0 and 255.
struct Window {
  float black = 0;
  float white = 0;
};

float white_for(std::size_t sample) {
  const std::array brightest{static_cast<std::uint16_t>(sample)};
  return static_cast<float>(white_level({brightest, {1, 1}}));
}

// Samples of 16 bits often hold only 10 or 12, sometimes far from 0. A sensor's hot and dead pixels
// are passed over.
Window window_of(const Raster& raster) {
  constexpr std::size_t samples_per_outlier = 1000;
  constexpr float narrow_share = 0.125F;
  if (raster.largest < 65'535) return {0, static_cast<float>(raster.largest)};
  std::vector<std::size_t> up_to(65'536);
  for (std::size_t pixel = 0; pixel < raster.pixels(); ++pixel) {
    if (raster.is_transparent(pixel)) continue;
    for (std::size_t c = 0; c < raster.colours; ++c) ++up_to[raster.sample(pixel, c)];
  }
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  if (up_to.back() == 0) return {0, 65'535};
  const std::size_t outliers = up_to.back() / samples_per_outlier;
  const std::size_t low = std::ranges::upper_bound(up_to, outliers) - up_to.begin();
  const std::size_t high = std::ranges::lower_bound(up_to, up_to.back() - outliers) - up_to.begin();
  if (high - low >= narrow_share * white_for(high)) return {0, white_for(high)};
  const float width = white_for(high - low);
  const float black = std::max(0.0F, (low + high - width) / 2);
  return {black, black + width};
}

template <class T>
void lay_over_grey(const Raster& raster, std::span<T> out) {
  constexpr float grey = 128;
  constexpr float rounding = std::is_integral_v<T> ? 0.5F : 0;
  const auto [black, white] = window_of(raster);
  const float scale = 255 / (white - black);
  const auto opaque = static_cast<float>(raster.largest);
  for (std::size_t pixel = 0; pixel < raster.pixels(); ++pixel) {
    const float alpha = raster.has_alpha ? raster.sample(pixel, raster.colours) / opaque : 1;
    for (std::size_t c = 0; c < raster.colours; ++c) {
      const float value = std::clamp(scale * (raster.sample(pixel, c) - black), 0.0F, 255.0F);
      out[pixel * raster.colours + c] =
          static_cast<T>(alpha * value + (1 - alpha) * grey + rounding);
    }
  }
}

}  // namespace

std::string_view name_of(Orientation orientation) {
  return orientation == Orientation::upright ? "upright" : "stored";
}

Photograph read_image(const std::filesystem::path& path, Orientation orientation) {
  Raster raster = read_raster(path);
  if (orientation == Orientation::upright) raster.turn_upright();
  if (!raster.palette.empty()) look_up_palette(raster);

  const ElementType type = raster.largest > 255 ? ElementType::float32 : ElementType::uint8;
  Photograph photograph{{type, {raster.width, raster.height}, raster.colours}, raster.orientation};
  if (type == ElementType::float32) {
    lay_over_grey(raster, photograph.values<float>());
  } else if (raster.has_alpha || raster.largest < 255) {
    lay_over_grey(raster, photograph.values<std::uint8_t>());
  } else {
    std::ranges::copy(raster.bytes, photograph.values<std::uint8_t>().begin());
  }
  return photograph;
}

std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder) {
  // Formats that cannot be read are listed too, so that they are refused and not passed over.
  constexpr std::string_view extensions[] = {".png", ".jpg", ".jpeg", ".jfif", ".pgm",  ".ppm",
                                             ".bmp", ".gif", ".tif",  ".tiff", ".webp", ".heic"};
  std::error_code failure;
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    const std::filesystem::path name = ascii_lower(entry.path().filename().string());
    const std::filesystem::path extension =
        (name.extension() == ".gz" ? name.stem() : name).extension();
    if (std::ranges::count(extensions, extension.native()) > 0 && !name.native().starts_with('.') &&
        !entry.is_directory()) {
      paths.push_back(entry.path());
    }
  }
  if (failure) {
    throw InputError(folder.string(), 0, fmt::format("cannot read: {}.", failure.message()));
  }
  std::ranges::sort(paths);
  return paths;
}

void write_png(const ImageView& image, OutputFile& file) {
  if (image.channels() != 1 && image.channels() != 3) {
    throw Error(fmt::format("a picture has 1 channel or 3, not {}.", image.channels()));
  }
  Raster raster{"the picture", image.shape().rows(), image.shape().width, image.channels()};
  raster.allocate();
  std::vector<float> values(raster.width * raster.colours);
  for (std::size_t row = 0; row < raster.height; ++row) {
    image.read_row(row, values.data());
    std::ranges::transform(values, &raster.bytes[row * values.size()], [](float value) {
      return static_cast<std::uint8_t>(std::min(std::max(0.0F, value + 0.5F), 255.0F));
    });
  }
  file.write(encode_png(raster));
  file.commit();
}

void write_png(const ImageView& image, const std::filesystem::path& path) {
  OutputFile file(path);
  write_png(image, file);
}

}  // namespace sepset
