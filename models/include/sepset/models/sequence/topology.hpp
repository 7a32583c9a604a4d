#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sepset/graph/support/text_reader.hpp"
#include "sepset/learning/allowed_transitions.hpp"
#include "sepset/models/sequence/corpus.hpp"

namespace sepset {

// The transitions that a chain model may take, by the names of their labels:
//
//   <s> -> r1 r2
//   r1 -> i
//   b -> </s>
//
// Without a rule for <s> any label may begin a sequence, and without one for </s> any may end it.
class Topology {
 public:
  static constexpr std::string_view start = "<s>";
  static constexpr std::string_view end = "</s>";

  Topology() = default;  // For allow() to fill.
  explicit Topology(const Text& text);

  [[nodiscard]] static Topology parse(std::string text);
  [[nodiscard]] static Topology load(const std::filesystem::path& path);
  // Just the transitions that the corpus shows, with its first and last labels.
  [[nodiscard]] static Topology seen_in(const Corpus& corpus);

  void allow(std::string_view from, std::string_view to) { add(from, to, 0); }

  // Throws if it names a label that is not among these.
  [[nodiscard]] AllowedTransitions resolve(const StringTable& labels) const;
  // The same for a corpus's labels. Also throws if the corpus does not follow it.
  [[nodiscard]] AllowedTransitions resolve(const Corpus& corpus) const;

 private:
  struct Rule {
    StringTable::Id from;
    StringTable::Id to;
    std::size_t line;
  };

  void add(std::string_view from, std::string_view to, std::size_t line);

  std::string file_ = "topology";
  StringTable names_;
  std::vector<Rule> rules_;
};

// The rules in the form that Topology reads. Empty if all is allowed.
[[nodiscard]] std::string to_text(const AllowedTransitions& allowed, const StringTable& labels);

}  // namespace sepset
