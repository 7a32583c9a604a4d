#include "sepset/models/image/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/input_file.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr std::size_t longest_header = std::size_t{1} << 16;

void read_all(InputFile& file, std::span<char> bytes) {
  if (file.read(bytes) < bytes.size()) throw InputError(file.name(), 0, "the file is cut short.");
}

// A Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
std::string read_header(InputFile& file) {
  std::string start(magic.size() + 2, '\0');
  file.read(start);
  if (!start.starts_with(magic)) {
    throw InputError(
        file.name(), 0,
        start.starts_with("PK")
            ? "this is an archive, such as .npz or .pt. Save one array with numpy.save."
            : "this is not a .npy file. Save the array with numpy.save.");
  }
  std::string digits(start[magic.size()] == 1 ? 2 : 4, '\0');
  read_all(file, digits);
  std::size_t length = 0;
  for (std::size_t k = digits.size(); k-- > 0;) {
    length = length * 256 + static_cast<unsigned char>(digits[k]);
  }
  if (length > longest_header) throw InputError(file.name(), 0, "the .npy header is damaged.");
  std::string header(length, '\0');
  read_all(file, header);
  std::ranges::replace(header, '"', '\'');
  std::erase(header, ' ');
  return header;
}

// The text between `before` and the next of the characters `ends`.
std::string_view field(std::string_view header, std::string_view before, std::string_view ends,
                       const std::string& name) {
  const std::size_t at = header.find(before);
  if (at == std::string_view::npos) throw InputError(name, 0, "the .npy header is damaged.");
  header.remove_prefix(at + before.size());
  return header.substr(0, header.find_first_of(ends));
}

// int8 is widened once it is read, and uint64 keeps its bits.
ElementType type_coded(std::string_view code, const std::string& name) {
  using enum ElementType;
  constexpr std::pair<std::string_view, ElementType> types[] = {
      {"b1", uint8}, {"u1", uint8},   {"i1", uint8},   {"u2", uint16},
      {"i2", int16}, {"u4", uint32},  {"i4", int32},   {"u8", int64},
      {"i8", int64}, {"f2", float16}, {"f4", float32}, {"f8", float64}};
  for (const auto& [known, type] : types) {
    if (code.ends_with(known) && code.size() <= known.size() + 1) return type;
  }
  throw InputError(name, 0,
                   fmt::format("the array's type is {}. Save numbers, as with astype('float32').",
                               in_quotes(code)));
}

std::vector<std::size_t> parse_shape(std::string_view text, const std::string& name) {
  Fields lengths;
  split_on(',', text, lengths);
  std::vector<std::size_t> shape;
  for (const std::string_view length : lengths) {
    if (length.empty()) continue;
    const long long value = parse_integer(length.substr(0, length.find('L'))).value_or(0);
    if (value < 1) {
      throw InputError(name, 0, fmt::format("an axis has the length {}.", in_quotes(length)));
    }
    shape.push_back(static_cast<std::size_t>(value));
  }
  return shape;
}

void widen_int8(NpyArray& array) {
  Buffer<std::byte> wide(2 * array.bytes.size());
  for (std::size_t k = 0; k < array.bytes.size(); ++k) {
    const int bits = std::to_integer<int>(array.bytes[k]);
    const auto value = static_cast<std::int16_t>(bits < 128 ? bits : bits - 256);
    std::memcpy(&wide[2 * k], &value, sizeof value);
  }
  array.bytes = std::move(wide);
  array.type = ElementType::int16;
}

void write_rows(const ImageView& image, OutputFile& file) {
  const std::size_t rows = image.shape().rows();
  const std::size_t length = image.shape().width * image.channels();
  const std::size_t batch = std::clamp<std::size_t>((1U << 16U) / length, 1, rows);
  Buffer<float> values(batch * length);
  for (std::size_t first = 0; first < rows; first += batch) {
    const std::size_t count = std::min(batch, rows - first);
    for (std::size_t k = 0; k < count; ++k) image.read_row(first + k, &values[k * length]);
    file.write({reinterpret_cast<const char*>(values.data()), count * length * sizeof(float)});
  }
}

}  // namespace

std::string NpyArray::shape_text() const { return fmt::format("({})", fmt::join(shape, ", ")); }

NpyArray read_npy(const std::filesystem::path& path) {
  InputFile file(path);
  const std::string header = read_header(file);
  NpyArray array{.name = file.name()};
  std::string_view code = field(header, "'descr':", ",}", array.name);
  if (code.size() > 2 && code.starts_with('\'')) code = code.substr(1, code.size() - 2);
  array.type = type_coded(code, array.name);
  array.shape = parse_shape(field(header, "'shape':(", ")", array.name), array.name);
  const bool is_fortran = field(header, "'fortran_order':", ",}", array.name) == "True";

  const std::size_t size = size_of(array.type);
  auto bytes = static_cast<double>(size);
  for (const std::size_t length : array.shape) bytes *= static_cast<double>(length);
  require_memory(bytes, fmt::format("{}: an array of shape {}", array.name, array.shape_text()));
  array.bytes.resize(static_cast<std::size_t>(bytes));
  read_all(file, {reinterpret_cast<char*>(array.bytes.data()), array.bytes.size()});

  if (code.starts_with(native_order == '<' ? '>' : '<')) {
    for (auto at = array.bytes.begin(); at != array.bytes.end(); at += size)
      std::reverse(at, at + size);
  }
  if (code.ends_with("i1")) widen_int8(array);

  const std::size_t axes = array.shape.size();
  array.strides.resize(axes);
  for (std::size_t k = 0, stride = size_of(array.type); k < axes; ++k) {
    const std::size_t axis = is_fortran ? k : axes - 1 - k;
    array.strides[axis] = static_cast<std::ptrdiff_t>(stride);
    stride *= array.shape[axis];
  }
  return array;
}

void write_npy(const ImageView& image, OutputFile& file, ChannelOrder order) {
  std::vector<std::size_t> shape = {image.shape().height, image.shape().width};
  if (image.shape().depth > 1) shape.insert(shape.begin(), image.shape().depth);
  shape.insert(order == ChannelOrder::first ? shape.begin() : shape.end(), image.channels());

  constexpr char header_size = 118;  // The data then start at a multiple of 64.
  const std::string header =
      fmt::format("{{'descr': '{}f4', 'fortran_order': False, 'shape': ({})}}", native_order,
                  fmt::join(shape, ", "));
  file.write(std::string(magic) + std::string{1, 0, header_size, 0} +
             fmt::format("{:{}}\n", header, header_size - 1));
  if (order == ChannelOrder::last) {
    write_rows(image, file);
  } else {
    for (std::size_t c = 0; c < image.channels(); ++c) write_rows(image.slice_channels(c), file);
  }
  file.commit();
}

void write_npy(const ImageView& image, const std::filesystem::path& path, ChannelOrder order) {
  OutputFile file(path);
  write_npy(image, file, order);
}

}  // namespace sepset
