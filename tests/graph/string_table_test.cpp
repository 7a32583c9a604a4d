#include "sepset/graph/support/string_table.hpp"

#include <map>

#include "sepset/graph/support/random.hpp"
#include "support/catch.hpp"

namespace sepset::test {

TEST_CASE("Strings are numbered in order of first appearance, also after a copy of the arrays") {
  const auto draws = GENERATE(0U, 1U, 8U, 9U, 17U, 50'000U);
  CAPTURE(draws);
  Random random(draws);
  StringTable table;
  std::map<std::string, std::size_t> expected;
  std::size_t wrong = 0;
  for (unsigned i = 0; i < draws; ++i) {
    const std::string string = std::to_string(random.below(40'000));
    wrong += table.intern(string) != expected.try_emplace(string, expected.size()).first->second;
  }
  for (StringTable copy : {table, StringTable(table.text(), table.starts())}) {
    REQUIRE(copy.size() == expected.size());
    for (const auto& [string, id] : expected) {
      wrong += copy.find(string) != id || copy[id] != string;
      wrong += copy.find(string + "x") != StringTable::missing;
    }
    CHECK(copy.find("new") == StringTable::missing);
    CHECK(copy.intern("new") == expected.size());
  }
  CHECK(wrong == 0);
}

TEST_CASE("The empty string and any bytes are ordinary strings") {
  StringTable table;
  const std::string_view odd("a\0\n\xFF", 4);
  CHECK(table.intern("") == 0);
  CHECK(table.intern(odd) == 1);
  CHECK(table.intern("a") == 2);
  CHECK(table.find("") == 0);
  CHECK(table[1] == odd);
}

TEST_CASE("A part of a string of the table can be added to it") {
  StringTable table;
  const std::string word = "a string that is long enough to outgrow the table several times";
  table.intern(word);
  for (std::size_t cut = 1; cut < word.size(); ++cut) {
    CHECK(table[table.intern(table[0].substr(cut))] == word.substr(cut));
  }
}

TEST_CASE("Offsets that do not fit the text are refused") {
  const Buffer<char> text{'a', 'b', 'c'};
  CHECK_THROWS_WITH(StringTable(text, {}), Says("do not fit"));
  CHECK_THROWS_WITH(StringTable(text, {0, 4}), Says("do not fit"));
  CHECK_THROWS_WITH(StringTable(text, {0, 9, 3}), Says("do not fit"));
}

}  // namespace sepset::test
