#pragma once

#include <span>
#include <string>
#include <vector>

#include "sepset/graph/files/scanner.hpp"

// The settings of a study file, each of which may have several values.
namespace sepset {

// One value of one key, as it was written.
struct Choice {
  std::string key;
  std::string text;
  std::size_t line = 0;
};
using Choices = std::vector<Choice>;

// An object of the file. It stands for every combination of its keys' values.
struct Sweep {
  std::vector<Choices> keys;
  std::size_t line = 0;

  [[nodiscard]] const Choices* find(std::string_view key) const;
  [[nodiscard]] double size() const;
  // The last key runs fastest.
  [[nodiscard]] Choices combination(std::size_t index) const;
};

// In lower case and with underscores, however it was spelt.
[[nodiscard]] std::string plain_key(std::string_view key);

// A value, a list of them, or a range: {"from": 1, "to": 9, "step": 2}, or with "times".
[[nodiscard]] Choices read_choices(Scanner& scanner, const std::string& key);

// One object or a list of them. A bare name stands for an object with only the first of the `keys`.
[[nodiscard]] std::vector<Sweep> read_sweeps(Scanner& scanner,
                                             std::span<const std::string_view> keys);

// Both throw unless the text is such a number.
[[nodiscard]] double real_of(const std::string& text);
[[nodiscard]] std::size_t count_of(const std::string& text, std::size_t lowest = 1);

}  // namespace sepset
