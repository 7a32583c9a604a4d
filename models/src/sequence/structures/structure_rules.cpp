#include "structures/structure_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace sepset {
namespace {

struct Entry {
  std::string_view name;
  StructureRules (*rules)();
};

constexpr std::array<Entry, 6> structures = {{
    {"chain", chain_rules},
    {"chain2", chain2_rules},
    {"tree", tree_rules},
    {"skip-chain", skip_chain_rules},
    {"factorial", factorial_rules},
    {"semi-markov", semi_markov_rules},
}};

// The names of the structures whose rules have a property.
std::string those_with(auto has_property) {
  std::vector<std::string_view> names;
  for (const auto& [name, rules] : structures) {
    if (has_property(rules())) names.push_back(name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

std::string_view name_of(Structure structure) {
  return structures.at(static_cast<std::size_t>(structure)).name;
}

StructureRules rules_of(Structure structure) {
  return structures.at(static_cast<std::size_t>(structure)).rules();
}

StructureOptions resolved(StructureOptions options) {
  constexpr std::size_t largest = 1'000'000;
  const StructureOptions defaults = rules_of(options.kind).defaults;
  const auto resolve = [&](std::size_t StructureOptions::* setting, std::string_view name) {
    if (options.*setting > 0 && defaults.*setting == 0) {
      throw Error(fmt::format(
          "the structure {} has no {}. That is a setting of {}.", name_of(options.kind), name,
          those_with([&](const StructureRules& rules) { return rules.defaults.*setting > 0; })));
    }
    if (options.*setting > largest)
      throw Error(fmt::format("the {} is {}; the limit is {}.", name, options.*setting, largest));
    if (options.*setting == 0) options.*setting = defaults.*setting;
  };
  resolve(&StructureOptions::document_length, "document length");
  resolve(&StructureOptions::max_links, "limit on links");
  resolve(&StructureOptions::max_segment, "longest segment");
  return options;
}

void require_ability(Structure structure, bool Abilities::* ability, bool is_asked,
                     std::string_view what) {
  if (!is_asked || rules_of(structure).can.*ability) return;
  throw Error(
      fmt::format("the structure {} cannot {}. These can: {}.", name_of(structure), what,
                  those_with([&](const StructureRules& rules) { return rules.can.*ability; })));
}

CorpusNeeds with_needs_of(const StructureOptions& structure, CorpusNeeds needs) {
  const StructureRules rules = rules_of(structure.kind);
  needs.heads = rules.reads_heads;
  needs.second_label = rules.reads_second_label;
  needs.document_length = resolved(structure).document_length;
  if (rules.reads_words && needs.columns && std::ranges::count(*needs.columns, 0) == 0)
    needs.columns->insert(needs.columns->begin(), 0);
  return needs;
}

void check_corpus(Structure structure, const Corpus& corpus, bool with_labels) {
  const StructureRules rules = rules_of(structure);
  const auto require = [&](bool is_read, std::size_t count, std::string_view what) {
    if (!is_read || count == corpus.num_tokens()) return;
    throw Error(fmt::format("the structure {} needs {} for each of the {} tokens, and has {}.",
                            name_of(structure), what, corpus.num_tokens(), count));
  };
  require(rules.reads_heads, corpus.heads.size(), "a head");
  require(rules.reads_second_label && with_labels, corpus.second_labels.ids.size(),
          "a second label");
  require(rules.reads_words, corpus.columns.empty() ? 0 : corpus.columns[0].ids.size(),
          "a word, in column 0,");
  for (std::size_t s = 0; rules.reads_heads && s < corpus.num_sequences(); ++s) {
    if (const auto fault = find_tree_fault(corpus.heads_of(s)))
      throw Error(fmt::format("sequence {} is no tree: {}", s, fault->cause));
  }
}

}  // namespace sepset
