#pragma once

#include <zlib.h>

#include <cstdio>  // libjpeg's header needs FILE.
#include <cstdlib>
#include <string>
#include <vector>
// clang-format off
#include <jpeglib.h>
// clang-format on

// Image files, put together byte by byte so that they share nothing with the readers.
namespace sepset::test {

inline std::string bytes(std::initializer_list<int> values) {
  return {values.begin(), values.end()};
}

inline std::string big_endian(unsigned long value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U),
          static_cast<char>(value >> 8U), static_cast<char>(value)};
}

inline std::string chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

enum class PngType { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgba = 6 };

struct Png {
  unsigned width;
  unsigned height;
  int depth;
  PngType type;
  std::vector<std::string> rows;
  std::string chunks;
  bool interlaced = false;

  [[nodiscard]] std::string file() const {
    std::string raw;
    for (const std::string& row : rows) raw += '\0' + row;
    uLongf size = compressBound(raw.size());
    std::string packed(size, '\0');
    compress(reinterpret_cast<Bytef*>(packed.data()), &size,
             reinterpret_cast<const Bytef*>(raw.data()), raw.size());
    const std::string header = big_endian(width) + big_endian(height) +
                               bytes({depth, static_cast<int>(type), 0, 0, interlaced ? 1 : 0});
    return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunks +
           chunk("IDAT", packed.substr(0, size)) + chunk("IEND", "");
  }
};

inline std::string exif(int orientation, bool is_big_endian) {
  return is_big_endian
             ? "MM" +
                   bytes({0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0})
             : "II" + bytes({42, 0, 8, 0, 0, 0, 1,           0, 0x12, 1,
                             3,  0, 1, 0, 0, 0, orientation, 0, 0,    0});
}

struct Jpeg {
  unsigned width;
  unsigned height;
  J_COLOR_SPACE given;
  J_COLOR_SPACE stored;
  std::string samples;
  std::string exif;
  bool adobe = true;

  [[nodiscard]] std::string file() {
    jpeg_compress_struct jpeg{};
    jpeg_error_mgr errors{};
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    unsigned char* out = nullptr;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &out, &size);
    jpeg.image_width = width;
    jpeg.image_height = height;
    jpeg.input_components = static_cast<int>(samples.size() / width / height);
    jpeg.in_color_space = given;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, stored);
    jpeg_set_quality(&jpeg, 100, TRUE);
    if (!adobe) jpeg.write_Adobe_marker = FALSE;
    jpeg_start_compress(&jpeg, TRUE);
    const std::string marker = std::string("Exif\0\0", 6) + exif;
    if (!exif.empty()) {
      jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(marker.data()),
                        marker.size());
    }
    for (std::size_t y = 0; y < height; ++y) {
      auto* row = reinterpret_cast<JSAMPROW>(&samples[y * samples.size() / height]);
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    std::string result(reinterpret_cast<char*>(out), size);
    std::free(out);
    return result;
  }
};

}  // namespace sepset::test
