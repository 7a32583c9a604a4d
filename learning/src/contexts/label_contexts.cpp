#include "sepset/learning/contexts/label_contexts.hpp"

#include <algorithm>
#include <utility>

#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {
namespace {

constexpr State no_state = std::numeric_limits<State>::max();

void check(const ContextShape& shape) {
  const std::size_t labels = shape.num_labels;
  const auto& [types, joins, longest] = shape.segments;
  const auto is_pair = [&](LabelPair pair) { return pair.first < labels && pair.second < labels; };
  const auto is_type = [count = longest.size()](std::uint32_t type) { return type < count; };
  if (labels == 0 || (shape.has_triples && shape.pairs.empty()) ||
      !std::ranges::all_of(shape.pairs, is_pair) || (!types.empty() && types.size() != labels) ||
      joins.size() != types.size() * labels || !std::ranges::all_of(types, is_type) ||
      std::ranges::count(longest, 0) > 0) {
    throw Error("the pairs and segments do not fit the labels.");
  }
}

}  // namespace

LabelContexts::Context LabelContexts::first(Label label, bool goes_on) const {
  return {1, static_cast<std::uint32_t>(shape_.pairs.size()), goes_on, label};
}

LabelContexts::Context LabelContexts::after(const Context& context, Label label,
                                            bool goes_on) const {
  Context next{1, pair_of(context.label, label), goes_on, label};
  if (context.goes_on) {
    const std::size_t longest = shape_.segments.longest[shape_.segments.types[label]];
    next.length = static_cast<std::uint32_t>(std::min<std::size_t>(context.length, longest) + 1);
  }
  return next;
}

std::size_t LabelContexts::place(const Context& context) const {
  const std::size_t row = context.pair + (context.pair < shape_.pairs.size() ? 0 : context.label);
  return (row * lengths_ + context.length - 1) * 2 + (context.goes_on ? 1 : 0);
}

void LabelContexts::for_each_next(const Context* context, const AllowedTransitions& allowed,
                                  auto visit) const {
  const Label from = context != nullptr ? context->label : AllowedTransitions::boundary;
  for (Label label = 0; label < shape_.num_labels; ++label) {
    if (!allowed.allows(from, label)) continue;
    if (context != nullptr && context->goes_on != shape_.segments.continues(from, label)) continue;
    for (const bool goes_on : {false, true}) {
      if (goes_on && !may_go_on_[label]) continue;
      visit(context != nullptr ? after(*context, label, goes_on) : first(label, goes_on));
    }
  }
}

LabelContexts::LabelContexts(ContextShape shape, const AllowedTransitions& allowed)
    : shape_(std::move(shape)), lengths_(shape_.segments.longest_of_all() + 1) {
  check(shape_);
  const auto rows = static_cast<double>(shape_.num_labels + shape_.pairs.size());
  require_memory(64 * rows * static_cast<double>(shape_.num_labels + lengths_),
                 "the contexts of the labels");
  may_go_on_.resize(shape_.num_labels);
  for (std::size_t k = 0; k < shape_.segments.joins.size(); ++k) {
    if (shape_.segments.joins[k]) may_go_on_[k / shape_.num_labels] = true;
  }
  number_pairs();
  find_states(allowed);
  link_states(allowed);
  add_tables();
}

void LabelContexts::number_pairs() {
  const std::size_t labels = shape_.num_labels;
  const auto others = static_cast<std::uint32_t>(shape_.pairs.size());
  pair_numbers_.assign(labels * labels, others);
  for (std::uint32_t p = 0; p < others; ++p)
    pair_numbers_[shape_.pairs[p].first * labels + shape_.pairs[p].second] = p;
  if (!shape_.has_triples) return;
  triple_numbers_.resize(others * labels);
  for (std::uint32_t p = 0; p < others; ++p) {
    for (Label third = 0; third < labels; ++third) {
      const std::uint32_t next = pair_of(shape_.pairs[p].second, third);
      triple_numbers_[p * labels + third] = static_cast<std::uint32_t>(triples_.size());
      if (next != others) triples_.push_back({p, next});
    }
  }
}

