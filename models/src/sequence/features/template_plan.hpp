#pragma once

#include <string>
#include <vector>

#include "features/text_function.hpp"
#include "sepset/models/sequence/feature_template.hpp"

namespace sepset {

// A template, arranged so that nothing is computed twice.
struct TemplatePlan {
  // A column, or a function of an earlier source. It is computed once for each distinct value.
  struct Source {
    std::size_t column;
    std::optional<std::size_t> input;
    std::string call;  // The function, as it was written.
    TextFunction function;
    std::size_t line;  // Where it first appears.
  };
  struct Cell {
    std::size_t source;
    int offset;  // From the first cell of its body.

    bool operator==(const Cell&) const = default;
  };
  // What follows a line's prefix: cells, with literal text around and between them.
  struct Body {
    bool is_edge;
    std::vector<std::string> literals;
    std::vector<Cell> cells;

    bool operator==(const Body&) const = default;
  };
  struct Line {
    std::string prefix;
    std::size_t body;
    int shift;  // From the token to the body's first cell.
    std::size_t family = 0;
    std::size_t prefix_index = 0;  // Within the family.
  };
  // Lines that are linked by a common body or a common prefix.
  struct Family {
    bool is_edge;
    std::size_t index;  // In its dictionary.
    std::vector<std::string> prefixes;
    std::vector<std::size_t> bodies;
  };

  std::string text;
  std::string file;
  bool has_transitions = false;
  int reach = 0;  // The farthest that any line looks.
  std::vector<Source> sources;
  std::vector<Body> bodies;
  std::vector<Line> lines;
  std::vector<Family> families;
};

}  // namespace sepset
