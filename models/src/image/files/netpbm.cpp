// Binary PGM and PPM.

#include <algorithm>
#include <charconv>

#include "files/raster.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

// Passes white space and comments first. Gives 0 if no number follows.
std::size_t take_number(std::string_view& text) {
  const auto skip_to = [&](std::size_t at) { text.remove_prefix(std::min(at, text.size())); };
  skip_to(text.find_first_not_of(" \t\r\n"));
  while (text.starts_with('#')) {
    skip_to(text.find_first_of("\r\n"));
    skip_to(text.find_first_not_of(" \t\r\n"));
  }
  std::size_t number = 0;
  skip_to(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

}  // namespace

void decode_netpbm(Bytes file, Raster& raster) {
  std::string_view rest(reinterpret_cast<const char*>(file.data()), file.size());
  raster.colours = rest.starts_with("P6") ? 3 : 1;
  rest.remove_prefix(2);
  raster.width = take_number(rest);
  raster.height = take_number(rest);
  const std::size_t largest = take_number(rest);
  if (largest == 0 || largest > 65535) {
    throw InputError(raster.name, 0,
                     "the header must give a width, a height and a largest value of 1 to 65535.");
  }
  raster.largest = static_cast<unsigned>(largest);
  raster.allocate();

  const std::size_t size = raster.bytes.size();
  const std::size_t line_end = rest.starts_with("\r\n") && rest.size() > size + 1 ? 2 : 1;
  if (rest.size() < line_end + size) throw InputError(raster.name, 0, "the file is cut short.");
  std::copy_n(rest.data() + line_end, size, raster.bytes.data());
}

}  // namespace sepset
