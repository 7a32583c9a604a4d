#include "graph/compiled_graphs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "features/term_compiler.hpp"
#include "graph/single_moves.hpp"
#include "sepset/graph/support/budget.hpp"

namespace sepset::crf {
namespace {

// Runs `task` side by side, and rethrows the error of the lowest index, whatever the threads did.
void for_each_in_order(const ThreadPool& pool, std::size_t count, const std::stop_token& stop,
                       const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(pool.size());
  pool.for_ranges(count, [&](std::size_t part, std::size_t begin, std::size_t end) {
    try {
      for (std::size_t k = begin; k < end; ++k) {
        throw_if_cancelled(stop);
        task(k);
      }
    } catch (const Error&) {
      errors[part] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

SchemaLayout checked_layout(const GraphSchema& schema) {
  schema.check();
  return SchemaLayout(schema);
}

void refuse_hidden(const GraphExamples& examples, std::size_t graph, GraphLoss loss) {
  const bool skips_gaps =
      loss == GraphLoss::pseudo_likelihood && examples.num_labellings(graph) > 1;
  if (!is_local(loss) || skips_gaps) return;
  for (std::size_t k = 0; k < examples.num_labellings(graph); ++k) {
    const std::span<const State> labels = examples.labels(graph, k);
    const auto found = std::ranges::find(labels, hidden_state);
    if (found == labels.end()) continue;
    throw Error(fmt::format(
        "{}: variable {} is hidden, but the loss {} needs every label. Use auto, trw or "
        "contrastive-divergence.",
        examples.name(graph, k), found - labels.begin(), name_of(loss)));
  }
}

// Labels that are only impossible together with the hidden variables are left to inference.
void refuse_forbidden(const GraphExamples& examples, std::size_t graph, const Wiring& wiring) {
  if (wiring.forbidden_scores().empty()) return;
  std::vector<bool> is_forbidden(wiring.num_scores());
  for (const std::uint32_t score : wiring.forbidden_scores()) is_forbidden[score] = true;
  const GraphStructure& structure = wiring.structure();
  for (std::size_t k = 0; k < examples.num_labellings(graph); ++k) {
    const std::span<const State> labels = examples.labels(graph, k);
    const auto is_hidden = [&](Variable v) { return labels[v] == hidden_state; };
    for (Variable v = 0; v < labels.size(); ++v) {
      if (is_hidden(v) || !is_forbidden[v * structure.stride() + labels[v]]) continue;
      throw Error(fmt::format("{}: label {} of variable {} is forbidden.", examples.name(graph, k),
                              labels[v], v));
    }
    for (std::size_t f = 0; f < structure.num_factors(); ++f) {
      const std::span<const Variable> scope = structure.scope(f);
      if (std::ranges::any_of(scope, is_hidden) || !is_forbidden[structure.entry(f, labels)])
        continue;
      throw Error(fmt::format("{}: the labels of variables {} are forbidden together.",
                              examples.name(graph, k), fmt::join(scope, ", ")));
    }
  }
}

void refuse_wide(const GraphExamples& examples, std::size_t graph, const GraphStructure& structure,
                 std::size_t threads) {
  if (structure.is_forest()) return;
  const StructureCost cost = structure.exact_cost();
  if (cost.seconds <= most_exact_seconds &&
      cost.bytes * static_cast<double>(threads) <= Budget().bytes()) {
    return;
  }
  throw Error(fmt::format(
      "{}: the graph is too wide for the loss exact. At width {}, each pass over it needs about "
      "{:.2g} s and {}. Use auto, bethe, trw or pseudo-likelihood.",
      examples.name(graph), cost.width, cost.seconds, format_bytes(cost.bytes)));
}

// Whether the loss relies on single moves, or might, where forbidden entries can block them.
bool blocks_moves(const GraphSchema& schema, const GraphExamples& examples, std::size_t graph,
                  const Wiring& wiring, GraphLoss loss) {
  const bool needs_moves =
      loss == GraphLoss::pseudo_likelihood || loss == GraphLoss::contrastive_divergence;
  const bool may_choose = loss == GraphLoss::automatic && examples.num_labellings(graph) > 1;
  if ((!needs_moves && !may_choose) || wiring.forbidden_scores().empty() ||
      single_moves_connect(schema, examples, graph)) {
    return false;
  }
  if (may_choose) return true;
  throw Error(fmt::format(
      "{}: the loss {} changes one variable at a time, but forbidden entries may keep such changes "
      "from reaching every allowed state. Use auto, exact or bethe.",
      examples.name(graph), name_of(loss)));
}

// `seconds` is what one run of inference may take in any case.
GraphMethod method_for(GraphLoss loss, const GraphStructure& structure, double seconds) {
  using enum GraphMethod;
  switch (loss) {
    case GraphLoss::exact:
      return exact;
    case GraphLoss::mean_field:
      return mean_field;
    case GraphLoss::contrastive_divergence:
      return gibbs;
    case GraphLoss::trw:
      return structure.is_forest() ? exact : tree_reweighted;
    case GraphLoss::bethe:
    case GraphLoss::pseudo_likelihood:
    case GraphLoss::piecewise:
      return structure.is_forest() ? exact : bethe;
    default:
      return is_cheap(structure, seconds) ? exact : bethe;
  }
}

// A labelling with hidden variables needs a run of its own, like each that is to be decoded.
double inference_runs(const GraphExamples& examples, GraphLoss loss) {
  std::size_t runs = decodes(loss) ? 0 : examples.num_graphs();
  for (std::size_t g = 0; g < examples.num_graphs(); ++g) {
    for (std::size_t k = 0; k < examples.num_labellings(g); ++k) {
      runs += decodes(loss) || has_hidden(examples.labels(g, k)) ? 1 : 0;
    }
  }
  return static_cast<double>(std::max<std::size_t>(runs, 1));
}

}  // namespace

bool is_cheap(const GraphStructure& structure, double seconds) {
  if (structure.is_forest()) return true;
  double loopy_seconds = 0;
  for (std::size_t f = 0; f < structure.num_factors(); ++f) {
    double entries = 1;
    for (const Variable v : structure.scope(f))
      entries *= static_cast<double>(structure.num_states(v));
    loopy_seconds += 2e-7 + 1e-9 * entries;
  }
  const double most = std::max(seconds, loopy_seconds);
  // No junction tree is faster than this, and the search for one takes far longer.
  if (2e-5 + 1e-6 * static_cast<double>(structure.num_variables()) > most) return false;
  const StructureCost cost = structure.exact_cost();
  return cost.seconds <= most && cost.bytes <= Budget().bytes() / 16;
}

CompiledGraphs::CompiledGraphs(const GraphSchema& schema, const GraphExamples& examples,
                               const GraphTrainingOptions& options)
    : layout(checked_layout(schema)) {
  constexpr double seconds_of_a_cheap_pass = 0.05;
  const ThreadPool pool(options.fit.threads);
  const auto for_each = [&](std::size_t count, const auto& task) {
    for_each_in_order(pool, count, options.fit.stop, task);
  };
  const std::size_t graphs = examples.num_graphs();
  std::vector<GraphTables> tables(graphs);
  for_each(graphs, [&](std::size_t g) {
    examples.check(schema, g);
    examples.check_labels(schema, g);
    refuse_hidden(examples, g, options.loss);
    tables[g] = GraphTables(layout, examples, g);
  });

  std::vector<std::size_t> wiring_of(graphs);
  std::vector<std::size_t> first_graphs;
  std::unordered_map<std::u32string_view, std::size_t> known;
  for (std::size_t g = 0; g < graphs; ++g) {
    const auto [found, is_new] = known.try_emplace(tables[g].signature, first_graphs.size());
    if (is_new) first_graphs.push_back(g);
    wiring_of[g] = found->second;
  }
  wirings.resize(first_graphs.size());
  for_each(wirings.size(), [&](std::size_t k) {
    const std::size_t g = first_graphs[k];
    wirings[k] = std::make_unique<const Wiring>(schema, layout, examples, g, tables[g]);
    if (options.loss != GraphLoss::exact) return;
    refuse_wide(examples, g, wirings[k]->structure(), std::min(pool.size(), graphs));
  });
  std::vector<std::atomic<bool>> is_blocked(wirings.size());
  for_each(graphs, [&](std::size_t g) {
    const std::size_t k = wiring_of[g];
    refuse_forbidden(examples, g, *wirings[k]);
    if (blocks_moves(schema, examples, g, *wirings[k], options.loss)) is_blocked[k] = true;
  });

  std::vector<GraphMethod> methods(wirings.size());
  const double runs = inference_runs(examples, options.loss);
  for_each(wirings.size(), [&](std::size_t k) {
    const double seconds = is_blocked[k] ? seconds_of_a_needed_pass : seconds_of_a_cheap_pass;
    methods[k] = method_for(options.loss, wirings[k]->structure(), seconds / runs);
  });
  pieces.reserve(graphs);
  for (std::size_t g = 0; g < graphs; ++g) {
    const std::size_t k = wiring_of[g];
    if (methods[k] == GraphMethod::exact && !is_local(options.loss)) ++exact_graphs;
    if (examples.num_variables(g) == 0) continue;
    add_pieces({g, wirings[k].get(), options.loss, methods[k]}, examples, !is_blocked[k], pieces);
  }
  if (std::ranges::none_of(pieces, [](const Piece& piece) { return piece.importance > 0; })) {
    throw Error("there are no labelled variables to learn from.");
  }

  selection = select_weights(schema, layout, examples, options);
  const auto walk = [&](std::size_t g, auto add, auto end_row) {
    tables[g].walk(
        layout, examples,
        [&](std::size_t row, float value, const GroupLayout& /*group*/) { add(row, value); },
        end_row);
  };
  features =
      compile_terms(selection.placement, graphs, !examples.features().values.empty(), pool, walk);
}

}  // namespace sepset::crf
