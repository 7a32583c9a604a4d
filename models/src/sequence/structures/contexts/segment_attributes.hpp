#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "features/text_function.hpp"
#include "sepset/learning/contexts/context_shape.hpp"
#include "sepset/models/sequence/corpus.hpp"
#include "structures/contexts/fingerprint.hpp"

namespace sepset {

// Makes the attributes of whole segments (Sarawagi and Cohen, 2004): their length, their words,
// shapes and further columns in a row, their two ends, and the tokens beside them. Use one per
// thread.
class SegmentReader {
 public:
  // The first of the columns has the words.
  explicit SegmentReader(std::span<const std::size_t> columns);

  // Adds to `names` the attributes that the labelled segments show `least` times or more.
  void learn(const Corpus& corpus, const Labelling& labelling, const Segmentation& segments,
             std::size_t least, StringTable& names);

  // Appends a sequence to `out`, with `longest` positions for each token: the segments of 1, 2, ...
  // tokens that end with it. They get those of their attributes that are `known`.
  void observe(const Corpus& corpus, std::size_t sequence, std::size_t longest,
               const FingerprintMap& known, Observations& out);

  enum class Place { length, before, first, all, last, after };

 private:
  // A column, or a function of one.
  struct Source {
    std::string name;
    std::size_t column;
    TextFunction function;
    // Of the current sequence, with a place before and after it. Each begins with a space.
    std::vector<std::string> cells;
    std::vector<Fingerprint> prints;
    std::vector<Place> places;            // Those that a rule reads.
    std::array<Fingerprint, 6> at_place;  // For the current segment.
  };
  struct Part {
    std::size_t source;
    Place place;
  };
  struct Rule {
    std::string name;
    Fingerprint print;
    std::vector<Part> parts;
  };

  void add_rule(std::initializer_list<Part> parts);
  void read(const Corpus& corpus, std::size_t sequence);
  // Appends to `hashes_` each rule's attribute of the tokens from `begin` to `end`.
  void hash_attributes(std::size_t begin, std::size_t end);
  [[nodiscard]] std::string spell(const Rule& rule, std::size_t begin, std::size_t end) const;

  std::vector<Source> sources_;  // The first has the numbers, for lengths.
  std::vector<Rule> rules_;
  std::vector<std::uint64_t> hashes_;
};

[[nodiscard]] FingerprintMap number_by_fingerprint(const StringTable& names);

}  // namespace sepset
