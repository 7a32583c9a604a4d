// The model file, as docs/graph-data.md lays it out.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sepset/graph/support/binary_file.hpp"
#include "sepset/graph/support/enum_names.hpp"
#include "sepset/models/general/graph_model.hpp"

namespace sepset {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GraphModel::Training, graphs, nodes, weights, l1, l2, objective)

namespace {

constexpr BinaryFormat model_format{"\x89SEPGRF\n", 1, "model of graphs",
                                    "`sepset train` makes one."};

nlohmann::json describe(const GraphModel& model) {
  nlohmann::json groups = nlohmann::json::array();
  for (const FactorGroup& group : model.weights.schema().groups) {
    groups.push_back({{"name", group.name},
                      {"kinds", group.kinds},
                      {"bias", group.has_bias},
                      {"tying", name_of(group.tying)},
                      {"forbidden", group.forbidden_entries}});
  }
  return {{"loss", name_of(model.loss)}, {"training", model.training}, {"groups", groups}};
}

// The tables are the kinds, the labels of each, and the features of each group.
GraphSchema schema_of(const nlohmann::json& groups, std::vector<BinaryReader::Table> tables,
                      GraphVocabulary& names) {
  auto next = tables.begin();
  const auto take_table = [&] {
    if (next == tables.end()) throw Error("it has too few tables.");
    auto& [text, starts] = *next++;
    return StringTable(std::move(text), std::move(starts));
  };
  GraphSchema schema;
  names.kinds = take_table();
  for (std::size_t kind = 0; kind < names.kinds.size(); ++kind)
    schema.add_kind(names.labels.emplace_back(take_table()).size());
  for (const nlohmann::json& item : groups) {
    FactorGroup& group = schema.groups.emplace_back();
    item.at("name").get_to(group.name);
    item.at("kinds").get_to(group.kinds);
    item.at("bias").get_to(group.has_bias);
    item.at("forbidden").get_to(group.forbidden_entries);
    group.tying = enum_named(item.at("tying").get<std::string>(), Tying::potts);
    group.num_features = names.features.emplace_back(take_table()).size();
  }
  return schema;
}

}  // namespace

void GraphModel::save(OutputFile& file) const {
  BinaryWriter out(file, model_format, 1);
  out.array(describe(*this).dump());
  out.number(1 + names.labels.size() + names.features.size());
  out.table(names.kinds);
  for (const StringTable& table : names.labels) out.table(table);
  for (const StringTable& table : names.features) out.table(table);
  out.array(weights.starts());
  out.array(weights.columns());
  out.array(weights.values());
  out.finish();
}

void GraphModel::save(const std::filesystem::path& path) const {
  OutputFile file(path);
  save(file);
}

GraphModel GraphModel::load(const std::filesystem::path& path) {
  BinaryReader in(path, model_format);
  const auto text = in.array<char>();
  std::vector<BinaryReader::Table> tables;
  for (std::uint64_t left = in.number(); left > 0; --left) {
    if (tables.emplace_back(in.table()).starts.empty()) throw in.error("the model is damaged.");
  }
  auto starts = in.array<std::uint32_t>();
  auto columns = in.array<std::uint16_t>();
  auto values = in.array<float>();
  in.finish();
  try {
    const nlohmann::json description = nlohmann::json::parse(text);
    GraphModel model;
    model.loss = enum_named(description.at("loss").get<std::string>(), GraphLoss::max_margin);
    model.training = description.at("training");
    GraphSchema schema = schema_of(description.at("groups"), std::move(tables), model.names);
    model.weights = {std::move(schema), std::move(starts), std::move(columns), std::move(values)};
    return model;
  } catch (const nlohmann::json::exception&) {
    throw in.error("the model is not valid: its description cannot be read.");
  } catch (const Error& error) {
    throw in.error(fmt::format("the model is not valid: {}", error.what()));
  }
}

bool GraphModel::is_saved_in(const std::filesystem::path& path) {
  return model_format.is_format_of(path);
}

}  // namespace sepset
