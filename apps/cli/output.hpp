#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace sepset::cli {

// Throws if writing `output` would destroy one of the inputs.
void protect_inputs(const std::string& output, std::initializer_list<std::string> inputs);

// To standard output; a failure to write is an error.
void print(std::string_view text);

}  // namespace sepset::cli
