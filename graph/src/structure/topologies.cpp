#include <algorithm>
#include <bit>
#include <utility>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/random.hpp"
#include "structure/topology_size.hpp"

// Boost's generators are not used: what they make of a seed changes between its versions, and they
// repeat edges.
namespace sepset {
namespace {

using Edges = std::vector<Edge>;

Variable pick(Random& random, std::size_t count) {
  return static_cast<Variable>(random.below(count));
}

// Unordered pairs of different variables, in a hash table with room for twice `expected`.
class EdgeSet {
 public:
  explicit EdgeSet(std::size_t expected) : keys_(std::bit_ceil(2 * expected + 1), vacant) {}

  [[nodiscard]] bool can_add(Variable a, Variable b) const {
    return a != b && keys_[slot(key(a, b))] == vacant;
  }
  bool add(Variable a, Variable b) {
    return a != b && std::exchange(keys_[slot(key(a, b))], key(a, b)) == vacant;
  }

 private:
  static constexpr std::uint64_t vacant = 0;

  static std::uint64_t key(Variable a, Variable b) {
    return std::uint64_t{std::min(a, b)} << 32 | std::max(a, b);
  }
  [[nodiscard]] std::size_t slot(std::uint64_t wanted) const {
    const std::size_t mask = keys_.size() - 1;
    std::size_t at = std::rotl(wanted * 0x9e3779b97f4a7c15, 32) & mask;
    while (keys_[at] != vacant && keys_[at] != wanted) at = (at + 1) & mask;
    return at;
  }

