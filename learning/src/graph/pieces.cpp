#include "graph/pieces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "sepset/graph/support/error.hpp"

namespace sepset::crf {
namespace {

// The distinct labellings, with their importance in the place of a share.
std::vector<Sample> distinct_samples(const GraphExamples& examples, std::size_t graph) {
  std::vector<Sample> samples;
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t k = 0; k < examples.num_labellings(graph); ++k) {
    if (examples.importance(graph, k) == 0) continue;
    const std::span<const State> labels = examples.labels(graph, k);
    const std::string_view bytes(reinterpret_cast<const char*>(labels.data()), labels.size_bytes());
    const auto [found, is_new] = places.try_emplace(bytes, samples.size());
    if (is_new) samples.push_back({k, 0});
    samples[found->second].share += examples.importance(graph, k);
  }
  return samples;
}

Piece piece_of(Piece piece, std::span<const Sample> samples, bool is_partial) {
  piece.is_partial = is_partial;
  piece.samples.assign(samples.begin(), samples.end());
  for (const Sample& sample : samples) piece.importance += sample.share;
  for (Sample& sample : piece.samples) sample.share /= piece.importance;
  return piece;
}

// Each variable with its neighbours.
std::vector<std::vector<Variable>> neighbourhoods(const GraphStructure& structure) {
  std::vector<std::vector<Variable>> members(structure.num_variables());
  for (Variable v = 0; v < members.size(); ++v) members[v] = {v};
  for (std::size_t f = 0; f < structure.num_factors(); ++f) {
    const std::span<const Variable> scope = structure.scope(f);
    for (const Variable v : scope) members[v].insert(members[v].end(), scope.begin(), scope.end());
  }
  for (std::vector<Variable>& list : members) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return members;
}

// A variable with few neighbours meets the same states again and again, so those are tallied.
// A site with a hidden member is left out, which is sound if gaps fall completely at random.
std::vector<Site> distinct_sites(const Piece& piece, const GraphExamples& examples) {
  const auto members = neighbourhoods(piece.wiring->structure());
  LabelTally tally(examples, piece.graph, piece.samples);
  std::vector<Site> sites;
  for (Variable v = 0; v < members.size(); ++v) {
    for (const auto [labelling, share] : tally.on(members[v])) {
      const std::span<const State> labels = examples.labels(piece.graph, labelling);
      if (std::ranges::none_of(members[v], [&](Variable u) { return labels[u] == hidden_state; }))
        sites.push_back({v, static_cast<std::uint32_t>(labelling), share});
    }
    if (sites.empty() || sites.back().variable != v) {
      throw Error(fmt::format(
          "{}: variable {} or a neighbour is always hidden, but the loss pseudo-likelihood needs "
          "every label of them at once. Use auto, trw or contrastive-divergence.",
          examples.name(piece.graph), v));
    }
    require_memory(3 * static_cast<double>(sites.size() * sizeof(Site)), "pseudo-likelihood");
  }
  return sites;
}

// Every piece computes all of the graph's potentials, so it must have far more sites than rows.
void add_pieces_of_sites(Piece piece, const GraphExamples& examples, std::vector<Piece>& pieces) {
  constexpr std::size_t most_pieces = 32;
  const std::size_t rows = piece.wiring->num_scores() / piece.wiring->structure().stride();
  const std::size_t fewest_sites = 20000 + 4 * rows;
  const std::vector<Site> sites = distinct_sites(piece, examples);
  piece.samples.clear();
  const std::size_t count = std::clamp<std::size_t>(sites.size() / fewest_sites, 1, most_pieces);
  for (std::size_t k = 0; k < count; ++k) {
    pieces.emplace_back(piece).sites.assign(sites.data() + sites.size() * k / count,
                                            sites.data() + sites.size() * (k + 1) / count);
  }
}

}  // namespace

void add_pieces(const Piece& whole, const GraphExamples& examples, bool is_connected,
                std::vector<Piece>& pieces) {
  const auto is_partial = [&](const Sample& sample) {
    return has_hidden(examples.labels(whole.graph, sample.labelling));
  };
  if (examples.num_labellings(whole.graph) == 1) {
    Piece& piece = pieces.emplace_back(whole);
    piece.importance = examples.importance(whole.graph);
    piece.samples = {{0, 1}};
    piece.is_partial = is_partial(piece.samples[0]);
    return;
  }
  std::vector<Sample> samples = distinct_samples(examples, whole.graph);
  if (decodes(whole.loss)) {
    for (const Sample& sample : samples) {
      pieces.push_back(piece_of(whole, {&sample, 1}, is_partial(sample)));
    }
    return;
  }

  if (whole.loss == GraphLoss::pseudo_likelihood && std::ranges::any_of(samples, is_partial))
    return add_pieces_of_sites(piece_of(whole, samples, false), examples, pieces);

  // Each partial labelling needs inference of its own, so threads get them in batches.
  constexpr std::size_t batch = 64;
  const std::span<const Sample> complete = std::ranges::stable_partition(samples, is_partial);
  const auto partial = std::span(samples).first(samples.size() - complete.size());
  for (std::size_t k = 0; k < partial.size(); k += batch) {
    pieces.push_back(
        piece_of(whole, partial.subspan(k, std::min(batch, partial.size() - k)), true));
  }
  if (complete.empty()) return;
  Piece piece = piece_of(whole, complete, false);
  // Unlike the surrogates, pseudo-likelihood tends to the true weights as the samples grow.
  constexpr std::size_t many_samples = 10;
  if (piece.loss == GraphLoss::automatic && piece.method != GraphMethod::exact && is_connected &&
      complete.size() >= many_samples) {
    piece.loss = GraphLoss::pseudo_likelihood;
  }
  if (piece.loss == GraphLoss::pseudo_likelihood && complete.size() > 1) {
    add_pieces_of_sites(std::move(piece), examples, pieces);
  } else {
    pieces.push_back(std::move(piece));
  }
}

}  // namespace sepset::crf
