#include "graph/files/graph_files.hpp"
#include "sepset/graph/support/random.hpp"

using namespace sepset;
using namespace sepset::test;
using Names = std::vector<std::string>;

namespace {

const std::string two_nodes =
    "variable rain { type discrete [ 2 ] { yes, no }; }\n"
    "variable wet { type discrete [ 2 ] { yes, no }; }\n"
    "probability ( rain ) { table 0.25, 0.75; }\n";

std::string bif_root(const std::string& states, const std::string& row) {
  return "variable a { type discrete " + states + "; }\nprobability ( a ) { table " + row + "; }";
}

std::string json_pair(const std::string& factor) {
  return "{\"variables\": {\"a\": 2, \"b\": 3},\n\"factors\": [\n" + factor + "]}";
}

}  // namespace

TEST_CASE("UAI runs the last variable fastest, and libDAI the first", "[files]") {
  CHECK(has_weights(graph_from("g.uai", "MARKOV 2 2 2 1 2 0 1 4 1 2 3 4"), {1, 2, 3, 4}));
  CHECK(has_weights(graph_from("g.uai", "MARKOV 2 2 2 1 2 1 0 4 1 2 3 4"), {1, 3, 2, 4}));
  CHECK(has_weights(graph_from("g.fg", "1 2 0 1 2 2 4 0 1 1 2 2 3 3 4"), {1, 3, 2, 4}));
}

TEST_CASE("UAI takes constants, unused variables, comments and any layout", "[files]") {
  const auto text = "\xEF\xBB\xBF# by hand\r\nmarkov\t2 1 2# sizes\r\n1 0\r\n\r\n1\t+.5E1 # end";
  CHECK(has_weights(graph_from("g.UAI.GZ", gzip(text)), {5, 5}));
  CHECK(has_weights(graph_from("g.uai", "MARKOV 0 0"), {1}));
}

TEST_CASE("Numbers are read as strtod reads them", "[files]") {
  Random random(1);
  std::string text = "MARKOV 1 5000 1 1 0 5000";
  std::vector<double> expected(5000);
  for (double& log_weight : expected) {
    std::string number(1 + random.below(20), '0');
    for (char& digit : number) digit = static_cast<char>('0' + random.below(10));
    if (random.below(4) > 0) number.insert(random.below(number.size() + 1), 1, '.');
    (text += ' ') += number;
    log_weight = std::log(std::stod(number));
  }
  const NamedGraph named = graph_from("g.uai", text);
  CHECK(max_abs_difference(named.graph.factor(0).log_potentials, expected) == 0);
}

TEST_CASE("BAYES is directed only if it is a network, and is never rescaled", "[files]") {
  CHECK(graph_from("g.uai", "BAYES 1 2 1 1 0 2 0.5 0.5").directed);
  const NamedGraph folded = graph_from("g.uai", "BAYES 1 2 1 1 0 2 0.5 0.2");
  CHECK_FALSE(folded.directed);
  CHECK(has_weights(folded, {0.5, 0.2}));
}

TEST_CASE("Faults in UAI get their line and cause", "[files]") {
  const std::string head = "MARKOV\n2\n2 3\n2\n1 0\n2 0 1\n";
  check_errors(
      "g.uai",
      {{head + "2 1 nan\n6 1 1 1 1 1 1", "g.uai:7: expected a finite number, but found \"nan\""},
       {head + "2 1 1\n6 1 1 1\n1 1 1e999", "g.uai:9: expected a finite number"},
       {head + "2 1 1e-999", "beyond the range"},
       {head + "2 1 0,5", "Decimals take a point"},
       {head + "2 1 -2\n6 1 1 1 1 1 1", "g.uai:7: the weight -2 is negative"},
       {head + "2 1\n6 1 1 1 1 1 1", "g.uai:8: factor 1 declares 1 entries"},
       {head + "2 1 1\n4 1 1 1 1", "declares 4 entries, but its scope has 2 x 3 = 6"},
       {head + "2 1 1\n6 1 1 1 1 1", "g.uai:8: the file ends after 5 of the 6 entries"},
       {head + "2 1 1\n6 1 1 1 1 1 1\n\n1", "g.uai:10: expected the end of the file"},
       {"MARKOV\n2\n2 0", "g.uai:3: expected a domain size"},
       {"MARKOV\n2\n2 2\n1\n2 0 2", "g.uai:5: expected a variable, a whole number from 0 to 1"},
       {"MARKOV 2 2 2 1 2 1 1", "names variable 1 twice"},
       {"MARKOV\n2000000000\n2\n", "g.uai:3: expected a domain size"},
       {"MARKOV 3 1000000 1000000 1000000 1 3 0 1 2", "of memory"},
       {"MARKOV 1\u00A02", "no-break space"},
       {"network x {}", "use --format bif"},
       {" \n# nothing\n", "holds no graph"}});
}

