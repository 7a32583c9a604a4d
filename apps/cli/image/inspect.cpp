// inspect on a model of images. Everything is a table with a column for each class.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "image/commands.hpp"
#include "table.hpp"

namespace sepset::cli {
namespace {

struct Section {
  std::string title;
  std::vector<std::string> names;
  std::vector<std::vector<double>> rows;

  // The row of that name, which starts as zeros.
  std::vector<double>& row(const std::string& name, std::size_t size) {
    const auto at = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (at < rows.size()) return rows[at];
    names.push_back(name);
    return rows.emplace_back(size, 0);
  }
};

Section matrix_section(std::string title, const std::vector<std::string>& classes, auto entry) {
  Section section{std::move(title), classes};
  for (State a = 0; a < classes.size(); ++a) {
    std::vector<double>& row = section.rows.emplace_back();
    for (State b = 0; b < classes.size(); ++b) row.push_back(entry(a, b));
  }
  return section;
}

Section cue_section(const ImageModel& model, bool all_weights) {
  const std::size_t labels = model.classes.size();
  Section section{all_weights ? "Weights of the features" : "Length of each cue's weights"};
  for (const auto& [name, first, size] : model.classifier.families()) {
    for (std::size_t k = first; k < first + size; ++k) {
      auto& row = section.row(all_weights ? fmt::format("{} {}", k, name) : name, labels);
      for (std::size_t a = 0; a < labels; ++a) {
        const double weight = model.classifier.weights[k * labels + a];
        row[a] = all_weights ? weight : std::hypot(row[a], weight);
      }
    }
  }
  return section;
}

void add_dense_sections(const ImageModel& model, std::vector<Section>& sections) {
  const DenseCrfWeights& dense = model.dense;
  const std::size_t labels = model.classes.size();
  sections.push_back(
      {"Pixels", {"trust in the cues", "bias"}, {std::vector(labels, dense.trust), dense.bias}});
  for (std::size_t k = 0; k < dense.kernels.size(); ++k) {
    const auto [position, colour] = dense.kernels[k];
    sections.push_back(matrix_section(
        fmt::format("Affinity within {:.4g} pixels{}", position,
                    colour > 0 ? fmt::format(" and {:.4g} in colour", colour) : ""),
        model.classes,
        [&](State a, State b) { return dense.affinities[(k * labels + a) * labels + b]; }));
  }
}

void add_region_sections(const ImageModel& model, std::vector<Section>& sections) {
  const GraphWeights& weights = model.regions.weights;
  for (std::uint32_t k = 0; k < edge_cue_names.size(); ++k) {
    sections.push_back(matrix_section(
        fmt::format("Affinity of regions of side {}, by their border's {}", model.regions.size,
                    edge_cue_names[k]),
        model.classes,
        [&](State a, State b) { return weights.weight(RegionCrfWeights::border, k, {a, b}); }));
  }
}

std::string as_text(const Section& section, std::vector<std::string> cells) {
  Table table("lr");
  cells.insert(cells.begin(), "");
  table.add(cells);
  for (std::size_t r = 0; r < section.rows.size(); ++r) {
    cells[0] = section.names[r];
    std::ranges::transform(section.rows[r], cells.begin() + 1,
                           [](double value) { return fmt::format("{:.3f}", value); });
    table.add(cells);
  }
  return fmt::format("\n{}\n{}", section.title, table.text());
}

}  // namespace

void run_on_images(const Inspect& inspect, const Common& common) {
  refuse_other_options(common, "images", {"--weights"});
  ImageModel model = load_image_model(inspect.model);
  std::vector<std::string> learnt;  // The other classes have no weights to show.
  for (const State label : model.learnt) learnt.push_back(model.classes[label]);
  model.classes = std::move(learnt);
  std::vector<Section> sections = {cue_section(model, inspect.all_weights)};
  if (model.crf == ImageCrf::dense) {
    add_dense_sections(model, sections);
  } else if (model.crf != ImageCrf::none) {
    add_region_sections(model, sections);
  }

  const CueClassifier& cues = model.classifier;
  if (!common.json) {
    print(
        fmt::format("A model of images with {} channels: {} classes, cells of {} pixels, CRF {}.\n",
                    cues.channels, model.classes.size(), cues.cell, name_of(model.crf)));
    for (const Section& section : sections) print(as_text(section, model.classes));
    return;
  }
  using Json = nlohmann::ordered_json;
  Json object = {{"crf", name_of(model.crf)},
                 {"classes", model.classes},
                 {"channels", cues.channels},
                 {"cell", cues.cell},
                 {"classifiers", Json::array()}};
  for (const ScoreSource& source : cues.sources) object["classifiers"].push_back(source.name);
  for (const auto& [title, names, rows] : sections)
    object["tables"].push_back({{"title", title}, {"rows", names}, {"values", rows}});
  print(object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace sepset::cli
