#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/models/sequence/corpus_reader.hpp"
#include "sepset/models/sequence/feature_template.hpp"
#include "sepset/models/sequence/word_vectors.hpp"

namespace sepset {

// Numbers attributes by name.
//
// A name is a prefix and a body: `U05:` and `the/deficit`. Template lines that differ only in where
// they look, such as "the previous word" and "the next word", form a family that shares its bodies.
// So a body is stored once, and looked up once for all of those lines.
struct AttributeDictionary {
  // Its attributes are numbered body by body, and within a body by prefix.
  struct Family {
    std::vector<std::string> prefixes;
    StringTable bodies;

    [[nodiscard]] std::size_t size() const { return prefixes.size() * bodies.size(); }
  };

  std::vector<Family> families;  // The last is for ready-made attributes, and has an empty prefix.

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::string name(std::size_t attribute) const;
};

// An attribute for each component of the vectors of a token's word, in column 0, and its
// neighbours.
struct VectorFeatures {
  std::shared_ptr<const WordVectors> table;  // Without one there are no such attributes.
  std::size_t window = 0;                    // How many words on each side.
  double scale = 2;                          // The length of a vector.

  // Throws if a setting is out of range.
  void check() const;
};

// Turns a corpus into numbered attributes.
struct Featurizer {
  FeatureTemplate feature_template;
  VectorFeatures vectors;
  AttributeDictionary states;
  AttributeDictionary edges;

  explicit Featurizer(FeatureTemplate rules = {}, VectorFeatures word_vectors = {});

  // The columns that it reads, in rising order.
  [[nodiscard]] std::vector<std::size_t> columns() const;

  // Adds the corpus's attributes to the dictionaries, which renumbers those that they had.
  [[nodiscard]] Observations learn(const Corpus& corpus, const ThreadPool& pool);
  // Leaves out attributes that the dictionaries lack.
  [[nodiscard]] Observations observe(const Corpus& corpus) const;
};

// The template given, or else the built-in one for the corpus's columns.
[[nodiscard]] FeatureTemplate template_for(const Corpus& corpus,
                                           const std::optional<FeatureTemplate>& given,
                                           ModelKind kind = ModelKind::crf);

// For read_corpus(), to read what this template, or else the built-in one, needs.
[[nodiscard]] CorpusNeeds needs_of(const std::optional<FeatureTemplate>& feature_template);

// Writes the label and attributes of each token of a file in CRFsuite's text format. That format
// has no edge attributes, so they appear among the others.
void write_features(const std::filesystem::path& path, const std::optional<FeatureTemplate>& rules,
                    OutputFile& out, const ReadOptions& options = {});

}  // namespace sepset
