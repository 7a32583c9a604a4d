#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/commands.hpp"
#include "sepset/graph/structure/generators.hpp"
#include "sepset/graph/structure/markov_properties.hpp"

namespace sepset::cli {

enum class Listing { cliques, all_cliques, components, colours, order, junction_tree };
[[nodiscard]] std::string_view name_of(Listing listing);

enum class Picture { graph, moral, triangulation, factor_graph, junction_tree };
[[nodiscard]] std::string_view name_of(Picture picture);

// Each item is a name, or several with commas between.
using NameList = std::vector<std::string>;

// `sepset graph`. At most one action is set; with none it reports.
struct Structure {
  std::string graph;
  std::string output = "-";
  std::uint64_t seed = 0;
  double seconds = unlimited;

  std::optional<Listing> list;
  std::optional<Picture> draw;
  NameList blanket;

  NameList separate;
  NameList from;
  NameList given;
  bool moral = false;

  bool markov = false;
  std::string against;
  std::vector<std::pair<std::string, std::string>> edges;
  double tolerance = MarkovOptions().tolerance;

  std::optional<Shape> generate;
  std::string size = "10";
  std::optional<std::size_t> degree;
  std::optional<double> probability;
  PotentialOptions potentials;
  std::optional<GraphFormat> output_format;
};

void run(const Structure& structure, const GraphCommon& common);

}  // namespace sepset::cli
