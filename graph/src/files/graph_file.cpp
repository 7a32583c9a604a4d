#include "sepset/graph/files/graph_file.hpp"

#include <array>

#include "sepset/graph/support/enum_names.hpp"

namespace sepset {

std::string_view name_of(GraphFormat format) {
  constexpr std::array names = {"uai", "bif", "fg", "json"};
  return names[static_cast<std::size_t>(format)];
}

}  // namespace sepset
