#include "sepset/models/sequence/featurizer.hpp"

#include <fmt/core.h>

#include "features/expansion.hpp"
#include "features/vector_attributes.hpp"

namespace sepset {
namespace {

// Adds the bodies that are new, unless the table is const.
template <class Table>
BodyLookup lookup_in(Table& table) {
  return [&table](std::span<const std::string_view> bodies, std::vector<StringTable::Id>& ids) {
    constexpr std::size_t cached_size = 2000;
    if (table.size() > cached_size) table.prefetch(bodies);
    for (const std::string_view body : bodies) {
      if constexpr (std::is_const_v<Table>) {
        ids.push_back(table.find(body));
      } else {
        ids.push_back(table.intern(body));
      }
    }
  };
}

Observations expand(auto& featurizer, const Corpus& corpus, const ThreadPool& pool) {
  if (corpus.num_tokens() == 0) return {.starts = corpus.starts};
  const TemplatePlan& plan = featurizer.feature_template.plan();
  Expansion expansion(plan, corpus);
  pool.for_each(plan.families.size(), [&](std::size_t f) {
    const auto& family = plan.families[f];
    auto& dictionary = family.is_edge ? featurizer.edges : featurizer.states;
    const BodyLookup lookup = lookup_in(dictionary.families[family.index].bodies);
    for (const std::size_t body : family.bodies) expansion.resolve(body, lookup);
  });

  const auto number = [](auto& dictionary, const StringTable& names) {
    const BodyLookup lookup = lookup_in(dictionary.families.back().bodies);
    LookupQueue queue(lookup);
    for (std::size_t id = 0; id < names.size(); ++id) {
      queue.append(names[id]);
      queue.end_spelling();
    }
    return std::move(queue).finish();
  };
  auto& [rules, vectors, states, edges] = featurizer;
  std::vector<StringTable::Id> components;
  if (vectors.table) components = number(states, vector_attribute_names(vectors));
  Observations observations{
      corpus.starts, expansion.collect(false, states, number(states, corpus.attributes.names)),
      expansion.collect(true, edges, number(edges, corpus.edge_attributes.names))};
  if (!vectors.table) return observations;

  const auto first = static_cast<StringTable::Id>(states.size() - states.families.back().size());
  for (StringTable::Id& id : components) id += id == StringTable::missing ? 0 : first;
  add_vector_attributes(vectors, corpus, components, observations.states);
  return observations;
}

}  // namespace

std::size_t AttributeDictionary::size() const {
  std::size_t total = 0;
  for (const Family& family : families) total += family.size();
  return total;
}

std::string AttributeDictionary::name(std::size_t attribute) const {
  std::size_t rest = attribute;
  for (const Family& family : families) {
    if (rest < family.size()) {
      const std::size_t prefixes = family.prefixes.size();
      return std::string(family.prefixes[rest % prefixes]).append(family.bodies[rest / prefixes]);
    }
    rest -= family.size();
  }
  throw Error(fmt::format("there is no attribute {}: the dictionary has {}.", attribute, size()));
}

Featurizer::Featurizer(FeatureTemplate rules, VectorFeatures word_vectors)
    : feature_template(std::move(rules)), vectors(std::move(word_vectors)) {
  for (const auto& family : feature_template.plan().families) {
    (family.is_edge ? edges : states).families.push_back({family.prefixes});
  }
  for (auto* dictionary : {&states, &edges}) dictionary->families.push_back({.prefixes = {""}});
}

std::vector<std::size_t> Featurizer::columns() const {
  std::vector<std::size_t> read = feature_template.columns();
  if (vectors.table && (read.empty() || read[0] != 0)) read.insert(read.begin(), 0);
  return read;
}

Observations Featurizer::learn(const Corpus& corpus, const ThreadPool& pool) {
  return expand(*this, corpus, pool);
}

Observations Featurizer::observe(const Corpus& corpus) const {
  return expand(*this, corpus, ThreadPool(1));
}

FeatureTemplate template_for(const Corpus& corpus, const std::optional<FeatureTemplate>& given,
                             ModelKind kind) {
  if (given) return *given;
  std::vector<std::size_t> columns;
  for (std::size_t c = 0; c < corpus.columns.size(); ++c) {
    if (!corpus.columns[c].empty()) columns.push_back(c);
  }
  return FeatureTemplate::built_in(columns, kind);
}

CorpusNeeds needs_of(const std::optional<FeatureTemplate>& feature_template) {
  if (!feature_template) return {};
  return {.columns = feature_template->columns()};
}

}  // namespace sepset
