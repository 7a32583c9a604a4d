#include "graph/files/graph_files.hpp"
#include "sepset/graph/files/evidence_file.hpp"
#include "sepset/graph/files/uai_result.hpp"
#include "support/random_graphs.hpp"

using namespace sepset;
using namespace sepset::test;

namespace {

NamedGraph copy_through(const std::filesystem::path& path, const NamedGraph& named) {
  write_graph(named, path);
  return read_graph(path);
}

NamedGraph one_factor(const std::vector<double>& log_potentials) {
  NamedGraph named;
  named.graph.add_factor({named.graph.add_variable(log_potentials.size())}, log_potentials);
  return named;
}

std::vector<std::filesystem::path> samples() {
  std::vector<std::filesystem::path> paths;
  if (const auto folder = data_path("graphs")) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(*folder)) {
      if (graph_format_of(entry.path())) paths.push_back(entry.path());
    }
    CHECK(paths.size() > 50);
  }
  return paths;
}

}  // namespace

TEST_CASE("Random graphs keep their weights in every format", "[files]") {
  const auto seed = GENERATE(range(0U, 20U));
  CAPTURE(seed);
  const TemporaryFolder folder;
  const NamedGraph named{random_tangle(seed, {.variables = 6, .factors = 5}).graph};
  CHECK(extends(copy_through(folder / "g.json", named).graph, named.graph));
  for (const char* name : {"g.uai", "g.fg.gz"}) {
    const NamedGraph copy = copy_through(folder / name, named);
    CHECK(has_weights(copy, joint_weights(named.graph)));
    CHECK(extends(copy_through(folder / name, copy).graph, copy.graph));
  }
}

TEST_CASE("Weights are written as they were typed", "[files]") {
  const TemporaryFolder folder;
  const std::string text =
      "MARKOV\n1\n7\n1\n1 0\n\n7\n 0.1 3 0 0.999999 1e-100 1.23456e+101 5e-324\n";
  write_graph(graph_from("g.uai", text), folder / "g.uai");
  CHECK(read_file(folder / "g.uai") == text);
}

