// The best paths through a lattice: backtracking, and Lawler's partition as for a plain chain.

#include <algorithm>
#include <set>

#include "sparse_chain/lattice.hpp"

namespace sepset {
namespace {

template <class T>
class PathFinder {
 public:
  explicit PathFinder(const Lattice<T>& lattice) : lattice_(lattice) {}

  std::vector<Path> find(std::size_t count) {
    std::vector<Path> paths;
    Detour taken{.position = lattice_.length};
    Path path(lattice_.length);
    while (true) {
      backtrack(taken.position, path);
      paths.push_back(std::move(path));
      if (paths.size() >= count) return paths;
      offer_detours(paths.back(), taken, paths.size() - 1, count - paths.size());
      if (detours_.empty()) return paths;
      taken = detours_.extract(detours_.begin()).value();
      path = paths[taken.parent];
      path[taken.position] = taken.state;
    }
  }

  [[nodiscard]] double log_score(const Path& path) const {
    double sum = 0;
    for (std::size_t t = 0; t < path.size(); ++t) {
      sum += lattice_.log_states[t * lattice_.stride + path[t]];
      if (t + 1 < path.size()) sum += lattice_.links[taken_by(path, t).link];
    }
    return sum;
  }

 private:
  using Arrival = typename Lattice<T>::Arrival;
  // Follows its parent after `position`, and before it takes the best way to `state`.
  struct Detour {
    double loss = 0;  // How far the path's score is below the best.
    std::size_t parent = 0;
    std::size_t position = 0;
    State state = 0;

    auto operator<=>(const Detour&) const = default;
  };

  // The states at t that lead to the path's state after it.
  [[nodiscard]] std::span<const Arrival> choices(const Path& path, std::size_t t) const {
    return lattice_.arrivals[t + 1 < path.size() ? path[t + 1] : lattice_.graph->num_states()];
  }
  [[nodiscard]] Arrival taken_by(const Path& path, std::size_t t) const {
    return *std::ranges::find(choices(path, t), path[t], &Arrival::from);
  }
  [[nodiscard]] T score(std::size_t t, Arrival choice) const {
    const T link = t + 1 < lattice_.length ? lattice_.links[choice.link] : 0;
    return lattice_.best[t * lattice_.width + choice.from] + link;
  }

  void backtrack(std::size_t position, Path& path) const {
    for (std::size_t t = position; t-- > 0;) {
      T highest = forbidden;
      for (const Arrival choice : choices(path, t)) {
        if (score(t, choice) <= highest) continue;
        highest = score(t, choice);
        path[t] = choice.from;
      }
      if (highest == forbidden) throw Impossible();
    }
  }

  // Keeps the best `wanted` of all.
  void offer_detours(const Path& path, const Detour& origin, std::size_t index,
                     std::size_t wanted) {
    for (std::size_t t = 0; t < origin.position; ++t) {
      const double reference = origin.loss + score(t, taken_by(path, t));
      for (const Arrival choice : choices(path, t)) {
        const double loss = reference - score(t, choice);
        const double worst = detours_.size() < wanted ? -forbidden : detours_.rbegin()->loss;
        if (choice.from == path[t] || loss >= worst) continue;
        detours_.insert({loss, index, t, choice.from});
        if (detours_.size() > wanted) detours_.erase(std::prev(detours_.end()));
      }
    }
  }

  const Lattice<T>& lattice_;
  std::set<Detour> detours_;
};

}  // namespace

template <class T>
std::vector<Path> ranked_paths(const Lattice<T>& lattice, std::size_t count) {
  return PathFinder<T>(lattice).find(count);
}

template <class T>
double log_score(const Lattice<T>& lattice, const Path& path) {
  return PathFinder<T>(lattice).log_score(path);
}

template double log_score(const Lattice<float>&, const Path&);
template double log_score(const Lattice<double>&, const Path&);
template std::vector<Path> ranked_paths(const Lattice<float>&, std::size_t);
template std::vector<Path> ranked_paths(const Lattice<double>&, std::size_t);

}  // namespace sepset
