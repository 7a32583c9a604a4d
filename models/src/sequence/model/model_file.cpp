// The model file, as docs/formats.md lays it out.

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "sepset/graph/support/enum_names.hpp"
#include "sepset/graph/support/input_file.hpp"
#include "sepset/models/sequence/model.hpp"

namespace sepset {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrainingRecord, sequences, tokens, weights, l1, l2, objective)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabelCounts, smoothing, all, first)

namespace {

static_assert(std::endian::native == std::endian::little, "Model files are little-endian.");

constexpr std::string_view magic = "\x89SEPSET\n";
constexpr std::uint64_t format_version = 1;

// Kept up as the bytes pass, while they are still in cache.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(&state_); }
  void add(std::span<const char> bytes) { XXH3_64bits_update(&state_, bytes.data(), bytes.size()); }
  [[nodiscard]] std::uint64_t value() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

class Writer {
 public:
  explicit Writer(OutputFile& file) : file_(file) {}

  void bytes(std::string_view data) {
    checksum_.add(data);
    file_.write(data);
  }
  void number(std::uint64_t value) { bytes({reinterpret_cast<const char*>(&value), sizeof value}); }
  void array(const auto& values) {
    number(values.size());
    bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]});
  }
  void table(const StringTable& strings) {
    array(strings.text());
    array(strings.starts());
  }
  void finish() { number(checksum_.value()); }

 private:
  OutputFile& file_;
  Checksum checksum_;
};

// Nothing that it reads is interpreted before finish() has compared the checksum.
class Reader {
 public:
  struct Table {
    Buffer<char> text;
    Buffer<std::uint32_t> starts;
  };

  explicit Reader(const std::filesystem::path& path) : file_(path) {
    std::array<char, magic.size()> start{};
    file_.read(start);
    checksum_.add(start);
    if (std::string_view(start.data(), start.size()) != magic) {
      throw error("this is not a sepset model. `sepset train` makes one.");
    }
    if (const std::uint64_t version = number(); version != format_version) {
      throw error(
          fmt::format("the model has format version {}, and this sepset reads version {}. "
                      "It is damaged, or needs a newer sepset.",
                      version, format_version));
    }
  }

  [[nodiscard]] InputError error(std::string_view cause) const { return {file_.name(), 0, cause}; }

  std::uint64_t number() {
    std::uint64_t value = 0;
    bytes({reinterpret_cast<char*>(&value), sizeof value});
    return value;
  }

  // Memory grows with the bytes that arrive, not with the count that the file claims.
  template <class T>
  Buffer<T> array() {
    constexpr std::size_t first_step = (std::size_t{16} << 20) / sizeof(T);
    const std::uint64_t count = number();
    Buffer<T> values;
    while (values.size() < count) {
      const std::size_t have = values.size();
      values.resize(std::min<std::uint64_t>(count, std::max(4 * have, first_step)));
      bytes({reinterpret_cast<char*>(values.data() + have), (values.size() - have) * sizeof(T)});
    }
    return values;
  }

  Table table() { return {array<char>(), array<std::uint32_t>()}; }

  void finish() {
    const std::uint64_t expected = checksum_.value();
    std::array<char, 1> more{};
    if (number() != expected || file_.read(more) > 0) {
      throw error("the model is damaged: its checksum does not match.");
    }
  }

 private:
  void bytes(std::span<char> data) {
    constexpr std::size_t step = std::size_t{1} << 18;
    for (std::size_t at = 0; at < data.size(); at += step) {
      const auto part = data.subspan(at, std::min(step, data.size() - at));
      if (file_.read(part) < part.size()) throw error("the model is cut short or damaged.");
      checksum_.add(part);
    }
  }

  InputFile file_;
  Checksum checksum_;
};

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
  return description;
}

SequenceModel assemble(const nlohmann::json& description, const Buffer<char>& template_text,
                       std::vector<Reader::Table> tables, ChainWeights weights) {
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
  return SequenceModel(std::move(parts));
}

}  // namespace

void SequenceModel::save(OutputFile& file) const {
  Writer out(file);
  out.bytes(magic);
  out.number(format_version);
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
  out.finish();
  file.commit();
}

void SequenceModel::save(const std::filesystem::path& path) const {
  OutputFile file(path);
  save(file);
}

SequenceModel SequenceModel::load(const std::filesystem::path& path) {
  Reader in(path);
  const auto description = in.array<char>();
  const auto template_text = in.array<char>();
  std::vector<Reader::Table> tables;
  for (std::uint64_t left = in.number(); left > 0; --left) {
    if (tables.emplace_back(in.table()).starts.empty()) throw in.error("the model is damaged.");
  }
  ChainWeights weights{.starts = in.array<std::uint32_t>(),
                       .labels = in.array<std::uint16_t>(),
                       .values = in.array<float>()};
  in.finish();
  try {
    return assemble(nlohmann::json::parse(description), template_text, std::move(tables),
                    std::move(weights));
  } catch (const nlohmann::json::exception&) {
    throw in.error("the model is not valid: its description cannot be read.");
  } catch (const Error& error) {
    throw in.error(fmt::format("the model is not valid: {}", error.what()));
  }
}

}  // namespace sepset
