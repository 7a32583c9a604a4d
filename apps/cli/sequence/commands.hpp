#pragma once

#include <optional>
#include <string>

#include "output.hpp"
#include "sepset/models/sequence/tagger.hpp"
#include "sepset/models/sequence/training.hpp"

// Each command is a struct of its arguments and a function. options.cpp fills the structs.
namespace sepset::cli {

struct Common {
  ReadOptions read;
  bool quiet = false;
  bool json = false;
};

struct Train {
  std::string data;
  std::string output;
  std::string template_file;
  std::string topology;  // A file, or `seen`.
  std::string dev;
  std::string base;  // The model to continue from.
  std::string vectors;
  VectorReadOptions read_vectors;
  TrainOptions options;
};

struct Tag {
  std::string model;
  std::string data = "-";
  std::string output = "-";
  TagOptions options;
  bool fill = false;
};

struct Eval {
  std::string model;
  std::string data;
  std::string tagged;
  TagOptions tag;
  EvaluationOptions options;
  bool full_matrix = false;
};

struct Features {
  std::string data;
  std::string template_file;
  std::string output = "-";
};

struct Inspect {
  std::string model;
  std::optional<std::size_t> top;
  std::optional<std::string> label;
  bool all_weights = false;
  bool show_template = false;
  bool show_topology = false;
  std::string explain;
  std::size_t sequence = 1;
  std::size_t token = 0;  // From 1; 0 for all.
  TagOptions tag;
};

void run(const Train& train, const Common& common);
void run(const Tag& tag, const Common& common);
void run(const Eval& eval, const Common& common);
void run(const Features& features, const Common& common);
void run(const Inspect& inspect, const Common& common);

// Nothing for an empty path.
[[nodiscard]] std::optional<FeatureTemplate> load_template(const std::string& path);

// Passes on what was read from `path`, or throws if it has no tokens.
[[nodiscard]] Corpus with_tokens(Corpus corpus, const std::string& path);

}  // namespace sepset::cli
