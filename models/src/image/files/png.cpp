#include <fmt/core.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>

#include "files/raster.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// libpng asks only that this does not return, and its structures are freed by their owner.
[[noreturn]] void fail(png_structp png, png_const_charp message) {
  throw InputError(static_cast<const char*>(png_get_error_ptr(png)), 0,
                   fmt::format("cannot use this PNG: {}.", message));
}

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

struct Codec {
  enum Direction { reading, writing };

  Codec(Direction way, const std::string& name) : direction(way) {
    const auto create = direction == reading ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, const_cast<char*>(name.c_str()), fail, ignore_warning);
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Raster has its own.
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() {
    direction == reading ? png_destroy_read_struct(&png, &info, nullptr)
                         : png_destroy_write_struct(&png, &info);
  }

  Direction direction;
  png_structp png = nullptr;
  png_infop info = nullptr;
};

void take_bytes(png_structp png, png_bytep to, std::size_t count) {
  Bytes& rest = *static_cast<Bytes*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "the file is cut short");
  std::copy_n(rest.data(), count, to);
  rest = rest.subspan(count);
}

void append_bytes(png_structp png, png_bytep from, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(from), count);
}

// With 256 entries, so that any index may be looked up.
std::vector<Rgba> read_palette(const Codec& codec) {
  png_colorp colours = nullptr;
  png_bytep alphas = nullptr;
  int num_colours = 0;
  int num_alphas = 0;
  png_get_PLTE(codec.png, codec.info, &colours, &num_colours);
  png_get_tRNS(codec.png, codec.info, &alphas, &num_alphas, nullptr);
  std::vector<Rgba> palette(256, {0, 0, 0, 255});
  for (int k = 0; k < num_colours; ++k) {
    palette[k] = {colours[k].red, colours[k].green, colours[k].blue, 255};
    if (k < num_alphas) palette[k][3] = alphas[k];
  }
  return palette;
}

// Turns the one transparent colour of a tRNS chunk into a channel. libpng would also stretch grey
// samples of under 8 bits, which may be labels.
void add_alpha(Raster& raster, const png_color_16& key) {
  const std::array<unsigned, 3> clear = {raster.colours == 1 ? key.gray : key.red, key.green,
                                         key.blue};
  const std::size_t size = raster.pixel_bytes();
  const std::size_t alpha_size = size / raster.colours;
  Buffer<std::uint8_t> bytes(raster.pixels() * (size + alpha_size));
  std::uint8_t* out = bytes.data();
  for (std::size_t pixel = 0; pixel < raster.pixels(); ++pixel) {
    bool is_clear = true;
    for (std::size_t c = 0; c < raster.colours; ++c)
      is_clear &= raster.sample(pixel, c) == clear[c];
    out = std::copy_n(&raster.bytes[pixel * size], size, out);
    out = std::fill_n(out, alpha_size, is_clear ? 0 : raster.largest & 255U);
  }
  raster.bytes = std::move(bytes);
  raster.has_alpha = true;
}

}  // namespace

void decode_png(Bytes file, Raster& raster) {
  const Codec codec(Codec::reading, raster.name);
  png_struct* const png = codec.png;
  png_info* const info = codec.info;
  png_set_read_fn(png, &file, take_bytes);
  png_read_info(png, info);

  const unsigned type = png_get_color_type(png, info);
  const bool is_indexed = type == PNG_COLOR_TYPE_PALETTE;
  raster.height = png_get_image_height(png, info);
  raster.width = png_get_image_width(png, info);
  raster.colours = (type & PNG_COLOR_MASK_COLOR) != 0 && !is_indexed ? 3 : 1;
  raster.has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;
  raster.largest = (1U << png_get_bit_depth(png, info)) - 1;
  if (is_indexed) raster.palette = read_palette(codec);
  raster.allocate();

  png_set_packing(png);  // A byte for each sample of 1, 2 or 4 bits.
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t y = 0; y < raster.height; ++y) {
      png_read_row(png, &raster.bytes[y * raster.width * raster.pixel_bytes()], nullptr);
    }
  }
  png_read_end(png, info);

  png_color_16p key = nullptr;
  if (!is_indexed && !raster.has_alpha && png_get_tRNS(png, info, nullptr, nullptr, &key) != 0) {
    add_alpha(raster, *key);
  }
  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  png_get_eXIf_1(png, info, &exif_size, &exif);
  raster.orientation = exif_orientation({exif, exif_size});
}

std::string encode_png(const Raster& raster) {
  std::string file;
  const Codec codec(Codec::writing, raster.name);
  png_set_write_fn(codec.png, &file, append_bytes, [](png_structp /*png*/) {});
  const bool is_indexed = !raster.palette.empty();
  const int plain_type = raster.colours == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY;
  png_set_IHDR(codec.png, codec.info, raster.width, raster.height, raster.largest > 255 ? 16 : 8,
               is_indexed ? PNG_COLOR_TYPE_PALETTE : plain_type, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (is_indexed) {
    std::vector<png_color> colours;
    colours.reserve(raster.palette.size());
    for (const Rgba& entry : raster.palette) colours.push_back({entry[0], entry[1], entry[2]});
    png_set_PLTE(codec.png, codec.info, colours.data(), static_cast<int>(colours.size()));
  }
  // Runs of differences from the row above: several times faster than zlib's search for matches.
  png_set_filter(codec.png, 0, PNG_FILTER_UP);
  png_set_compression_strategy(codec.png, Z_RLE);
  png_write_info(codec.png, codec.info);
  for (std::size_t y = 0; y < raster.height; ++y) {
    png_write_row(codec.png, &raster.bytes[y * raster.width * raster.pixel_bytes()]);
  }
  png_write_end(codec.png, nullptr);
  return file;
}

}  // namespace sepset
