#pragma once

#include <optional>
#include <string>

#include "output.hpp"
#include "sepset/models/image/learned/training.hpp"
#include "sepset/models/sequence/tagger.hpp"
#include "sepset/models/sequence/training.hpp"

// The commands that train and use models. Each is a struct of its arguments, which options.cpp
// fills, and a function, which hands them to the family of models that the files belong to.
namespace sepset::cli {

struct Common {
  ReadOptions read;
  bool is_jsonl = false;  // --format says so.
  bool quiet = false;
  bool json = false;
  std::vector<std::string> given;  // The options on the command line, by their long names.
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
  FolderOptions folder;
  ImageTrainingOptions images;
};

struct Tag {
  std::string model;
  std::string data = "-";
  std::string output = "-";
  TagOptions options;
  bool fill = false;
  bool keep_labels = false;
};

struct Eval {
  std::string model;
  std::string data;
  std::string tagged;
  TagOptions tag;
  EvaluationOptions options;
  bool full_matrix = false;
  FolderOptions folder;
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

// Throws if an option was given that is not among those that `family`, such as "images", reads.
// --threads, --quiet, --json and --output suit all.
void refuse_other_options(const Common& common, std::string_view family,
                          std::initializer_list<std::string_view> suitable);

}  // namespace sepset::cli
