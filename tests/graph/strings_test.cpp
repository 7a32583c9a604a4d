#include "sepset/graph/support/strings.hpp"

#include "support/catch.hpp"

namespace sepset::test {

TEST_CASE("Only spaces and tabs are blanks") {
  CHECK(trim(" \ta b\t ") == "a b");
  CHECK(trim(" \t").empty());
  Fields fields{"stale"};
  split_on_blanks(" a\t \tb\u00A0c d", fields);
  CHECK(fields == Fields{"a", "b\u00A0c", "d"});
  split_on_blanks("  ", fields);
  CHECK(fields.empty());
}

TEST_CASE("Splitting on a separator keeps empty fields") {
  Fields fields{"stale"};
  split_on('\t', "\ta b\t\t", fields);
  CHECK(fields == Fields{"", "a b", "", ""});
  split_on('\t', "", fields);
  CHECK(fields == Fields{""});
}

TEST_CASE("Lowering ASCII leaves all else alone") { CHECK(ascii_lower("@AZ[ É") == "@az[ É"); }

TEST_CASE("A number is the whole text, and finite") {
  CHECK(parse_real("-1.5e3") == -1500.0);
  CHECK(parse_real("+.5") == 0.5);
  CHECK(parse_integer("+12") == 12);
  CHECK(parse_integer("-9000000000") == -9'000'000'000);
  for (const char* text : {"", "+", "+-1", "abc", "1x", " 1", "1,5", "nan", "-inf", "1e999"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_real(text));
    CHECK_FALSE(parse_integer(text));
  }
  CHECK_FALSE(parse_integer("1.0"));
  CHECK_FALSE(parse_integer("99999999999999999999"));
}

TEST_CASE("Control characters are escaped, and long text is cut between characters") {
  CHECK(printable("a\tb\n\r\\\x1b\x7f地") == R"(a\tb\n\r\\\x1b\x7f地)");
  CHECK(in_quotes("a\n") == R"("a\n")");
  const std::string start(59, 'x');
  CHECK(in_quotes(start + "地名") == '"' + start + "...\"");
}

}  // namespace sepset::test
