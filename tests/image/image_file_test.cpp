#include "sepset/models/image/image_file.hpp"

#include <numeric>

#include "image/encoded.hpp"
#include "sepset/graph/support/error.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

using Values = std::vector<double>;
constexpr State none = unmarked;

Values values_of(const Image& image) {
  Values values;
  for (std::size_t pixel = 0; pixel < image.shape().pixels(); ++pixel) {
    for (std::size_t c = 0; c < image.channels(); ++c) values.push_back(image.view().at(pixel, c));
  }
  return values;
}

std::string repeated(const std::string& pixel, std::size_t count) {
  std::string all;
  while (count-- > 0) all += pixel;
  return all;
}

std::string joined(std::initializer_list<std::string> parts) {
  return std::accumulate(parts.begin(), parts.end(), std::string());
}

struct Files : TemporaryFolder {
  Photograph image(const std::string& file) { return read_image(write("in", file)); }
  Values pixels(const Png& png) { return values_of(image(png.file())); }
  Assignment labels(const Png& png) { return read_label_map(write("in", png.file())).labels; }
  Assignment strokes(const Png& png) { return read_scribbles(write("in", png.file())).labels; }
};

const char* const tags = "[image][files]";

TEST_CASE_METHOD(Files, "Labels are the stored indices or grey values, at any depth", tags) {
  const std::string palette = chunk("PLTE", bytes({9, 8, 7, 0, 0, 0, 200, 0, 0, 1, 2, 3}));
  CHECK(labels({3, 1, 2, PngType::palette, {bytes({0b11'00'10'00})}, palette}) ==
        Assignment{3, 0, 2});
  CHECK(labels({3, 1, 4, PngType::palette, {bytes({0x21, 0x30})}, palette}) == Assignment{2, 1, 3});
  CHECK(labels({3, 1, 1, PngType::grey, {bytes({0b101'00000})}}) == Assignment{1, 0, 1});
  CHECK(labels({2, 1, 4, PngType::grey, {bytes({0x27})}, chunk("tRNS", bytes({0, 2}))}) ==
        Assignment{2, 7});
  CHECK(labels({2, 1, 16, PngType::grey, {bytes({0, 3, 1, 44})}}) == Assignment{3, 300});
  CHECK(labels({2, 1, 8, PngType::rgb, {bytes({4, 4, 4, 1, 1, 1})}}) == Assignment{4, 1});
  CHECK(labels({2, 2, 8, PngType::grey, {"\1", "\2", "\3\4"}, "", true}) == Assignment{1, 2, 3, 4});
  const std::string pgm = "P5\n# comment\n2 1\n65535\n" + bytes({0, 3, 1, 44});
  CHECK(read_label_map(write("in", pgm)).labels == Assignment{3, 300});

  CHECK_THROWS_WITH(labels({1, 1, 8, PngType::rgb, {"\1\2\3"}}), Says("palette or grey"));
  const std::string jpeg = Jpeg{1, 1, JCS_GRAYSCALE, JCS_GRAYSCALE, "\1"}.file();
  CHECK_THROWS_WITH(read_label_map(write("in", jpeg)), Says("JPEG blurs labels"));
}

TEST_CASE_METHOD(Files, "Photographs are on the scale of 0 to 255, and grey stays one channel",
                 tags) {
  CHECK(pixels({2, 1, 8, PngType::grey, {"\1\2"}}) == Values{1, 2});
  CHECK(pixels({2, 1, 2, PngType::grey, {bytes({0b01'11'0000})}}) == Values{85, 255});
  CHECK(pixels({2, 1, 1, PngType::palette, {bytes({0x80})}, chunk("PLTE", "\1\2\3\4\5\6")}) ==
        Values{4, 5, 6, 1, 2, 3});
  CHECK(pixels({2, 1, 1, PngType::palette, {bytes({0x80})}, chunk("PLTE", "\1\1\1\4\4\4")}) ==
        Values{4, 1});
  CHECK(max_abs_difference(pixels({2, 1, 16, PngType::grey, {bytes({200, 200, 1, 0})}}),
                           Values{200, 256.0 / 257}) < 1e-4);
  CHECK(max_abs_difference(pixels({2, 1, 16, PngType::grey, {bytes({15, 255, 0, 0})}}),
                           Values{255, 0}) < 1e-4);
  CHECK(values_of(image(gzip("P6 1 1 255\n\1\2\3"))) == Values{1, 2, 3});
}

TEST_CASE_METHOD(Files, "Transparent pixels do not show what they hide", tags) {
  const Values expected = {128, 128, 128, 4, 5, 6};
  CHECK(pixels({2, 1, 8, PngType::rgba, {bytes({1, 2, 250, 0, 4, 5, 6, 255})}}) == expected);
  CHECK(
      pixels({2, 1, 8, PngType::rgb, {"\1\2\3\4\5\6"}, chunk("tRNS", bytes({0, 1, 0, 2, 0, 3}))}) ==
      expected);
  const std::string palette = chunk("PLTE", "\1\2\3\4\5\6") + chunk("tRNS", bytes({0}));
  CHECK(pixels({2, 1, 8, PngType::palette, {bytes({0, 1})}, palette}) == expected);
  CHECK(pixels({1, 1, 8, PngType::grey_alpha, {bytes({28, 51})}}) == Values{108});
}

TEST_CASE_METHOD(Files, "Images are turned upright as their EXIF tags say", tags) {
  const std::vector<Values> upright = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                       {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                       {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int code = 1; code <= 8; ++code) {
    CAPTURE(code);
    const std::string tag = exif(code, code % 2 == 0);
    CHECK(pixels({3, 2, 8, PngType::grey, {"\1\2\3", "\4\5\6"}, chunk("eXIf", tag)}) ==
          upright[code - 1]);

    const std::string samples = bytes({30, 60, 90, 120, 150, 180});
    const Photograph photograph =
        image(Jpeg{3, 2, JCS_GRAYSCALE, JCS_GRAYSCALE, samples, tag}.file());
    Values steps = values_of(photograph);
    for (double& value : steps) value = std::round(value / 30);
    CHECK(steps == upright[code - 1]);
    CHECK(photograph.shape().width == (code < 5 ? 3 : 2));
    CHECK(photograph.exif_orientation == code);
    CHECK(read_image(*this / "in", Orientation::stored).shape().width == 3);
  }
}

TEST_CASE_METHOD(Files, "Each colour space of JPEG gives RGB", tags) {
  const auto error = [&](J_COLOR_SPACE given, J_COLOR_SPACE stored, const std::string& pixel,
                         bool adobe) {
    const Photograph read = image(Jpeg{1, 1, given, stored, pixel, "", adobe}.file());
    return max_abs_difference(values_of(read), Values{204, 80, 0});
  };
  CHECK(error(JCS_RGB, JCS_YCbCr, bytes({204, 80, 0}), false) <= 2);
  CHECK(error(JCS_CMYK, JCS_CMYK, bytes({0, 155, 255, 51}), false) <= 2);
  CHECK(error(JCS_CMYK, JCS_CMYK, bytes({255, 100, 0, 204}), true) <= 2);
  CHECK(error(JCS_CMYK, JCS_YCCK, bytes({255, 100, 0, 204}), true) <= 2);
}

TEST_CASE_METHOD(Files, "Scribbles are read however they were painted", tags) {
  const Assignment expected = {none, 0, none, 1, none};
  CHECK(strokes({5, 1, 8, PngType::grey, {bytes({0, 1, 0, 2, 0})}}) == expected);
  CHECK(strokes({5, 1, 8, PngType::grey, {bytes({255, 0, 255, 1, 255})}}) == expected);
  const std::string red = bytes({255, 0, 0});
  const std::string blue = bytes({0, 0, 255});
  for (const std::string& paper : {bytes({0, 0, 0}), bytes({255, 255, 255})}) {
    CHECK(strokes({5, 1, 8, PngType::rgb, {joined({paper, red, paper, blue, paper})}}) == expected);
    CHECK(strokes({5,
                   1,
                   8,
                   PngType::palette,
                   {bytes({1, 0, 1, 2, 1})},
                   chunk("PLTE", joined({red, paper, blue}))}) == expected);
    CHECK(read_scribbles(*this / "in").palette[1] == Colour{0, 0, 255});
  }
  const std::string clear = bytes({7, 8, 9, 0});
  CHECK(strokes({5,
                 1,
                 8,
                 PngType::rgba,
                 {clear + bytes({0, 0, 0, 255}) + clear + blue + "\xf0" + clear}}) == expected);
  const std::string layer = chunk("PLTE", "\7\7\7" + red + blue) + chunk("tRNS", bytes({0}));
  CHECK(strokes({5, 1, 8, PngType::palette, {bytes({0, 1, 0, 2, 0})}, layer}) == expected);

  std::string soft;
  for (int level = 0; level < 50; ++level) soft += bytes({level, 0, 0});
  CHECK_THROWS_WITH(strokes({50, 1, 8, PngType::rgb, {soft}}), Says("hard brush"));
}

TEST_CASE_METHOD(Files, "A file that is cut short anywhere is refused", tags) {
  const std::string samples = repeated("\x10\x80\xf0\x33\x01", 96);
  for (const std::string& file :
       {Png{2, 2, 8, PngType::grey, {"\1\2", "\3\4"}}.file(),
        Jpeg{16, 10, JCS_RGB, JCS_YCbCr, samples}.file(), std::string("P5 2 1 255\n\1\2")}) {
    CHECK_NOTHROW(image(file));
    for (std::size_t size = 0; size + 2 < file.size(); size += 1 + file.size() / 60) {
      CAPTURE(file.substr(1, 3), size);
      CHECK_THROWS_AS(image(file.substr(0, size)), InputError);
    }
    CHECK_THROWS_WITH(image(file.substr(0, file.size() * 19 / 20)), Says("cut short"));
  }
  CHECK_THROWS_WITH(image("GIF89a"), Says("this is a GIF file"));
}

TEST_CASE_METHOD(Files, "An oversized header is refused", tags) {
  std::string jpeg = Jpeg{1, 1, JCS_GRAYSCALE, JCS_GRAYSCALE, "\1"}.file();
  jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xc3\x50\xc3\x50");
  for (const std::string& file : {Png{50'000, 50'000, 16, PngType::rgba, {"\1"}}.file(), jpeg,
                                  std::string("P6 50000 50000 255\n")}) {
    CHECK_THROWS_WITH(image(file), Says("50000 x 50000"));
  }
}

TEST_CASE_METHOD(Files, "What is written reads back", tags) {
  for (const Assignment& labels :
       {Assignment{0, 1, 255, 2, 0, 7}, Assignment{3, 300, 0, 0, 1, 65'535}}) {
    write_label_map({{3, 2}, labels}, *this / "out");
    const LabelMap map = read_label_map(*this / "out");
    CHECK(map.shape == GridShape{3, 2});
    CHECK(map.labels == labels);
    if (labels[0] == 0) CHECK(map.palette[255] == Colour{224, 224, 192});  // PASCAL VOC's void.
  }
  const std::vector<float> colours = {-3, 1.6F, 300, 4, 5, 6};
  write_png({colours, {1, 2}, 3}, *this / "out");
  CHECK(values_of(read_image(*this / "out")) == Values{0, 2, 255, 4, 5, 6});
}

TEST_CASE("An overlay tints regions and outlines them", tags) {
  const std::vector<std::uint8_t> grey(3, 100);
  CHECK(values_of(overlay({grey, {3, 1}}, {{3, 1}, {0, 1, 1}})) ==
        Values{50, 50, 50, 255, 0, 0, 114, 50, 50});
}

}  // namespace
}  // namespace sepset::test
