#include <numbers>

#include "graph/files/graph_files.hpp"
#include "sepset/graph/files/evidence_file.hpp"
#include "sepset/graph/files/uai_result.hpp"

using namespace sepset;
using namespace sepset::test;

namespace {

const NamedGraph& weather() {
  static const NamedGraph named = graph_from(
      "g.json", R"({"variables": {"rain": ["yes", "no"], "a=b": ["<5", ">=7.5", "1,2"], "n": 2}})");
  return named;
}

// "variable:state" for each observation, and a bar after each sample.
std::string summary(const std::vector<Evidence>& samples) {
  std::string text;
  for (const Evidence& sample : samples) {
    for (const auto& [variable, state] : sample.observations) {
      text += std::to_string(variable) + ":" + std::to_string(state) + " ";
    }
    text += '|';
  }
  return text;
}

std::string evidence_from(std::string_view text, std::optional<EvidenceFormat> format = {}) {
  TemporaryFolder folder;
  return summary(read_evidence(folder.write("e", text), weather(), {.format = format}));
}

Evidence given(const std::vector<std::string>& statements) {
  return parse_evidence(statements, weather());
}

std::vector<Variable> query_from(std::string_view text) {
  TemporaryFolder folder;
  return read_query(folder.write("q", text), weather());
}

UaiResult result_from(std::string_view text) {
  TemporaryFolder folder;
  return read_uai_result(folder.write("r", text));
}

}  // namespace

TEST_CASE("An unknown name gets a list of the valid ones", "[files]") {
  CHECK_THROWS_WITH(given({"rain=true"}), Says(R"(They are "yes", "no".)"));
  CHECK_THROWS_WITH(given({"Rain=yes"}), Says(R"("rain", "a=b", "n". Did you mean "rain"?)"));
  CHECK_THROWS_WITH(given({"n=2"}), Says("numbered from 0 to 1"));
  NamedGraph many;
  for (int k = 0; k < 1000; ++k) {
    many.variable_names.push_back(std::to_string(many.graph.add_variable(2)) + "v");
  }
  CHECK(many.variables(std::vector<std::string>{"999v", "3v"}) == std::vector<Variable>{999, 3});
  CHECK_THROWS_WITH(many.variable("w"), Says("\"19v\" and 980 more."));
}

TEST_CASE("Statements give hard and soft evidence", "[files]") {
  CHECK(summary({given({"a=b=>=7.5", " rain = no", "n=0", "n=0"})}) == "1:1 0:1 2:0 |");
  CHECK(summary({given({"a=b=1,2"})}) == "1:2 |");
  CHECK(given({"rain=0, 1"}).likelihoods.at(0).log_likelihoods == std::vector{forbidden, 0.0});
  CHECK_THROWS_WITH(given({"rain"}), Says("NAME=STATE"));
  CHECK_THROWS_WITH(given({"rain=1,2,3"}), Says("3 likelihoods, but has 2 states"));
  CHECK_THROWS_WITH(given({"rain=1,-2"}), Says("0 or more"));
  CHECK_THROWS_WITH(given({"rain=yes", "rain=no"}), Says("impossible evidence"));
}

TEST_CASE("The content gives the form of an evidence file", "[files]") {
  for (const char* text : {"2 1 2\n0 1", "1\n2 1 2 0 1 # n=1\n", "# c\r\na=b=1,2\r\n\r\nrain=no",
                           R"({"a=b": "1,2", "rain": "no"})"}) {
    CHECK(evidence_from(text) == "1:2 0:1 |");
  }
  for (const char* text : {"# n=1", "0", "1 0", "{}"}) CHECK(evidence_from(text) == "|");
  CHECK(evidence_from(R"([{"n": 1}, {}])") == "2:1 ||");
  CHECK(evidence_from("2 1 0 1 0") == "1:0 |");
  CHECK(evidence_from("2 1 0 1 0", EvidenceFormat::uai_samples) == "0:1 ||");
  CHECK_THROWS_WITH(evidence_from(" \n"), Says("the file is empty"));
  CHECK_THROWS_WITH(evidence_from("0 2 0"), Says("e:1: expected the end of the file"));
  CHECK_THROWS_WITH(evidence_from("1\n3 0"), Says("e:2: expected a variable"));
  CHECK_THROWS_WITH(evidence_from("1 0 2"), Says("a state of variable 0"));
  CHECK_THROWS_WITH(evidence_from("2\n0 1\n2"), Says("2 observations would need 4"));
  CHECK_THROWS_WITH(evidence_from("n=1\nrain=true"), Says("e:2: \"true\" is not among"));
  CHECK_THROWS_WITH(evidence_from("{\n\"rain\": true}"), Says("e:2: \"true\" is not among"));
}

TEST_CASE("Evidence is read back as it was written", "[files]") {
  const TemporaryFolder folder;
  const auto copy = [&](const std::vector<Evidence>& samples, EvidenceFormat format) {
    write_evidence(samples, weather(), folder / "e", format);
    return read_evidence(folder / "e", weather(), {.format = format});
  };
  Evidence evidence = given({"rain=no", "n=0"});
  for (const auto format : {EvidenceFormat::uai, EvidenceFormat::lines}) {
    CHECK(summary(copy({evidence}, format)) == "0:1 2:0 |");
    CHECK_THROWS_WITH(copy({evidence, {}}, format), Says("holds one sample"));
  }
  for (const auto format : {EvidenceFormat::uai_samples, EvidenceFormat::json}) {
    CHECK(summary(copy({evidence, {}}, format)) == "0:1 2:0 ||");
  }
  const std::vector logs = {-1e4, forbidden, 0.1};
  evidence.likelihoods.push_back({1, logs});
  CHECK(copy({evidence}, EvidenceFormat::json).at(0).likelihoods.at(0).log_likelihoods == logs);
  CHECK_THROWS_WITH(copy({evidence}, EvidenceFormat::uai), Says("soft evidence"));
}

TEST_CASE("A query lists indices or names", "[files]") {
  const std::vector<Variable> query = {2, 0};
  CHECK(query_from("2 2 0") == query);
  CHECK(query_from("n\n\nrain \n") == query);
  CHECK(query_from("0").empty());
  CHECK_THROWS_WITH(query_from("2 1 1"), Says("listed twice"));
  CHECK_THROWS_WITH(query_from("1 1 0"), Says("Correct the count"));
  const TemporaryFolder folder;
  write_query(query, folder / "q");
  CHECK(read_file(folder / "q") == "2 2 0\n");
}

TEST_CASE("UAI results are read and written", "[files]") {
  for (const char* text : {"PR\n-2\n", "PR\n-inf\n", "MAR\n2 1 1 2 0.25 0.75\n", "MAP\n3 0 2 1\n",
                           "MMAP\n2 7 1 3 0\n", "MMAP\n2 1 0\n"}) {
    CHECK(uai_result_text(result_from(text)) == text);
  }
  CHECK(result_from("PR 1").log_partition == std::numbers::ln10);
  CHECK(result_from("MPE\n2 0 0\n-BEGIN-\n2 1 0\n").assignment == Assignment{1, 0});
  CHECK(result_from("MMAP 2 7 1 3 0").query == std::vector<Variable>{7, 3});
  CHECK_THROWS_WITH(result_from("MAP 3 0 1"), Says("for 3 variables, but lists 2"));
  CHECK_THROWS_WITH(result_from("PR 1 2"), Says("-BEGIN-"));
  CHECK_THROWS_WITH(result_from("BEL 1"), Says("r:1: \"BEL\" is not one of PR, MAR"));
}
