#pragma once

#include <string>
#include <vector>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

// For enumerations that run from 0 to `last` and have a name_of().
namespace sepset {

template <class Enum>
std::vector<std::string> enum_names(Enum last) {
  std::vector<std::string> names(static_cast<std::size_t>(last) + 1);
  for (std::size_t k = 0; k < names.size(); ++k) names[k] = name_of(static_cast<Enum>(k));
  return names;
}

// In any letter case. Throws, listing the names, if there is no such one.
template <class Enum>
Enum enum_named(std::string_view name, Enum last) {
  const std::vector<std::string> names = enum_names(last);
  std::string message = in_quotes(name) + " is not one of";
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (ascii_lower(names[k]) == ascii_lower(name)) return static_cast<Enum>(k);
    message += " " + names[k] + (k + 1 < names.size() ? "," : ".");
  }
  throw Error(message);
}

}  // namespace sepset
