#include "sepset/graph/support/error.hpp"

#include <fmt/core.h>

namespace sepset {

InputError::InputError(std::string_view file, std::size_t line, std::string_view cause)
    : Error(line == 0 ? fmt::format("{}: {}", file, cause)
                      : fmt::format("{}:{}: {}", file, line, cause)) {}

}  // namespace sepset
