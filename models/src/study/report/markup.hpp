#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>

#include "sepset/graph/support/strings.hpp"

namespace sepset {

// For the content of an element or of a quoted attribute, in HTML or SVG. XML has no way to write
// control characters, so they are spelled out.
inline std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      markup += c;
    } else {
      markup += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return markup;
}

struct Markup {
  std::string text;

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text), pattern, std::forward<Arguments>(arguments)...);
  }
};

}  // namespace sepset
