#include "sepset/graph/support/memory.hpp"

#include <cstdint>

#include "support/catch.hpp"

namespace sepset::test {

TEST_CASE("Buffers of a kilobyte or more are aligned, and keep their contents as they grow") {
  const auto size = GENERATE(1024U, 5000U, (1U << 20) - 1, 1U << 20, 2U << 20, (3U << 20) + 1);
  CAPTURE(size);
  Buffer<char> buffer(size, 'x');
  CHECK(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64 == 0);
  buffer.push_back('y');
  CHECK(std::string_view(buffer.data(), buffer.size()).find_first_not_of('x') == size);
}

TEST_CASE("A need for more memory than there is states the size") {
  CHECK_NOTHROW(require_memory(1e7, "the table"));
  CHECK_THROWS_WITH(require_memory(2.5e15, "the table"), Says("the table would need 2.5 PB"));
  CHECK(format_bytes(999) == "999 bytes");
  CHECK(format_bytes(999'999) == "1 MB");
}

TEST_CASE("Sizes are read in powers of 1024") {
  CHECK(parse_bytes("4096") == 4096U);
  CHECK(parse_bytes("16M") == 16U << 20);
  CHECK(parse_bytes("1.5GB") == 3U << 29);
  CHECK(parse_bytes("512 mib") == 512U << 20);
  for (const char* text : {"", "G", "0", "-1K", "1X", "1iB", "1KMB", "1,5G", "1e30T"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_bytes(text));
  }
}

}  // namespace sepset::test
