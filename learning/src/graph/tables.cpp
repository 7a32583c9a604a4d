#include "graph/tables.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace sepset::crf {
namespace {

using Source = GraphTables::Source;

struct FeatureList {
  std::span<const std::uint32_t> ids;
  std::span<const float> values;

  FeatureList(const Attributes& all, GraphExamples::Features features) {
    if (features == GraphExamples::Features::none) return;
    const std::size_t* const start = &all.starts[static_cast<std::size_t>(features)];
    ids = std::span(all.ids).subspan(start[0], start[1] - start[0]);
    if (!all.values.empty()) values = std::span(all.values).subspan(start[0], ids.size());
  }
  bool operator==(const FeatureList& other) const {
    return std::ranges::equal(ids, other.ids) && std::ranges::equal(values, other.values);
  }
};

// Numbers the distinct sources, by open addressing.
class MatrixIndex {
 public:
  MatrixIndex(const Attributes& features, std::size_t most, std::vector<Source>& matrices)
      : features_(features), slots_(std::bit_ceil(2 * most + 1), vacant), matrices_(matrices) {}

  std::uint32_t find_or_add(Source source) {
    const FeatureList list(features_, source.features);
    std::uint64_t hash = 0;
    const auto mix = [&](std::uint32_t word) { hash = (hash + word + 1) * 0x9E3779B97F4A7C15; };
    mix(source.group);
    for (const std::uint32_t id : list.ids) mix(id);
    for (const float value : list.values) mix(std::bit_cast<std::uint32_t>(value));
    for (std::size_t probe = hash >> 32;; ++probe) {
      std::uint32_t& slot = slots_[probe & (slots_.size() - 1)];
      if (slot == vacant) {
        slot = static_cast<std::uint32_t>(matrices_.size());
        matrices_.push_back(source);
        return slot;
      }
      const Source other = matrices_[slot];
      if (other.group == source.group && FeatureList(features_, other.features) == list)
        return slot;
    }
  }

 private:
  static constexpr std::uint32_t vacant = std::numeric_limits<std::uint32_t>::max();

  const Attributes& features_;
  std::vector<std::uint32_t> slots_;
  std::vector<Source>& matrices_;
};

}  // namespace

GraphTables::GraphTables(const SchemaLayout& layout, const GraphExamples& examples,
                         std::size_t graph)
    : unary_starts(examples.num_variables(graph) + 1, 0) {
  const std::size_t factors = examples.num_factors(graph);
  const std::span<const KindId> kinds = examples.kinds(graph);
  signature.reserve(1 + kinds.size() + 4 * factors);
  signature.push_back(static_cast<char32_t>(kinds.size()));
  for (const KindId kind : kinds) signature.push_back(kind);

  MatrixIndex index(examples.features(), factors, matrices);
  for (std::size_t f = 0; f < factors; ++f) {
    const auto [group, scope, features] = examples.factor(graph, f);
    if (scope.size() == 1) ++unary_starts[scope[0]];
    if (scope.size() == 1 && layout.groups[group].forbidden.empty()) continue;
    signature.push_back(group);
    for (const Variable v : scope) signature.push_back(v);
    if (scope.size() == 1) continue;
    matrix_of.push_back(index.find_or_add({group, features}));
    signature.push_back(matrix_of.back());
  }

  // Each variable's list is filled from its end, which leaves `unary_starts` at its beginning.
  std::inclusive_scan(unary_starts.begin(), unary_starts.end(), unary_starts.begin());
  unaries.resize(unary_starts.back());
  for (std::size_t f = factors; f-- > 0;) {
    const auto [group, scope, features] = examples.factor(graph, f);
    if (scope.size() == 1) unaries[--unary_starts[scope[0]]] = {group, features};
  }
  for (const std::vector<Source>* sources : {&unaries, &matrices}) {
    for (const auto [group, features] : *sources) {
      const std::size_t terms = 1 + FeatureList(examples.features(), features).ids.size();
      num_terms += terms * layout.groups[group].rows;
    }
  }
}

}  // namespace sepset::crf
