#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sepset/graph/grid/image_view.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/output_file.hpp"

namespace sepset {

// An array from a NumPy file, in the machine's byte order.
struct NpyArray {
  std::string name;  // Of the file.
  ElementType type = ElementType::float32;
  std::vector<std::size_t> shape;
  std::vector<std::ptrdiff_t> strides;  // In bytes. They account for Fortran order.
  Buffer<std::byte> bytes;

  [[nodiscard]] std::string shape_text() const;  // "(21, 480, 640)"
};

// Takes booleans, integers, and floats of 16, 32 or 64 bits.
[[nodiscard]] NpyArray read_npy(const std::filesystem::path& path);

// As float32, of shape (height, width, channels) or (channels, height, width). A volume has its
// depth before its height. Commits the file.
void write_npy(const ImageView& image, OutputFile& file, ChannelOrder order = ChannelOrder::last);
void write_npy(const ImageView& image, const std::filesystem::path& path,
               ChannelOrder order = ChannelOrder::last);

}  // namespace sepset
