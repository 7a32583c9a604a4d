// Every part is written whatever the kind of CRF; those that it lacks are empty.

#include "learned/region_model.hpp"
#include "sepset/graph/support/binary_file.hpp"

namespace sepset {
namespace {

constexpr BinaryFormat format{"\x89SEPIMG\n", 1, "model of images",
                              "Make one with `sepset train IMAGES_DIR`."};

template <class T>
std::vector<T> read_vector(BinaryReader& reader) {
  const Buffer<T> values = reader.array<T>();
  return {values.begin(), values.end()};
}

std::string read_string(BinaryReader& reader) {
  const Buffer<char> text = reader.array<char>();
  return {text.begin(), text.end()};
}

}  // namespace

void save_image_model(const ImageModel& model, OutputFile& file) {
  model.check();
  BinaryWriter writer(file, format, format.latest_version);
  writer.number(model.classes.size());
  for (const std::string& name : model.classes) writer.array(name);
  writer.array(model.learnt);
  writer.array(model.palette);

  const CueClassifier& classifier = model.classifier;
  writer.number(classifier.channels);
  writer.number(classifier.cell);
  writer.number(classifier.sources.size());
  for (const ScoreSource& source : classifier.sources) {
    writer.array(source.name);
    writer.number(source.channels);
  }
  for (const auto* numbers :
       {&classifier.units, &classifier.means, &classifier.scales, &classifier.weights}) {
    writer.array(*numbers);
  }

  writer.number(static_cast<std::uint64_t>(model.crf));
  writer.array(model.dense.kernels);
  writer.number(std::bit_cast<std::uint64_t>(model.dense.trust));
  writer.array(model.dense.bias);
  writer.array(model.dense.affinities);
  writer.number(model.regions.size);
  writer.array(model.regions.weights.starts());
  writer.array(model.regions.weights.columns());
  writer.array(model.regions.weights.values());
  writer.number(std::bit_cast<std::uint64_t>(model.void_label));
  writer.finish();
}

void save_image_model(const ImageModel& model, const std::filesystem::path& path) {
  OutputFile file(path);
  save_image_model(model, file);
}

ImageModel load_image_model(const std::filesystem::path& path) {
  BinaryReader reader(path, format);
  ImageModel model;
  for (std::uint64_t left = reader.number(); left > 0; --left)
    model.classes.push_back(read_string(reader));
  model.learnt = read_vector<State>(reader);
  model.palette = read_vector<Colour>(reader);

  CueClassifier& classifier = model.classifier;
  classifier.channels = reader.number();
  classifier.cell = reader.number();
  for (std::uint64_t left = reader.number(); left > 0; --left) {
    ScoreSource& source = classifier.sources.emplace_back();
    source.name = read_string(reader);
    source.channels = reader.number();
  }
  for (auto* numbers :
       {&classifier.units, &classifier.means, &classifier.scales, &classifier.weights}) {
    *numbers = read_vector<float>(reader);
  }

  model.crf = static_cast<ImageCrf>(std::min<std::uint64_t>(reader.number(), 255));
  model.dense.kernels = read_vector<KernelWidths>(reader);
  model.dense.trust = std::bit_cast<double>(reader.number());
  model.dense.bias = read_vector<double>(reader);
  model.dense.affinities = read_vector<double>(reader);
  model.regions.size = reader.number();
  auto starts = reader.array<std::uint32_t>();
  auto columns = reader.array<std::uint16_t>();
  auto values = reader.array<float>();
  model.void_label = std::bit_cast<double>(reader.number());
  reader.finish();

  try {
    if (model.regions.size > 0) {
      model.regions.weights =
          GraphWeights(learned::region_schema(model.learnt.size()), std::move(starts),
                       std::move(columns), std::move(values));
    }
    model.check();
  } catch (const Error& error) {
    throw reader.error(error.what());
  }
  return model;
}

bool is_image_model(const std::filesystem::path& path) { return format.is_format_of(path); }

}  // namespace sepset
