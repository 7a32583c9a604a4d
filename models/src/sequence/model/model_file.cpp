// The model file, as docs/formats.md lays it out.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sepset/graph/support/binary_file.hpp"
#include "sepset/graph/support/enum_names.hpp"
#include "sepset/learning/graph/training.hpp"
#include "sepset/models/sequence/model.hpp"

namespace sepset {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrainingRecord, sequences, tokens, weights, l1, l2, objective)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabelCounts, smoothing, all, first)

namespace {

constexpr BinaryFormat model_format{"\x89SEPSET\n", 1, "model", "`sepset train` makes one."};

// A topology is a square of 0s and 1s, a string for each row. The boundary is its last label.
std::vector<std::string> rows_of(const AllowedTransitions& allowed, std::size_t labels) {
  const auto label = [&](std::size_t k) {
    return k == labels ? AllowedTransitions::boundary : static_cast<Label>(k);
  };
  std::vector<std::string> rows(labels + 1, std::string(labels + 1, '0'));
  for (std::size_t i = 0; i <= labels; ++i) {
    for (std::size_t j = 0; j <= labels; ++j) {
      if (std::min(i, j) < labels && allowed.allows(label(i), label(j))) rows[i][j] = '1';
    }
  }
  return rows;
}

AllowedTransitions topology_of(const std::vector<std::string>& rows, std::size_t labels) {
  const auto is_short = [&](const std::string& row) { return row.size() != labels + 1; };
  if (rows.size() != labels + 1 || std::ranges::any_of(rows, is_short))
    throw Error("its topology does not fit its labels.");
  return {labels, [&](std::size_t from, std::size_t to) {
            return rows[std::min(from, labels)][std::min(to, labels)] == '1';
          }};
}

nlohmann::json describe(const StructureOptions& structure) {
  return {{"name", name_of(structure.kind)},
          {"document_length", structure.document_length},
          {"max_links", structure.max_links},
          {"max_segment", structure.max_segment},
          {"loss", name_of(structure.loss)}};
}

template <class Enum>
Enum enum_at(const nlohmann::json& object, const char* key, Enum last) {
  return enum_named(object.at(key).get<std::string>(), last);
}

StructureOptions structure_of(const nlohmann::json& description) {
  return {enum_at(description, "name", Structure::semi_markov), description.at("document_length"),
          description.at("max_links"), description.at("max_segment"),
          enum_at(description, "loss", GraphLoss::max_margin)};
}

nlohmann::json describe(const SequenceModel& model) {
  nlohmann::json description = {{"model", name_of(model.kind())},
                                {"scheme", name_of(model.scheme())},
                                {"format", name_of(model.layout().format)},
                                {"columns", model.layout().num_columns},
                                {"label_column", model.layout().label_column},
                                {"spaces_in_cells", model.layout().spaces_in_cells},
                                {"training", model.training()}};
  description["structure"] = describe(model.structure());
  for (const WeightGroup& group : model.groups()) {
    description["groups"].push_back({{"name", group.name},
                                     {"own_attributes", group.attributes.has_value()},
                                     {"edge_attributes", group.weights.num_edge_attributes}});
  }
  if (const auto column = model.layout().second_label_column)
    description["second_label"] = {{"column", *column}, {"scheme", name_of(model.second_scheme())}};
  if (!model.allowed().allows_all())
    description["topology"] = rows_of(model.allowed(), model.labels().size());
  if (is_generative(model.kind())) description["label_counts"] = model.label_counts();
  if (const VectorFeatures& vectors = model.featurizer().vectors; vectors.table)
    description["vectors"] = {{"window", vectors.window}, {"scale", vectors.scale}};
  return description;
}

// The tables of strings of a model's parts, in the order of the file.
auto tables_of(auto& parts) {
  std::vector tables = {&parts.labels};
  for (auto* dictionary : {&parts.featurizer.states, &parts.featurizer.edges}) {
    for (auto& family : dictionary->families) tables.push_back(&family.bodies);
  }
  if (parts.layout.second_label_column) tables.push_back(&parts.second_labels);
  for (auto& group : parts.groups) {
    tables.push_back(&group.labels);
    if (group.attributes) tables.push_back(&*group.attributes);
  }
  return tables;
}

// A file as it was read, with nothing interpreted yet.
struct Contents {
  Buffer<char> description;
  Buffer<char> template_text;
  std::vector<BinaryReader::Table> tables;
  std::vector<ChainWeights> weights;  // The chain's, then each group's.
  Buffer<std::int8_t> components;     // Of word vectors, whose words are the last table.
};

Contents read_contents(BinaryReader& in) {
  Contents contents;
  contents.description = in.array<char>();
  contents.template_text = in.array<char>();
  for (std::uint64_t left = in.number(); left > 0; --left) {
    if (contents.tables.emplace_back(in.table()).starts.empty())
      throw in.error("the model is damaged.");
  }
  for (std::uint64_t left = in.number(); left > 0; --left) {
    ChainWeights& weights = contents.weights.emplace_back();
    weights.starts = in.array<std::uint32_t>();
    weights.labels = in.array<std::uint16_t>();
    weights.values = in.array<float>();
    if (weights.starts.empty()) throw in.error("the model is damaged.");
  }
  contents.components = in.array<std::int8_t>();
  in.finish();
  return contents;
}

// All but the tables and weights, and what depends on them.
SequenceModel::Parts described_parts(const nlohmann::json& description, const Buffer<char>& rules) {
  SequenceModel::Parts parts{.featurizer = Featurizer()};
  parts.featurizer =
      Featurizer(FeatureTemplate(Text{{rules.begin(), rules.end()}, "the model's template"}));
  parts.kind = enum_at(description, "model", ModelKind::naive_bayes);
  parts.scheme = enum_at(description, "scheme", SpanScheme::bmes);
  parts.layout = {enum_at(description, "format", CorpusFormat::crfsuite), description.at("columns"),
                  description.at("label_column"), description.at("spaces_in_cells")};
  parts.training = description.at("training");
  parts.structure = structure_of(description.at("structure"));
  if (is_generative(parts.kind)) parts.label_counts = description.at("label_counts");
  if (const auto second = description.find("second_label"); second != description.end()) {
    parts.layout.second_label_column = second->at("column").get<std::size_t>();
    parts.second_scheme = enum_at(*second, "scheme", SpanScheme::bmes);
  }
  for (const nlohmann::json& entry : description.value("groups", nlohmann::json::array())) {
    WeightGroup& group = parts.groups.emplace_back();
    group.name = entry.at("name");
    if (entry.at("own_attributes").get<bool>()) group.attributes = StringTable();
    group.weights.num_edge_attributes = entry.at("edge_attributes");
  }
  return parts;
}

SequenceModel assemble(Contents contents) {
  const auto description = nlohmann::json::parse(contents.description);
  SequenceModel::Parts parts = described_parts(description, contents.template_text);
  StringTable words;
  std::vector<StringTable*> places = tables_of(parts);
  if (description.contains("vectors")) places.push_back(&words);
  if (places.size() != contents.tables.size() || contents.weights.size() != 1 + parts.groups.size())
    throw Error("its tables and weights do not fit its template and description.");
  for (std::size_t k = 0; k < places.size(); ++k) {
    auto& [text, starts] = contents.tables[k];
    *places[k] = StringTable(std::move(text), std::move(starts));
  }

  auto next = contents.weights.begin();
  const auto take_weights = [&](std::size_t labels, std::size_t states, std::size_t edges) {
    ChainWeights weights = std::move(*next++);
    weights.num_labels = labels;
    weights.num_state_attributes = states;
    weights.num_edge_attributes = edges;
    return weights;
  };
  const std::size_t states = parts.featurizer.states.size();
  parts.weights = take_weights(parts.labels.size(), states, parts.featurizer.edges.size());
  for (auto& [name, labels, attributes, weights] : parts.groups) {
    weights = take_weights(labels.size(), attributes ? attributes->size() : states,
                           weights.num_edge_attributes);
  }
  if (description.contains("topology"))
    parts.allowed = topology_of(description.at("topology"), parts.labels.size());
  if (const auto settings = description.find("vectors"); settings != description.end()) {
    VectorFeatures& vectors = parts.featurizer.vectors;
    vectors.table =
        std::make_shared<const WordVectors>(std::move(words), std::move(contents.components));
    vectors.window = settings->at("window");
    vectors.scale = settings->at("scale");
  }
  return SequenceModel(std::move(parts));
}

}  // namespace

