// With few labels, each vector lane takes a chain. A long chain is cut into segments, which also
// spreads it over the threads and keeps its memory small:
//
// 1. Each segment is reduced to a matrix, from the label before it to its own last label.
// 2. Those matrices are the transitions of a much shorter chain, which a ChainSolver solves.
// 3. Its messages open and close each segment, which is then a chain of its own.

#include <cmath>
#include <numeric>

#include "chain/set/state.hpp"
#include "log_sum.hpp"

namespace sepset {
namespace {

constexpr std::size_t longest_piece = 768;

class BundledPass {
 public:
  BundledPass(ChainSetState& set, const ChainSetQuery& query)
      : set_(set),
        query_(query),
        labels_(set.labels),
        segments_(set.segment_starts.back()),
        transfers_(segments_ * labels_ * labels_),
        entries_(segments_ * labels_),
        exits_(segments_ * labels_) {
    for (ChainSetPart& part : set.parts) prepare(part.bundle);
  }

  void run() {
    for_each_bundle(0, segments_, [&](std::size_t part, auto pieces) { reduce(part, pieces); });
    set_.pool.for_ranges(set_.segment_starts.size() - 1,
                         [&](std::size_t part, std::size_t begin, std::size_t end) {
                           for (std::size_t k = begin; k < end; ++k) join(part, k);
                         });
    const bool only_log_z = query_.visit == nullptr && query_.labels == nullptr;
    for_each_bundle(only_log_z ? segments_ : 0, set_.pieces.size(),
                    [&](std::size_t part, auto pieces) { solve(part, pieces); });
    if (query_.visit == nullptr) return;
    for (ChainSetPart& part : set_.parts) {
      for (std::size_t k = 0; k < part.bundle.pair_counts.size(); ++k)
        part.transition_counts[k / lanes_] += part.bundle.pair_counts[k];
    }
  }

 private:
  using Pieces = std::span<const Piece>;

  void prepare(Bundle& bundle) const {
    const std::span<const double> transitions = query_.scores.transitions;
    const double peak = std::ranges::max(transitions);
    bundle.log_transitions = transitions.data();
    bundle.transition_peak = peak == forbidden ? 0 : peak;
    bundle.scaled_transitions.resize(transitions.size());
    std::ranges::transform(transitions, bundle.scaled_transitions.begin(), [&](double score) {
      return score == forbidden ? 0 : std::max(std::exp(score - peak), least_scaled);
    });
    for (auto* matrix : {&bundle.openings, &bundle.messages, &bundle.pair_counts})
      matrix->assign(transitions.size() * lanes_, 0);
    bundle.log_totals.resize(lanes_);
  }

  // The parts take turns, since the pieces get shorter.
  void for_each_bundle(std::size_t begin, std::size_t end,
                       const std::function<void(std::size_t, Pieces)>& visit) {
    if (begin == end) return;
    const std::size_t parts = set_.parts.size();
    const std::size_t turn = lanes_ * std::clamp<std::size_t>((end - begin) / (256 * parts), 1, 16);
    set_.pool.for_ranges(parts, [&](std::size_t part, std::size_t /*part*/, std::size_t /*next*/) {
      for (std::size_t from = begin + part * turn; from < end; from += parts * turn) {
        for (std::size_t at = from; at < std::min(from + turn, end); at += lanes_) {
          const Pieces pieces(&set_.pieces[at], std::min(lanes_, end - at));
          load_tile(set_, query_.scores, part, tile_of(pieces));
          visit(part, pieces);
        }
      }
    });
  }

  [[nodiscard]] Tile tile_of(Pieces pieces) const {
    Tile tile{.lanes = lanes_};
    tile.first.fill(pieces[0].first);
    for (std::size_t lane = 0; lane < pieces.size(); ++lane) {
      tile.first[lane] = pieces[lane].first;
      tile.length[lane] = pieces[lane].length;
      tile.rows = std::max(tile.rows, pieces[lane].length);
    }
    return tile;
  }

  [[nodiscard]] bool opens_chain(const Piece& piece) const {
    return piece.segment == Piece::whole || piece.first == set_.starts[piece.chain];
  }

  void reduce(std::size_t part, Pieces pieces) {
    Bundle& bundle = set_.parts[part].bundle;
    const std::size_t size = labels_ * labels_;
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      const bool opens = lane >= pieces.size() || opens_chain(pieces[lane]);
      for (std::size_t k = 0; k < size; ++k) {
        bundle.openings[k * lanes_ + lane] =
            opens ? query_.scores.start[k % labels_] : query_.scores.transitions[k];
      }
    }
    for (std::size_t lane = pieces.size(); lane < lanes_; ++lane)
      bundle.tile.length[lane] = pieces[0].length;  // An idle lane would never forget its opening.
    kernels_.transfer(bundle, query_.labels == nullptr ? Plus::sum : Plus::max);
    for (std::size_t lane = 0; lane < pieces.size(); ++lane) {
      for (std::size_t k = 0; k < size; ++k)
        transfers_[pieces[lane].segment * size + k] = bundle.messages[k * lanes_ + lane];
    }
  }

