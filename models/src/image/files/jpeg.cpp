#include <fmt/core.h>

#include <cstdio>  // libjpeg's headers need FILE, and then this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "files/raster.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// libjpeg asks only that this does not return.
[[noreturn]] void fail(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  const bool is_cut = jpeg->err->msg_code == JWRN_JPEG_EOF;
  throw InputError(
      static_cast<const Raster*>(jpeg->client_data)->name, 0,
      fmt::format("cannot use this JPEG: {}.", is_cut ? "the file is cut short" : message.data()));
}

// Where data are missing or damaged, libjpeg only warns, and makes up grey pixels.
void fail_if_pixels_are_lost(j_common_ptr jpeg, int /*level*/) {
  const int code = jpeg->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC || code == JWRN_BOGUS_PROGRESSION) {
    fail(jpeg);
  }
}

struct Decompressor : jpeg_decompress_struct {
  explicit Decompressor(Raster& raster) : jpeg_decompress_struct() {
    err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = fail_if_pixels_are_lost;
    client_data = &raster;
    jpeg_create_decompress(this);
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(this); }

  jpeg_error_mgr errors{};
};

int orientation_of(const Decompressor& jpeg) {
  constexpr std::string_view exif("Exif\0\0", 6);
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view text(reinterpret_cast<char*>(marker->data), marker->data_length);
    if (text.starts_with(exif)) {
      return exif_orientation(Bytes(marker->data, marker->data_length).subspan(exif.size()));
    }
  }
  return 1;
}

// R = (1 - C)(1 - K), and so on. Adobe's files store 1 - C.
void inks_to_rgb(Bytes inks, bool is_inverted, std::uint8_t* rgb) {
  const auto blank = [=](std::size_t at) { return is_inverted ? inks[at] : 255 - inks[at]; };
  for (std::size_t at = 0; at < inks.size(); at += 4) {
    for (std::size_t c = 0; c < 3; ++c) *rgb++ = (blank(at + c) * blank(at + 3) + 127) / 255;
  }
}

}  // namespace

void decode_jpeg(Bytes file, Raster& raster) {
  Decompressor jpeg(raster);
  jpeg_mem_src(&jpeg, file.data(), file.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg, TRUE);

  const bool is_ink = jpeg.out_color_space == JCS_CMYK;
  const bool is_mono = jpeg.out_color_space == JCS_GRAYSCALE;
  if (!is_ink && !is_mono) jpeg.out_color_space = JCS_RGB;
  raster.height = jpeg.image_height;
  raster.width = jpeg.image_width;
  raster.colours = is_mono ? 1 : 3;
  raster.is_lossy = true;
  raster.orientation = orientation_of(jpeg);
  raster.allocate();

  jpeg_start_decompress(&jpeg);
  std::vector<std::uint8_t> inks(is_ink ? 4 * raster.width : 0);
  for (std::size_t y = 0; y < raster.height; ++y) {
    std::uint8_t* const row = &raster.bytes[y * raster.width * raster.colours];
    JSAMPROW decoded = is_ink ? inks.data() : row;
    jpeg_read_scanlines(&jpeg, &decoded, 1);
    inks_to_rgb(inks, jpeg.saw_Adobe_marker != 0, row);
  }
}

}  // namespace sepset
