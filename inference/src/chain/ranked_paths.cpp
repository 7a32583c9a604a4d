// The n best paths, by Lawler's (1972) partition. Every path but the best is a detour from a
// better one: it agrees with that path after some position, has another label there, and before
// it takes the best way to that label. Each path found offers detours at the positions before its
// own, so the search costs O(n * length * labels) however many ties there are.

#include <algorithm>
#include <set>

#include "chain/trellis.hpp"

namespace sepset {
namespace {

struct Detour {
  double loss;  // How far the path's score is below the best.
  std::size_t parent;
  std::size_t position;
  Label label;

  auto operator<=>(const Detour&) const = default;
};

// Offers the detours from `path`, which came from `origin`, and keeps the best `wanted` of all.
template <class T>
void offer_detours(const Trellis<T>& trellis, const Path& path, const Detour& origin,
                   std::size_t index, std::size_t wanted, std::set<Detour>& detours) {
  for (std::size_t t = 0; t < origin.position; ++t) {
    const T* const best = &trellis.best[t * trellis.stride];
    const T* const into =
        t + 1 == trellis.length
            ? nullptr
            : &trellis.log_transitions
                   .backward[t * trellis.matrix_step() + path[t + 1] * trellis.stride];
    const auto score = [&](Label j) -> double { return into ? best[j] + into[j] : best[j]; };
    const double reference = origin.loss + score(path[t]);
    for (Label j = 0; j < trellis.labels; ++j) {
      const double loss = reference - score(j);
      const double worst = detours.size() < wanted ? -forbidden : detours.rbegin()->loss;
      if (j == path[t] || loss >= worst) continue;
      detours.insert({loss, index, t, j});
      if (detours.size() > wanted) detours.erase(std::prev(detours.end()));
    }
  }
}

}  // namespace

template <class T>
std::vector<Path> ranked_paths(const Trellis<T>& trellis, Path best, std::size_t count) {
  std::vector<Path> paths;
  paths.push_back(std::move(best));
  std::set<Detour> detours;
  Detour taken{.loss = 0, .position = trellis.length};
  while (paths.size() < count) {
    offer_detours(trellis, paths.back(), taken, paths.size() - 1, count - paths.size(), detours);
    if (detours.empty()) break;
    taken = detours.extract(detours.begin()).value();
    Path path = paths[taken.parent];
    path[taken.position] = taken.label;
    chain_kernels<T>().backtrack(trellis, taken.position, path.data());
    paths.push_back(std::move(path));
  }
  return paths;
}

template std::vector<Path> ranked_paths(const Trellis<float>&, Path, std::size_t);
template std::vector<Path> ranked_paths(const Trellis<double>&, Path, std::size_t);

}  // namespace sepset
