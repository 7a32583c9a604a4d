// The message-passing engines on models of the UAI competition.

#include <cmath>

#include "sepset/graph/files/evidence_file.hpp"
#include "sepset/graph/files/graph_file.hpp"
#include "sepset/graph/files/uai_result.hpp"
#include "sepset/inference/loopy_bp.hpp"
#include "sepset/inference/mean_field.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

double total_hellinger_distance(const Marginals& a, const Marginals& b) {
  double total = 0;
  for (std::size_t v = 0; v < a.size(); ++v) {
    double squares = 0;
    for (std::size_t s = 0; s < a[v].size(); ++s) {
      squares += std::pow(std::sqrt(a[v][s]) - std::sqrt(b[v][s]), 2);
    }
    total += std::sqrt(squares / 2);
  }
  return total;
}

}  // namespace

TEST_CASE("Loopy BP has libDAI's errors on published models, and the bounds enclose log Z") {
  const auto [name, libdai_error] = GENERATE(table<std::string, double>(
      {{"Promedus_14", 0.0975}, {"CSP_12", 0.0254}, {"DBN_11", 0.203}, {"linkage_11", 0.00429}}));
  CAPTURE(name);
  const auto path = data_path("graphs/uai/" + name + ".uai");
  if (!path) return;
  const NamedGraph named = read_graph(*path);
  const Evidence evidence = read_evidence(path->string() + ".evid", named).front();

  const LoopyBpResult bp = loopy_bp(named.graph, {.evidence = evidence});
  CHECK(bp.converged);
  const Marginals truth = read_uai_result(path->string() + ".MAR").marginals;
  const auto unobserved = static_cast<double>(truth.size() - evidence.observations.size());
  CHECK_THAT(total_hellinger_distance(bp.variables, truth) / unobserved,
             WithinRel(libdai_error, 0.005));

  const double log_partition = read_uai_result(path->string() + ".PR").log_partition;
  const double lower =
      mean_field(named.graph, {.evidence = evidence, .max_iterations = 20}).log_partition;
  CHECK(std::isfinite(lower));
  CHECK(lower < log_partition);
  CHECK(
      tree_reweighted_bp(named.graph, {.evidence = evidence, .max_iterations = 20}).log_partition >
      log_partition);
}

}  // namespace sepset::test
