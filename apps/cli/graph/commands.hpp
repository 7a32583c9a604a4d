#pragma once

#include <optional>
#include <string>

#include "output.hpp"
#include "sepset/graph/files/graph_file.hpp"

// Each command is a struct of its arguments and a function. options.cpp fills the structs.
namespace sepset::cli {

struct GraphCommon {
  GraphReadOptions read;  // Its `threads` serve the whole command.
  bool quiet = false;
  bool json = false;
};

struct Convert {
  std::string input;
  std::string output;
  std::optional<GraphFormat> output_format;
};

void run(const Convert& convert, const GraphCommon& common);

}  // namespace sepset::cli