  Buffer<std::uint64_t> keys_;
};

void add_lattice(Variable rows, Variable columns, bool wrap, Edges& edges) {
  for (Variable row = 0, v = 0; row < rows; ++row) {
    for (Variable column = 0; column < columns; ++column, ++v) {
      if (column + 1 < columns) edges.push_back({v, v + 1});
      if (column + 1 == columns && wrap) edges.push_back({v - column, v});
      if (row + 1 < rows) edges.push_back({v, v + columns});
      if (row + 1 == rows && wrap) edges.push_back({column, v});
    }
  }
}

void add_complete(Variable n, Edges& edges) {
  for (Variable v = 1; v < n; ++v) {
    for (Variable u = 0; u < v; ++u) edges.push_back({u, v});
  }
}

// Each variable from k on forms a clique with its k earlier neighbours, whose edges lie side by
// side. A new variable joins all but one member of such a clique.
void add_k_tree(Variable n, Variable k, Random& random, Edges& edges) {
  add_complete(k + 1, edges);
  const std::size_t first_edge = edges.size() - k;
  for (Variable v = k + 1; v < n; ++v) {
    const Variable clique = pick(random, v - k);
    const Variable left_out = pick(random, k + 1);
    for (Variable i = 0; i < k; ++i) {
      if (i != left_out)
        edges.push_back({edges[first_edge + std::size_t{clique} * k + i].first, v});
    }
    if (left_out != k) edges.push_back({k + clique, v});
  }
}

// Joins a and b to the two ends of a random edge in its place, which keeps the other degrees.
bool splice(Variable a, Variable b, Random& random, EdgeSet& present, Edges& edges) {
  for (int attempt = 0; attempt < 1000 && !edges.empty(); ++attempt) {
    Edge& edge = edges[random.below(edges.size())];
    if (random.below(2) == 1) std::swap(edge.first, edge.second);
    const auto [c, d] = edge;
    if (!present.can_add(a, c) || !present.can_add(b, d)) continue;
    present.add(a, c);
    present.add(b, d);
    edge = {a, c};
    edges.push_back({b, d});
    return true;
  }
  return false;
}

// Pairs off `degree` stubs of each variable (Bollobás, 1980), and repairs loops and repeated edges.
// That can fail on the smallest graphs.
bool try_pairing(Variable n, Variable degree, Random& random, Edges& edges) {
  Buffer<Variable> stubs(std::size_t{n} * degree);
  for (std::size_t i = 0; i < stubs.size(); ++i) stubs[i] = static_cast<Variable>(i / degree);
  random.shuffle(std::span(stubs));
  EdgeSet present(stubs.size() / 2);
  Edges faulty;
  edges.clear();
  for (std::size_t i = 0; i < stubs.size(); i += 2) {
    (present.add(stubs[i], stubs[i + 1]) ? edges : faulty).push_back({stubs[i], stubs[i + 1]});
  }
  return std::ranges::all_of(
      faulty, [&](Edge edge) { return splice(edge.first, edge.second, random, present, edges); });
}

void add_regular(Variable n, Variable degree, Random& random, Edges& edges) {
  if (degree <= (n - 1) / 2) {
    while (!try_pairing(n, degree, random, edges)) continue;
    return;
  }
  // A dense graph has no room for repairs, but its complement has.
  Edges absent;
  add_regular(n, n - 1 - degree, random, absent);
  std::vector<bool> is_absent(std::size_t{n} * n);
  for (const auto [a, b] : absent)
    is_absent[std::size_t{std::min(a, b)} * n + std::max(a, b)] = true;
  add_complete(n, edges);
  std::erase_if(edges,
                [&](Edge edge) { return is_absent[std::size_t{edge.first} * n + edge.second]; });
}

// Jumps from edge to edge (Batagelj and Brandes, 2005). The gap is the largest g with
// (1 - p)^g > u, found bit by bit because std::log differs between libraries.
void add_erdos_renyi(Variable n, double probability, Random& random, Edges& edges) {
  std::vector<double> powers = {1 - probability};  // (1 - p)^(2^k)
  if (powers[0] == 1) return;
  while (powers.back() > 0x1p-53) powers.push_back(powers.back() * powers.back());
  std::uint64_t u = 0;
  for (Variable v = 1; v < n; ++u) {
    const double threshold = random.uniform();
    double power = 1;
    for (std::size_t k = powers.size(); k-- > 0;) {
      if (power * powers[k] <= threshold) continue;
      power *= powers[k];
      u += std::uint64_t{1} << k;
    }
    while (v < n && u >= v) u -= v++;
    if (v < n) edges.push_back({static_cast<Variable>(u), v});
  }
}

void add_small_world(Variable n, Variable degree, double probability, Random& random,
                     Edges& edges) {
  const Variable reach = degree / 2;
  const Variable num_distant = n - 1 - degree;
  EdgeSet shortcuts(std::size_t{n} * reach);
  std::vector<Variable> num_shortcuts(n);
  for (Variable v = 0; v < n; ++v) {
    const auto ahead = [&](std::size_t steps) { return static_cast<Variable>((v + steps) % n); };
    for (Variable step = 1; step <= reach; ++step) {
      Variable other = ahead(step);
      if (random.uniform() < probability && num_shortcuts[v] < num_distant) {
        do {
          other = ahead(reach + 1 + random.below(num_distant));
        } while (!shortcuts.add(v, other));
        ++num_shortcuts[v];
        ++num_shortcuts[other];
      }
      edges.push_back({v, other});
    }
  }
}

// A random end of a random edge is a variable drawn in proportion to its degree.
void add_scale_free(Variable n, Variable links, Random& random, Edges& edges) {
  add_complete(links + 1, edges);
  Buffer<Variable> last_joined_by(n, 0);
  for (Variable v = links + 1; v < n; ++v) {
    const std::size_t earlier = edges.size();
    while (edges.size() < earlier + links) {
      const std::size_t end = random.below(2 * earlier);
      const Variable other = end % 2 == 0 ? edges[end / 2].first : edges[end / 2].second;
      if (std::exchange(last_joined_by[other], v) != v) edges.push_back({other, v});
    }
  }
}

}  // namespace

Topology make_topology(const TopologyOptions& options) {
  const TopologySize size = size_of(options);
  const bool has_edge_set = options.shape == Shape::regular || options.shape == Shape::small_world;
  require_memory(4 * size.variables + (has_edge_set ? 48 : 8) * size.edges, "the graph's edges");
  const auto n = static_cast<Variable>(size.variables);
  const auto degree = static_cast<Variable>(options.degree);
  Random random(options.seed);
  Edges edges;
  edges.reserve(static_cast<std::size_t>(1.01 * size.edges));
  switch (options.shape) {
    case Shape::chain:
      add_lattice(1, n, false, edges);
      break;
    case Shape::tree:
      for (Variable v = 1; v < n; ++v) edges.push_back({pick(random, v), v});
      break;
    case Shape::grid:
    case Shape::torus: {
      const auto rows = static_cast<Variable>(options.size);
      add_lattice(rows, n / rows, options.shape == Shape::torus, edges);
      break;
    }
    case Shape::k_tree:
      add_k_tree(n, degree, random, edges);
      break;
    case Shape::complete:
      add_complete(n, edges);
      break;
    case Shape::regular:
      add_regular(n, degree, random, edges);
      break;
    case Shape::erdos_renyi:
      add_erdos_renyi(n, probability_of(options), random, edges);
      break;
    case Shape::small_world:
      add_small_world(n, degree, probability_of(options), random, edges);
      break;
    case Shape::scale_free:
      add_scale_free(n, degree, random, edges);
      break;
  }
  for (auto& [first, second] : edges) {
    if (first > second) std::swap(first, second);
  }
  return {n, std::move(edges)};
}

}  // namespace sepset