TEST_CASE("libDAI's tables are sparse and its labels may have gaps", "[files]") {
  const NamedGraph named = graph_from("g.fg", "# c\n1\n\n2\n7 4\n2 3\n2\n5 1.5\n1 0.5\n");
  CHECK(named.variable_names == Names{"4", "7"});
  CHECK(has_weights(named, {0, 0.5, 0, 0, 0, 1.5}));
  check_errors("g.fg", {{"2\n1 0 2 0\n1 0 3 0", "g.fg:3: variable 0 has 3 states here, but 2"},
                        {"1 1 0 2 2 0 1 0 1", "entry 0 is listed twice"},
                        {"1 1 0 2 1 2 1", "the index of an entry"},
                        {"1 2 5 5 2 2 0", "names variable 5 twice"},
                        {"1 1 0 2 1 0 1 1 1", "expected the end of the file"},
                        {"1 3 0 1 2 1000000 1000000 1000000 0", "of memory"}});
}

TEST_CASE("Every way to write a BIF table gives the same network", "[files]") {
  const std::string block = GENERATE(
      "probability ( wet | rain ) { (no) 0.2, 0.8; (yes) 9e-1, 0.1; }",
      R"(probability ( "wet" "rain" ) { table 0.9 0.2 0.1 0.8 ; })",
      "PROBABILITY(wet|rain){// c\n(yes)0.9,0.1/* c\n*/;default 0.2 0.8;}",
      R"(probability (wet | rain) { property x = "a;}" (1, 2) http://x ; table .9,.2,.1,.8; })");
  CAPTURE(block);
  const NamedGraph named =
      graph_from("g.bif", "network \"a b\" { property p; }" + two_nodes + block);
  CHECK(named.directed);
  CHECK(has_weights(named, {0.225, 0.025, 0.15, 0.6}));
}

TEST_CASE("A BIF state is everything up to a delimiter", "[files]") {
  const auto text = bif_root(R"([5] {<5, >=7.5, Asy/Patch, very high, "a, b"})", "1 0 0 0 0");
  CHECK(graph_from("g.bif", text).state_names[0] ==
        Names{"<5", ">=7.5", "Asy/Patch", "very high", "a, b"});
  CHECK(graph_from("g.bif", bif_root("[2] {table [0-5]}", "1 0")).state_names[0] ==
        Names{"table", "[0-5]"});
}

TEST_CASE("BIF rescales rows that were rounded, and refuses others", "[files]") {
  const auto read = [](const char* row) {
    return graph_from("g.bif", bif_root("[3] {a b c}", row));
  };
  CHECK(has_weights(read("0.1667, 0.1667, 0.6667"), {1667. / 10001, 1667. / 10001, 6667. / 10001}));
  CHECK(has_weights(read("0.33, 0.33, 0.33"), {1. / 3, 1. / 3, 1. / 3}));
  for (const char* row :
       {"0.5, 0.2, 0", "0.3 0.3 0.3", "0.33 0.33 0.32", "0.5 0.4 0.095", "0 0 0"}) {
    CHECK_THROWS_WITH(read(row), Says("g.bif:2: a row of probabilities of \"a\" adds up to"));
  }
}

TEST_CASE("Faults in BIF get their line and cause", "[files]") {
  const std::string head = two_nodes + "probability ( wet | rain ) {\n";
  check_errors(
      "g.bif",
      {{head + "(yes) 1, 0;\n}", "g.bif:6: the probabilities of \"wet\" given (no) are missing"},
       {head + "(yes) 1, 0;\n(yes) 1, 0; }",
        "g.bif:6: the probabilities of \"wet\" given (yes) are listed twice"},
       {head + "(true) 1, 0; }", R"(g.bif:5: "true" is not among the states of variable "rain")"},
       {head + "(yes, no) 1, 0; }", "names 2 states"},
       {head + "(yes) 1; }", "needs 2 probabilities here, but has 1"},
       {head + "(yes) 1, 0\n(no) 1, 0; }", "expected ; after 2 probabilities"},
       {head + "(yes) 1.5, -0.5; }", "negative"},
       {head + "/* \n\n", "g.bif:5: this comment never ends"},
       {head + "property \"x; }", "g.bif:5: this property never ends"},
       {two_nodes, "variable \"wet\" has no probability table"},
       {two_nodes + "probability ( rain ) { table 1, 0; }",
        "g.bif:4: variable \"rain\" has a second"},
       {two_nodes + "probability ( wet | hose ) {}", "\"hose\" is not declared"},
       {two_nodes + "probability ( wet | wet ) {}", "twice"},
       {two_nodes + two_nodes, "g.bif:4: variable \"rain\" is declared twice"},
       {bif_root("[3] {x, y}", "1 0"), "declares 3 states, but lists 2"},
       {bif_root("[2] {x, x}", "1 0"), "two states named \"x\""},
       {"variable a { type discrete [1] {x}; } variable b { type discrete [1] {x}; }"
        "probability (a | b) { table 1; } probability (b | a) { table 1; }",
        R"(the arcs "a" -> "b" -> "a" form a cycle)"}});
}

