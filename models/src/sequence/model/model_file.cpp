// The model file, as docs/formats.md lays it out.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sepset/graph/support/binary_file.hpp"
#include "sepset/graph/support/enum_names.hpp"
#include "sepset/models/sequence/model.hpp"

namespace sepset {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrainingRecord, sequences, tokens, weights, l1, l2, objective)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabelCounts, smoothing, all, first)

namespace {

// Version 2 adds word vectors, and is written only for a model that has them.
constexpr BinaryFormat model_format{"\x89SEPSET\n", 2, "model", "`sepset train` makes one."};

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

nlohmann::json describe(const SequenceModel& model) {
  nlohmann::json description = {{"model", name_of(model.kind())},
                                {"scheme", name_of(model.scheme())},
                                {"format", name_of(model.layout().format)},
                                {"columns", model.layout().num_columns},
                                {"label_column", model.layout().label_column},
                                {"spaces_in_cells", model.layout().spaces_in_cells},
                                {"training", model.training()}};
  if (!model.allowed().allows_all())
    description["topology"] = rows_of(model.allowed(), model.labels().size());
  if (is_generative(model.kind())) description["label_counts"] = model.label_counts();
  if (const VectorFeatures& vectors = model.featurizer().vectors; vectors.table)
    description["vectors"] = {{"window", vectors.window}, {"scale", vectors.scale}};
  return description;
}

SequenceModel assemble(const nlohmann::json& description, const Buffer<char>& template_text,
                       std::vector<BinaryReader::Table> tables, ChainWeights weights,
                       std::shared_ptr<const WordVectors> vectors) {
  SequenceModel::Parts parts{
      .kind = enum_named(description.at("model").get<std::string>(), ModelKind::naive_bayes),
      .scheme = enum_named(description.at("scheme").get<std::string>(), SpanScheme::bmes),
      .layout = {enum_named(description.at("format").get<std::string>(), CorpusFormat::crfsuite),
                 description.at("columns"), description.at("label_column"),
                 description.at("spaces_in_cells")},
      .featurizer = Featurizer(FeatureTemplate(
          Text{{template_text.begin(), template_text.end()}, "the model's template"})),
      .weights = std::move(weights),
      .training = description.at("training")};

  std::vector<StringTable*> places = {&parts.labels};
  for (auto* dictionary : {&parts.featurizer.states, &parts.featurizer.edges}) {
    for (auto& family : dictionary->families) places.push_back(&family.bodies);
  }
  if (places.size() != tables.size()) throw Error("its tables do not fit its template.");
  for (std::size_t k = 0; k < tables.size(); ++k) {
    *places[k] = StringTable(std::move(tables[k].text), std::move(tables[k].starts));
  }
  parts.weights.num_labels = parts.labels.size();
  parts.weights.num_state_attributes = parts.featurizer.states.size();
  parts.weights.num_edge_attributes = parts.featurizer.edges.size();
  if (description.contains("topology"))
    parts.allowed = topology_of(description.at("topology"), parts.labels.size());
  if (is_generative(parts.kind)) parts.label_counts = description.at("label_counts");
  if (vectors) {
    const nlohmann::json& settings = description.at("vectors");
    parts.featurizer.vectors = {std::move(vectors), settings.at("window"), settings.at("scale")};
  }
  return SequenceModel(std::move(parts));
}

}  // namespace

void SequenceModel::save(OutputFile& file) const {
  const WordVectors* const vectors = featurizer().vectors.table.get();
  BinaryWriter out(file, model_format, vectors == nullptr ? 1 : 2);
  out.array(describe(*this).dump());
  out.array(featurizer().feature_template.text());
  out.number(1 + featurizer().states.families.size() + featurizer().edges.families.size());
  out.table(labels());
  for (const auto* dictionary : {&featurizer().states, &featurizer().edges}) {
    for (const auto& family : dictionary->families) out.table(family.bodies);
  }
  out.array(weights().starts);
  out.array(weights().labels);
  out.array(weights().values);
  if (vectors != nullptr) {
    out.table(vectors->words());
    out.array(vectors->components());
  }
  out.finish();
}

void SequenceModel::save(const std::filesystem::path& path) const {
  OutputFile file(path);
  save(file);
}

SequenceModel SequenceModel::load(const std::filesystem::path& path) {
  BinaryReader in(path, model_format);
  const auto description = in.array<char>();
  const auto template_text = in.array<char>();
  std::vector<BinaryReader::Table> tables;
  for (std::uint64_t left = in.number(); left > 0; --left) {
    if (tables.emplace_back(in.table()).starts.empty()) throw in.error("the model is damaged.");
  }
  ChainWeights weights{.starts = in.array<std::uint32_t>(),
                       .labels = in.array<std::uint16_t>(),
                       .values = in.array<float>()};
  const bool has_vectors = in.version() == 2;
  auto words = has_vectors ? in.table() : BinaryReader::Table();
  auto components = has_vectors ? in.array<std::int8_t>() : Buffer<std::int8_t>();
  in.finish();
  try {
    std::shared_ptr<const WordVectors> vectors;
    if (has_vectors) {
      vectors = std::make_shared<const WordVectors>(
          StringTable(std::move(words.text), std::move(words.starts)), std::move(components));
    }
    return assemble(nlohmann::json::parse(description), template_text, std::move(tables),
                    std::move(weights), std::move(vectors));
  } catch (const nlohmann::json::exception&) {
    throw in.error("the model is not valid: its description cannot be read.");
  } catch (const Error& error) {
    throw in.error(fmt::format("the model is not valid: {}", error.what()));
  }
}

}  // namespace sepset
