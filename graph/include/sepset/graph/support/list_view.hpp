#pragma once

#include <initializer_list>
#include <span>

namespace sepset {

// A span that also binds to a braced list. For parameters only: the list dies with the call.
template <class T>
struct ListView : std::span<const T> {
  ListView(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  template <std::convertible_to<std::span<const T>> Items>
  ListView(const Items& items) : std::span<const T>(items) {}
};

}  // namespace sepset