void SequenceModel::save(OutputFile& file) const {
  const WordVectors* const vectors = featurizer().vectors.table.get();
  BinaryWriter out(file, model_format, model_format.latest_version);
  out.array(describe(*this).dump());
  out.array(featurizer().feature_template.text());
  std::vector<const StringTable*> tables = tables_of(parts_);
  if (vectors != nullptr) tables.push_back(&vectors->words());
  out.number(tables.size());
  for (const StringTable* table : tables) out.table(*table);
  const auto write = [&](const ChainWeights& rows) {
    out.array(rows.starts);
    out.array(rows.labels);
    out.array(rows.values);
  };
  out.number(1 + groups().size());
  write(weights());
  for (const WeightGroup& group : groups()) write(group.weights);
  out.array(vectors != nullptr ? std::span(vectors->components()) : std::span<const std::int8_t>());
  out.finish();
}

void SequenceModel::save(const std::filesystem::path& path) const {
  OutputFile file(path);
  save(file);
}

SequenceModel SequenceModel::load(const std::filesystem::path& path) {
  BinaryReader in(path, model_format);
  Contents contents = read_contents(in);
  try {
    return assemble(std::move(contents));
  } catch (const nlohmann::json::exception&) {
    throw in.error("the model is not valid: its description cannot be read.");
  } catch (const Error& error) {
    throw in.error(fmt::format("the model is not valid: {}", error.what()));
  }
}

}  // namespace sepset
