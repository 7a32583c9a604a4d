#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sepset/graph/support/output_file.hpp"
#include "sepset/models/image/image.hpp"

// PNG, JPEG, and binary PGM and PPM files of up to 2^28 pixels, told apart by their contents.
namespace sepset {

// What to do about an EXIF tag that says that the image is stored turned or mirrored.
enum class Orientation {
  upright,  // Undo that, as viewers and OpenCV do.
  stored,   // Ignore it, as Pillow does.
};
[[nodiscard]] std::string_view name_of(Orientation orientation);

struct Photograph : Image {
  int exif_orientation = 1;  // 1 is upright, 2 to 4 keep the size, and 5 to 8 swap the axes.
};

// One channel for grey and three for RGB, from 0 to 255: uint8, or float32 if the file has more
// bits. Transparent pixels are laid over mid-grey, and CMYK is converted.
[[nodiscard]] Photograph read_image(const std::filesystem::path& path,
                                    Orientation orientation = Orientation::upright);

// The labels are the palette's indices or the grey values, of 1 to 16 bits, as they are stored.
// If only alpha varies, they are its values. JPEG files and files of other colours are refused.
[[nodiscard]] LabelMap read_label_map(const std::filesystem::path& path,
                                      Orientation orientation = Orientation::upright);

// Strokes of up to 32 labels on a background that becomes `unmarked`, as do the fringes of smoothed
// strokes. It is what covers over half of the image; else what is transparent; else black; else
// index 0. Grey values and indices are the labels, less one if the background's is lower. Other
// colours are numbered by rising blue, green and red.
[[nodiscard]] LabelMap read_scribbles(const std::filesystem::path& path,
                                      Orientation orientation = Orientation::upright);

// The files of a folder whose extensions are those of images, sorted. Hidden ones are left out.
[[nodiscard]] std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);

// The writers commit the file. This one takes one or three channels, from 0 to 255.
void write_png(const ImageView& image, OutputFile& file);
void write_png(const ImageView& image, const std::filesystem::path& path);

// A palette PNG whose indices are the labels; 16-bit grey if a label is above 255.
void write_label_map(const LabelMap& map, OutputFile& file);
void write_label_map(const LabelMap& map, const std::filesystem::path& path);

}  // namespace sepset
