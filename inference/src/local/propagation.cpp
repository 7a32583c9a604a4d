#include "local/propagation.hpp"

#include <algorithm>
#include <cmath>

#include "local/message_rows.hpp"

namespace sepset::local {
namespace {

// Calls visit(block, slot, lane) for every lane, spare ones too.
void for_each_lane(const Layout& layout, auto visit) {
  for (const Block& block : layout.blocks()) {
    for (const Slot& slot : layout.slots(block)) {
      for (std::size_t lane = 0; lane < block.width; ++lane) visit(block, slot, lane);
    }
  }
}

}  // namespace

template <class T>
Propagation<T>::Propagation(const FactorGraph& graph, const Layout& layout, const ThreadPool& pool,
                            const PropagationRule& rule)
    : graph_(graph),
      layout_(layout),
      pool_(pool),
      rule_(rule),
      potentials_(load_potentials<T>(graph, layout, pool, rule.weights)),
      addresses_(layout.message_addresses()),
      messages_(layout.sizes().messages + layout.lanes(), 0),
      beliefs_(layout.sizes().rows, 0),
      workspaces_(pool.size(), Workspace<T>(layout)),
      residuals_(pool.size()) {
  const MessageKernels<T>& kernels = message_kernels<T>();
  kernel_ = rule.semiring == Semiring::sum_product ? kernels.sum_product : kernels.max_product;
  if (rule.semiring == Semiring::sum_product) {
    const std::size_t lanes = layout.lanes();
    kernels.exponentiate(
        std::span(potentials_.tables).first(potentials_.tables.size() / lanes * lanes));
  }
  if (!rule.weights.empty()) {
    for_each_lane(layout, [&](const Block&, const Slot& slot, std::size_t lane) {
      weights_.push_back(static_cast<T>(rule.weights[layout.factors(slot)[lane]]));
    });
  }
  view_ = {.layout = &layout,
           .unary = potentials_.unary.data(),
           .tables = potentials_.tables.data(),
           .bands = potentials_.bands_or_null(),
           .weights = weights_.empty() ? nullptr : weights_.data(),
           .addresses = addresses_.data(),
           .messages = messages_.data(),
           .new_messages = messages_.data(),
           .beliefs = beliefs_.data(),
           .damping = 0,
           .floor = static_cast<T>(rule.floor),
           .message_in_logs = std::bind_front(&Propagation::message_in_logs, this)};

  for (const Block& block : layout.blocks()) {
    const T* const unary = &potentials_.unary[block.row];
    for (const Slot& slot : layout.slots(block)) {
      for (std::size_t at = 0; at < block.message_length(); ++at) {
        const T value = block.states == 2 ? unary[block.width + at] - unary[at] : unary[at];
        messages_[slot.message + at] = std::clamp(value, view_.floor, -view_.floor);
      }
    }
  }
}

template <class T>
void Propagation<T>::read_message(std::size_t address, std::size_t step,
                                  std::span<double> message) const {
  if (message.size() == 2) {
    message[0] = std::min<double>(0, -messages_[address]);
    message[1] = std::min<double>(0, messages_[address]);
    return;
  }
  for (std::size_t s = 0; s < message.size(); ++s) message[s] = messages_[address + s * step];
}

template <class T>
void Propagation<T>::write_message(std::size_t address, std::size_t step,
                                   std::span<const double> message) {
  const auto bounded = [&](double x) {
    return static_cast<T>(std::clamp(x, rule_.floor, -rule_.floor));
  };
  if (message.size() == 2) {
    messages_[address] = bounded(message[1] - message[0]);
    return;
  }
  const double peak = std::ranges::max(message);
  for (std::size_t s = 0; s < message.size(); ++s) {
    messages_[address + s * step] = bounded(message[s] - peak);
  }
}

template <class T>
void Propagation<T>::set_messages(const BpMessages& messages) {
  for_each_lane(layout_, [&](const Block& block, const Slot& slot, std::size_t lane) {
    write_message(slot.message + lane, block.width,
                  message_from(graph_, messages, layout_.factors(slot)[lane],
                               layout_.variables(block)[lane]));
  });
}

template <class T>
BpMessages Propagation<T>::messages() const {
  BpMessages messages = message_rows(graph_);
  for_each_lane(layout_, [&](const Block& block, const Slot& slot, std::size_t lane) {
    read_message(slot.message + lane, block.width,
                 message_from(graph_, messages, layout_.factors(slot)[lane],
                              layout_.variables(block)[lane]));
  });
  return messages;
}

template <class T>
void Propagation<T>::message_in_logs(const Block& block, const Slot& slot, std::size_t lane,
                                     T* row) const {
  const std::uint32_t f = layout_.factors(slot)[lane];
  const Variable v = layout_.variables(block)[lane];
  const auto [scope, table] = graph_.factor(f);
  FactorScores scores(graph_);
  scores.reset(f, rule_.weights.empty() ? 1 : rule_.weights[f], std::ranges::max(table));
  std::vector<double> incoming;
  auto link = layout_.links(slot).begin();
  for (const Variable u : scope) {
    if (u == v) continue;
    incoming.resize(link->states);
    read_message(addresses_[link->first_lane + lane], layout_.link_steps(*link)[lane], incoming);
    scores.add(u, incoming);
    ++link;
  }
  const std::span<const double> outgoing = scores.project(v, rule_.semiring);
  for (std::size_t s = 0; s < outgoing.size(); ++s)
    row[s * block.width + lane] = narrow<T>(outgoing[s]);
}

template <class T>
double Propagation<T>::update(const Block& block) {
  return kernel_(view_, {&block, 1}, workspaces_[0]);
}

template <class T>
double Propagation<T>::update_side_by_side(std::span<const Block> blocks) {
  std::ranges::fill(residuals_, 0);
  layout_.in_parallel(pool_, blocks, [this](std::size_t part, std::span<const Block> own) {
    residuals_[part] = kernel_(view_, own, workspaces_[part]);
  });
  return std::ranges::max(residuals_);
}

template <class T>
double Propagation<T>::update_class_by_class() {
  double residual = 0;
  for (std::size_t k = 0; k < layout_.num_classes(); ++k) {
    residual = std::max(residual, update_side_by_side(layout_.blocks(k)));
  }
  return residual;
}

template <class T>
double Propagation<T>::update_all_at_once() {
  next_messages_.resize(messages_.size(), 0);
  view_.new_messages = next_messages_.data();
  const double residual = update_side_by_side(layout_.blocks());
  messages_.swap(next_messages_);
  view_.messages = messages_.data();
  return residual;
}

template <class T>
FreeEnergy Propagation<T>::evaluate(Marginals& marginals) {
  marginals = variable_rows(graph_);
  std::vector<FreeEnergy> parts(pool_.size());
  layout_.in_parallel(pool_, layout_.blocks(), [&](std::size_t part, std::span<const Block> own) {
    parts[part] = message_kernels<T>().evaluate(view_, own, workspaces_[part]);
    for (const Block& block : own) {
      for (std::size_t lane = 0; lane < block.size; ++lane) {
        const std::span<double> row = marginals[layout_.variables(block)[lane]];
        double total = 0;
        for (std::size_t s = 0; s < row.size(); ++s) {
          row[s] = std::exp(double{beliefs_[block.row + s * block.width + lane]});
          total += row[s];
        }
        for (double& probability : row) probability /= total;
      }
    }
  });
  FreeEnergy total{potentials_.constant, potentials_.constant};
  for (const FreeEnergy& part : parts) {
    total.estimate += part.estimate;
    total.upper_bound += part.upper_bound;
  }
  // Far from a fixed point it can be tighter to count the assignments, none of which scores above
  // 0.
  double log_count = 0;
  for (const Block& block : layout_.blocks()) log_count += block.size * std::log(block.states);
  total.upper_bound = std::min(total.upper_bound, potentials_.constant + log_count);
  return total;
}

template class Propagation<float>;
template class Propagation<double>;

}  // namespace sepset::local