TEST_CASE("Large files are the same on any number of threads", "[files]") {
  TemporaryFolder folder;
  NamedGraph named = one_factor(std::vector(100'000, std::log(0.25)));
  for (std::size_t k = 1; k <= 20'000; ++k) {
    named.graph.add_factor({named.graph.add_variable(2)}, {std::log(k), forbidden});
  }
  for (const std::size_t threads : {1, 3}) {
    write_graph(named, folder / "g.uai.gz", {.threads = threads});
    CHECK(extends(read_graph(folder / "g.uai.gz", {.threads = threads}).graph, named.graph));
  }
  write_graph(named, folder / "g.uai");
  std::string text = read_file(folder / "g.uai");
  const auto line = std::to_string(std::ranges::count(text, '\n'));
  text[text.size() - 2] = 'x';
  CHECK_THROWS_WITH(read_graph(folder.write("g.uai", text), {.threads = 3}),
                    Says(":" + line + ": expected a finite number"));
}

TEST_CASE("JSON keeps shared tables shared", "[files]") {
  const TemporaryFolder folder;
  NamedGraph named = one_factor({-1e6, 1e6});
  const auto table = named.graph.add_table(std::vector{0.5, forbidden});
  named.graph.add_factor({0}, table);
  named.graph.add_factor({0}, table);
  const FactorGraph copy = copy_through(folder / "g.json", named).graph;
  CHECK(extends(copy, named.graph));
  CHECK(copy.factor(1).log_potentials.data() == copy.factor(2).log_potentials.data());
}

TEST_CASE("Awkward names stay names", "[files]") {
  const TemporaryFolder folder;
  NamedGraph named = one_factor({0, forbidden, forbidden, forbidden, forbidden});
  named.graph.add_factor({0, named.graph.add_variable(1)}, {0, 0, 0, 0, 0});
  named.variable_names = {"a | b", "table"};
  named.state_names = {{"x, y", "/*", "", " é\\", "}; //"}, {"#"}};
  for (const char* name : {"g.bif", "g.json"}) {
    const NamedGraph copy = copy_through(folder / name, named);
    CHECK(copy.variable_names == named.variable_names);
    CHECK(copy.state_names == named.state_names);
  }
  named.variable_names[0] = "say \"x\"\n";
  CHECK(copy_through(folder / "g.json", named).variable_names == named.variable_names);
  CHECK_THROWS_WITH(write_graph(named, folder / "g.bif"), Says("BIF cannot hold the name"));
}

TEST_CASE("What a format cannot hold is refused, and nothing is written", "[files]") {
  const TemporaryFolder folder;
  for (const double log_weight : {710.0, -720.0, -800.0}) {
    for (const char* name : {"g.uai", "g.fg"}) {
      CHECK_THROWS_WITH(write_graph(one_factor({0, log_weight}), folder / name),
                        Says("Write JSON"));
    }
  }
  NamedGraph named = one_factor({0, 0});
  CHECK_THROWS_WITH(write_graph(named, folder / "g.bif"), Says("only Bayesian networks"));
  CHECK_THROWS_WITH(write_graph(named, folder / "g.txt"), Says("end the name in .uai"));
  named.state_names = {{"x"}};
  CHECK_THROWS_WITH(write_graph(named, folder / "g.json"), Says("2 states, but names for 1"));
  CHECK(folder.names().empty());
}

TEST_CASE("Lesser changes are reported", "[files]") {
  const TemporaryFolder folder;
  NamedGraph named = one_factor({std::log(0.5), std::log(0.5001)});
  CHECK(write_graph(named, folder / "g.uai").empty());
  named.variable_names = {"a"};
  CHECK_THAT(write_graph(named, folder / "g.uai").at(0), Says("no names"));
  CHECK_THAT(write_graph(named, folder / "g.bif").at(0), Says("makes Z exactly 1"));
  named.graph.add_variable(3);
  named.variable_names = {"4", "7"};
  CHECK_THAT(write_graph(named, folder / "g.fg").at(0), Says("table of ones"));
  CHECK(read_graph(folder / "g.fg").variable_names == named.variable_names);
}

TEST_CASE("Every sample survives every format bit for bit", "[files][data]") {
  const TemporaryFolder folder;
  for (const auto& path : samples()) {
    CAPTURE(path);
    const NamedGraph named = read_graph(path);
    for (const std::string name : {"g.uai", "g.fg", "g.json", "g.bif"}) {
      if (name == "g.bif" && graph_format_of(path) != GraphFormat::bif) continue;
      CAPTURE(name);
      const NamedGraph copy = copy_through(folder / name, named);
      CHECK(extends(copy.graph, named.graph));
      if (name != "g.fg") CHECK(copy.directed == named.directed);
      if (name == "g.json" || name == "g.bif") CHECK(copy.state_names == named.state_names);
    }
  }
}

TEST_CASE("The published answers fit their models and evidence", "[files][data]") {
  for (const auto& path : samples()) {
    if (graph_format_of(path) != GraphFormat::uai) continue;
    CAPTURE(path);
    const std::string base =
        (path.parent_path() / path.stem()).string() + (path.extension() == ".gz" ? "" : ".uai");
    const NamedGraph named = read_graph(path);
    const std::vector<Evidence> evidence = read_evidence(base + ".evid", named);
    REQUIRE(evidence.size() == 1);
    const double best = with_evidence(named.graph, evidence[0])
                            .log_score(read_uai_result(base + ".MAP").assignment);
    CHECK(best > forbidden);
    if (std::filesystem::exists(base + ".PR")) {
      CHECK(best < read_uai_result(base + ".PR").log_partition + 0.01);
    }
    if (!std::filesystem::exists(base + ".MAR")) continue;
    const Ragged<double> marginals = read_uai_result(base + ".MAR").marginals;
    REQUIRE(marginals.size() == named.graph.num_variables());
    for (const auto& [variable, state] : evidence[0].observations) {
      CHECK(marginals[variable][state] == 1);
    }
  }
}