  // Position s of the short chain is the label before segment s. Before the first it is 0.
  void join(std::size_t part, std::size_t long_chain) {
    const std::size_t first = set_.segment_starts[long_chain];
    const std::size_t count = set_.segment_starts[long_chain + 1] - first;
    std::vector<double> states((count + 1) * labels_);
    std::fill_n(&states[1], labels_ - 1, forbidden);
    ChainSolver<double>& solver = set_.parts[part].solver;
    solver.load(
        {count + 1, labels_, states,
         std::span(transfers_).subspan(first * labels_ * labels_, count * labels_ * labels_)});
    const std::span entries = std::span(entries_).subspan(first * labels_, count * labels_);
    const std::span exits = std::span(exits_).subspan(first * labels_, count * labels_);
    std::ranges::fill(entries, forbidden);
    std::ranges::fill(exits, forbidden);
    double& log_total = query_.log_totals[set_.pieces[first].chain];
    log_total = solver.log_partition();
    if (log_total == forbidden) return;
    if (query_.labels != nullptr) {
      Path path(count + 1);
      solver.viterbi(path);
      log_total = solver.chain().log_score(path);
      for (std::size_t s = 0; s < count; ++s)
        entries[s * labels_ + path[s]] = exits[s * labels_ + path[s + 1]] = 0;
    } else if (query_.visit != nullptr) {
      for (std::size_t s = 0; s < count; ++s) {
        solver.log_backward(s + 1, exits.subspan(s * labels_, labels_));
        solver.log_filtered(s, entries.subspan(s * labels_, labels_));
      }
    }
  }

  // The log weight of coming into a segment's first position, from label i to label j.
  [[nodiscard]] double entry(const Piece& piece, std::size_t i, std::size_t j) const {
    return entries_[piece.segment * labels_ + i] + query_.scores.transitions[i * labels_ + j];
  }

  [[nodiscard]] double opening(const Piece& piece, std::size_t j) const {
    if (opens_chain(piece)) return query_.scores.start[j];
    std::array<double, max_bundled_labels> entries{};
    for (std::size_t i = 0; i < labels_; ++i) entries[i] = entry(piece, i, j);
    return log_sum_exp(std::span(entries).first(labels_));
  }

  void solve(std::size_t part, Pieces pieces) {
    Bundle& bundle = set_.parts[part].bundle;
    for (std::size_t lane = 0; lane < pieces.size(); ++lane) {
      const Piece& piece = pieces[lane];
      double* const last = &bundle.log_states[(piece.length - 1) * bundle.row_size()];
      for (std::size_t j = 0; j < labels_; ++j) {
        bundle.log_states[j * lanes_ + lane] += opening(piece, j);
        if (piece.segment != Piece::whole)
          last[j * lanes_ + lane] += exits_[piece.segment * labels_ + j];
      }
    }
    if (query_.labels != nullptr) {
      make_room(bundle.best_labels, bundle.tile.rows * lanes_);
      kernels_.best_paths(bundle, query_.labels->data());
    } else if (query_.visit != nullptr) {
      hand_over_beliefs(part, pieces);
    } else {
      kernels_.log_partitions(bundle);
    }
    for (std::size_t lane = 0; lane < pieces.size(); ++lane) {
      if (pieces[lane].segment == Piece::whole)
        query_.log_totals[pieces[lane].chain] = bundle.log_totals[lane];
    }
  }

  void hand_over_beliefs(std::size_t part, Pieces pieces) {
    ChainSetPart& work = set_.parts[part];
    make_room(work.bundle.sums, work.bundle.tile.rows * work.bundle.row_size());
    kernels_.marginals(work.bundle);
    for (std::size_t lane = 0; lane < pieces.size(); ++lane) {
      const Piece& piece = pieces[lane];
      for (std::size_t j = 0; j < labels_; ++j) {
        const double marginal = work.bundle.rows[j * lanes_ + lane];
        if (opens_chain(piece)) {
          work.start_counts[j] += marginal;
        } else if (marginal > 0) {
          const double total = opening(piece, j);
          for (std::size_t i = 0; i < labels_; ++i)
            work.transition_counts[i * labels_ + j] +=
                marginal * std::exp(entry(piece, i, j) - total);
        }
      }
    }
    (*query_.visit)(part, work.bundle.tile, work.bundle.rows.data());
  }

  const BundleKernels& kernels_ = bundle_kernels();
  std::size_t lanes_ = kernels_.lanes;
  ChainSetState& set_;
  const ChainSetQuery& query_;
  std::size_t labels_;
  std::size_t segments_;
  Buffer<double> transfers_;  // [segment][label before][last label]
  Buffer<double> entries_;    // [segment][label before]: the log message from the left.
  Buffer<double> exits_;      // [segment][last label]: that from the right.
};

}  // namespace

void cut_into_pieces(ChainSetState& set) {
  const auto length_of = [&](std::size_t chain) {
    return set.starts[chain + 1] - set.starts[chain];
  };
  std::vector<std::size_t> places(longest_piece + 2);  // For a counting sort of the short chains.
  set.segment_starts = {0};
  for (std::size_t chain = 0; chain < set.num_chains(); ++chain) {
    const std::size_t length = length_of(chain);
    if (length <= longest_piece) {
      ++places[longest_piece - length + 1];
      continue;
    }
    const std::size_t count = (length + longest_piece - 1) / longest_piece;
    for (std::size_t s = 0, first = set.starts[chain]; s < count; ++s) {
      const std::size_t size = length / count + (s < length % count ? 1 : 0);
      set.pieces.push_back({chain, first, size, set.pieces.size()});
      first += size;
    }
    set.segment_starts.push_back(set.pieces.size());
  }
  places[0] = set.pieces.size();
  std::partial_sum(places.begin(), places.end(), places.begin());
  set.pieces.resize(places[longest_piece]);  // Empty chains are left out.
  for (std::size_t chain = 0; chain < set.num_chains(); ++chain) {
    const std::size_t length = length_of(chain);
    if (length == 0 || length > longest_piece) continue;
    set.pieces[places[longest_piece - length]++] = {chain, set.starts[chain], length, Piece::whole};
  }
}

void solve_in_bundles(ChainSetState& set, const ChainSetQuery& query) {
  BundledPass(set, query).run();
}

}  // namespace sepset
