#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sepset/graph/files/scanner.hpp"

// The words of BIF.
namespace sepset::bif {

inline constexpr Syntax syntax{.delimiters = Delimiters(",;(){}\"|[]"), .slash_comments = true};

// A row that misses 1 by more than this is rescaled. Less is the arithmetic's own rounding.
inline constexpr double row_tolerance = 1e-12;

// In any letter case.
[[nodiscard]] bool accept_keyword(Scanner& scanner, std::string_view keyword);

// Quoted or not.
std::string_view read_name(Scanner& scanner, std::string_view what);

// The names of states up to `close`. Commas separate them if there are any, or if one name is
// wanted, and a name may then hold blanks.
void read_states(Scanner& scanner, char close, std::size_t wanted, std::vector<std::string>& names);

// Skips a property, if one comes next: free text up to a semicolon outside quotes.
[[nodiscard]] bool skip_property(Scanner& scanner);

}  // namespace sepset::bif