void LabelContexts::find_states(const AllowedTransitions& allowed) {
  state_numbers_.assign((shape_.pairs.size() + shape_.num_labels) * lengths_ * 2, no_state);
  const auto reach = [&](const Context& context) {
    if (std::exchange(state_numbers_[place(context)], 0) == no_state) contexts_.push_back(context);
  };
  for_each_next(nullptr, allowed, reach);
  for (std::size_t done = 0; done < contexts_.size();) {
    const Context context = contexts_[done++];
    for_each_next(&context, allowed, reach);
  }
  if (contexts_.empty()) throw Impossible("no label may begin a sequence.");
  std::ranges::sort(contexts_);
  for (State s = 0; s < contexts_.size(); ++s) state_numbers_[place(contexts_[s])] = s;
}

// Once a segment has ended only its last label matters, but for a triple. So that label is a
// junction, and only the links within segments and those of triples leave single states.
void LabelContexts::link_states(const AllowedTransitions& allowed) {
  const auto states = static_cast<State>(contexts_.size());
  graph_.num_junctions = shape_.num_labels;
  graph_.may_start.resize(states);
  for_each_next(nullptr, allowed, [&](const Context& context) {
    graph_.may_start[state_numbers_[place(context)]] = true;
  });
  std::vector<bool> is_linked(shape_.num_labels);
  for (State s = 0; s < states; ++s) {
    const Context& context = contexts_[s];
    graph_.junctions.push_back(context.goes_on ? StateGraph::no_junction : context.label);
    graph_.may_end.push_back(!context.goes_on &&
                             allowed.allows(context.label, AllowedTransitions::boundary));
    for_each_next(&context, allowed, [&](const Context& next) {
      const bool is_own =
          context.goes_on || (shape_.has_triples && next.pair < shape_.pairs.size());
      if (!is_own && is_linked[context.label]) return;
      const State to = state_numbers_[place(next)];
      graph_.links.push_back({is_own ? s : states + context.label, to});
      link_weights_.push_back(weights_between(s, to));
    });
    if (!context.goes_on) is_linked[context.label] = true;
  }
}

void LabelContexts::add_tables() {
  const auto add = [&](Table table, auto entry_of) {
    tables_.push_back(table);
    auto& [size, entries] = graph_.tables.emplace_back();
    size = (table.rows - 1) * padded(table.columns) + table.columns;
    for (const Context& context : contexts_)
      entries.push_back(static_cast<std::uint32_t>(entry_of(context)));
  };
  add({ContextTable::labels, 1, shape_.num_labels}, [](const Context& c) { return c.label; });
  if (!shape_.pairs.empty())
    add({ContextTable::pairs, 1, shape_.pairs.size() + 1}, [](const Context& c) { return c.pair; });
  const Segmentation& segments = shape_.segments;
  if (segments.empty()) return;
  add({ContextTable::endings, 1, 2 * shape_.num_labels},
      [](const Context& c) { return 2 * c.label + (c.goes_on ? 0 : 1); });
  const std::size_t none = segments.longest.size();
  add({ContextTable::segments, segments.longest_of_all(), none + 1}, [&](const Context& c) {
    const std::uint32_t type = segments.types[c.label];
    const bool is_whole = !c.goes_on && c.length <= segments.longest[type];
    return is_whole ? (c.length - 1) * padded(none + 1) + type : none;
  });
}

LabelContexts::LinkWeights LabelContexts::weights_between(State from, State to) const {
  const Context& left = contexts_[from];
  const Context& right = contexts_[to];
  const bool is_triple =
      shape_.has_triples && std::max(left.pair, right.pair) < shape_.pairs.size();
  return {static_cast<std::uint32_t>(left.label * padded(shape_.num_labels) + right.label),
          is_triple ? triple_numbers_[left.pair * shape_.num_labels + right.label]
                    : static_cast<std::uint32_t>(triples_.size() + right.label)};
}

void LabelContexts::trace(std::span<const Label> labels, std::span<State> path) const {
  Context context{};
  for (std::size_t t = 0; t < labels.size(); ++t) {
    const bool goes_on =
        t + 1 < labels.size() && shape_.segments.continues(labels[t], labels[t + 1]);
    context = t == 0 ? first(labels[t], goes_on) : after(context, labels[t], goes_on);
    path[t] = state_numbers_[place(context)];
    if (path[t] == no_state) throw Error("the labels have a transition that is not allowed.");
  }
}

}  // namespace sepset
