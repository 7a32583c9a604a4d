#define CATCH_CONFIG_RUNNER
#include <cstdlib>
#include <iostream>

#include "sepset/graph/support/simd.hpp"
#include "sepset/graph/support/strings.hpp"
#include "support/catch.hpp"

int main(int argc, char** argv) try {
  // The library falls back to another instruction set, which must not count as a pass for this one.
  const char* const wanted = std::getenv("SEPSET_SIMD");
  if (wanted != nullptr && sepset::ascii_lower(wanted) != name_of(sepset::simd_target())) {
    std::cout << "Skipped: this processor or build does not run " << wanted << ".\n";
    return SEPSET_SKIPPED;
  }
  // Catch 2 returns the number of failures, which could be mistaken for a skip.
  return Catch::Session().run(argc, argv) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