TEST_CASE("Every way to write a JSON table gives the same graph", "[files]") {
  const std::string text = GENERATE(
      json_pair(R"({"scope": ["a", "b"], "weights": [1, 0, 1, 1, 1, 0]})"),
      json_pair(R"({"weights": [[1, 1], [0, 1], [1, 0],], "scope": ["b", "\u0061"]}, // c)"
                "\n"),
      json_pair(R"({"scope": ["a", "b"], "log_weights": [0, "-inf", 0, 0, 0, -Infinity]})"),
      std::string(R"({"factors": [{"scope": [0, 1], "table": "t", "comment": "c"}],
          "tables": {"t": {"weights": [[1, 0, 1], [1, 1, 0]]}}, "variables": [2, [1, 2, true]]})"));
  CAPTURE(text);
  CHECK(has_weights(graph_from("g.json", text), {1, 0, 1, 1, 1, 0}));
}

TEST_CASE("JSON strings are unescaped", "[files]") {
  const auto text = R"({"variables": {"\ud83d\ude00\u00e9\n\"\\": 1}})";
  CHECK(graph_from("g.json", text).variable_names == Names{"😀é\n\"\\"});
}

TEST_CASE("Faults in JSON get their line and cause", "[files]") {
  const auto on_ab = [](const std::string& rest) {
    return json_pair(R"({"scope": ["a", "b"], )" + rest + "}");
  };
  check_errors(
      "g.json",
      {{on_ab(R"("weight": [1])"), R"(g.json:3: unknown key "weight". The keys here are "scope")"},
       {on_ab(R"("weights": [1, 2])"), "g.json:3: the table has 2 entries"},
       {on_ab(R"("weights": [[1, 2], [3, 4], [5, 6]])"), "3 x 2 entries, but its scope has 2 x 3"},
       {on_ab(R"("weights": [[1, 2], [3, 4, 5, 6]])"), "has 4 items, but the one before it has 2"},
       {on_ab(R"("weights": [[1, 2, 3], 4, 5, 6])"), "expected a list of numbers"},
       {on_ab(R"("weights": [1 2])"), "expected a comma or ]"},
       {on_ab(R"("log_weights": [NaN])"), "a log-weight is a finite number"},
       {on_ab(R"("weights": [1], "table": "t")"), "one of \"weights\""},
       {on_ab(R"("scope": [])"), "is repeated"},
       {on_ab(R"("table": "t")"), R"("t" is not among the "tables")"},
       {on_ab("\"weights\": " + std::string(100'000, '[')), "nested too deeply"},
       {json_pair(R"({"scope": ["A"], "weights": [1, 1]})"), "Did you mean \"a\"?"},
       {json_pair(R"({"scope": ['a']})"), "double quotes"},
       {R"({"variables": {"a": 2, "a": 2}})", "declared twice"},
       {R"({"variables": {"\ud83d": 2}})", "bad escape"},
       {R"({"variables": {"a)", "never closed"},
       {R"({"factors": []})", "\"variables\" is missing"},
       {R"({"directed": true, "variables": [2], "factors": [{"scope": [0], "weights": [1, 3]}]})",
        "add up to 4, not 1"}});
}

TEST_CASE("Without a known extension the first word gives the format", "[files]") {
  const std::string text =
      GENERATE(std::string("# c\nBAYES 1 2 1 1 0 2 1 0"), "# c\n1 1 0 2 1 0 1",
               "// c\n" + bif_root("[2] {x y}", "1 0"),
               R"({"variables":[2],"factors":[{"scope":[0],"weights":[1,0]}]})");
  CHECK(has_weights(graph_from("g.txt", text), {1, 0}));
  check_errors("g", {{"<?xml version", "expected a graph in UAI, BIF"}});
}
