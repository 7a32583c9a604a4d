// Sum-product and max-product on a bundle, compiled for every target.

#include "sepset/graph/support/simd_dispatch.hpp"

// GCC cannot tell that there is at least one label, and so fears that rows are left unset.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chain/set/kernels.cpp"
#include <hwy/foreach_target.h>

#include "chain/set/sweep-inl.hpp"
#include "sepset/graph/support/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE::bundled {
namespace {

HWY_INLINE Mask before(std::size_t row, V last) {
  return hn::Lt(splat(static_cast<double>(row)), last);
}

// As a constant for the commonest counts, whose messages then stay in registers.
HWY_INLINE auto with_labels(const Bundle& bundle, auto kernel) {
  if (bundle.labels == 2) return kernel(Count<2>());
  if (bundle.labels == 3) return kernel(Count<3>());
  if (bundle.labels == 4) return kernel(Count<4>());
  if (bundle.labels == 8) return kernel(Count<8>());
  return kernel(bundle.labels);
}

// Calls kernel(ring, labels) on scaled probabilities and, if it says that they failed, on logs.
HWY_INLINE void scaled_or_in_logs(const Bundle& bundle, auto kernel) {
  if (with_labels(bundle, [&](auto labels) HWY_ATTR { return kernel(Scaled<double>(), labels); }))
    return;
  kernel(LogSum<double>(), bundle.labels);
}

template <class Ring>
HWY_INLINE V import_states(const Bundle& bundle, auto labels, std::size_t row, V* states) {
  const double* const scores = &bundle.log_states[row * labels * width];
  return import_row<Ring>(
      labels, [&](std::size_t j) HWY_ATTR { return load(scores + j * width); }, states);
}

// The last state scores are added as logs, so a message is right however small its entries are.
template <class Ring>
HWY_INLINE void write_message(const Bundle& bundle, auto labels, const Sweep<Ring>& sweep, V offset,
                              double* message) {
  const V log_factor = hn::Add(sweep.log_factor(), offset);
  for (std::size_t j = 0; j < labels; ++j, message += width) {
    for (std::size_t lane = 0; lane < width; ++lane) {
      const std::size_t last = std::max<std::size_t>(bundle.tile.length[lane], 1) - 1;
      message[lane] = bundle.log_states[(last * labels + j) * width + lane];
    }
    store(hn::Add(hn::Add(sweep.log_incoming(j), log_factor), load(message)), message);
  }
}

template <class Ring>
HWY_INLINE bool agree(auto labels, const Sweep<Ring>* sweeps) {
  for (std::size_t k = 1; k < labels; ++k) {
    for (std::size_t j = 0; j < labels; ++j) {
      const V a = sweeps[0].incoming[j];
      const V b = sweeps[k].incoming[j];
      const V size = is_scaled<Ring> ? a : hn::Add(hn::Abs(shift_for(a)), splat(1.0));
      const Mask close = hn::Le(hn::Abs(hn::Sub(a, b)), hn::Mul(size, splat(4e-15)));
      if (!hn::AllTrue(Tag<double>(), hn::Or(close, hn::Eq(a, b)))) return false;
    }
  }
  return true;
}

// Most chains soon forget how they began. From then on the sweeps differ by a constant factor, to
// within rounding, and one goes on for all.
template <class Ring>
bool transfer_in(Bundle& bundle, auto labels) {
  constexpr std::size_t rows_between_comparisons = 8;
  const V last = last_rows(bundle.tile);
  const auto discard = [](const V* /*out*/, const V* /*sums*/) HWY_ATTR {};
  Sweep<Ring> sweeps[max_bundled_labels];
  V states[max_bundled_labels];
  for (std::size_t k = 0; k < labels; ++k) {
    const V peak = import_row<Ring>(
        labels,
        [&](std::size_t j) HWY_ATTR {
          return hn::Add(load(&bundle.log_states[j * width]),
                         load(&bundle.openings[(k * labels + j) * width]));
        },
        states);
    sweeps[k].start(labels);
    sweeps[k].step(bundle, labels, states, peak, before(0, last), discard);
  }
  std::size_t row = 1;
  bool merged = false;
  for (; row + 1 < bundle.tile.rows && !merged; ++row) {
    const V peak = import_states<Ring>(bundle, labels, row, states);
    for (std::size_t k = 0; k < labels; ++k)
      sweeps[k].step(bundle, labels, states, peak, before(row, last), discard);
    merged = row % rows_between_comparisons == 0 && agree(labels, sweeps);
  }
  Sweep<Ring> common = sweeps[0];
  for (; row + 1 < bundle.tile.rows; ++row) {
    const V peak = import_states<Ring>(bundle, labels, row, states);
    common.step(bundle, labels, states, peak, before(row, last), discard);
  }
  for (std::size_t k = 0; k < labels; ++k) {
    const V offset = merged ? hn::Sub(sweeps[k].log_factor(), sweeps[0].log_factor()) : splat(0.0);
    write_message(bundle, labels, merged ? common : sweeps[k], offset,
                  &bundle.messages[k * labels * width]);
    common.accurate &= sweeps[k].accurate;
  }
  return common.accurate;
}

template <class Ring, bool KeepsRows>
bool forward(Bundle& bundle, auto labels) {
  const V last = last_rows(bundle.tile);
  Sweep<Ring> sweep;
  sweep.start(labels);
  for (std::size_t row = 0; row + 1 < bundle.tile.rows; ++row) {
    V states[max_bundled_labels];
    const V peak = import_states<Ring>(bundle, labels, row, states);
    sweep.step(bundle, labels, states, peak, before(row, last),
               [&](const V* out, const V* sums) HWY_ATTR {
                 for (std::size_t j = 0; KeepsRows && j < labels; ++j) {
                   const std::size_t at = (row * labels + j) * width;
                   store(out[j], &bundle.rows[at]);
                   if (!std::is_same_v<Ring, MaxPlus<double>>) store(sums[j], &bundle.sums[at]);
                 }
               });
  }
  write_message(bundle, labels, sweep, splat(0.0), bundle.messages.data());
  using Logs = std::conditional_t<is_scaled<Ring>, LogSum<double>, Ring>;
  const auto entry = [&](std::size_t j) HWY_ATTR { return load(&bundle.messages[j * width]); };
  store(sum_over<Logs>(labels, entry), bundle.log_totals.data());
  return sweep.accurate;
}

// p(y_t = i, y_t+1 = j) = p(y_t+1 = j) out(t, i) transition(i, j) / sum(t, j)
template <class Ring>
HWY_INLINE void step_back(Bundle& bundle, auto labels, std::size_t row, V* marginals) {
  const double* const matrix =
      is_scaled<Ring> ? bundle.scaled_transitions.data() : bundle.log_transitions;
  const double* const outs = &bundle.rows[row * labels * width];
  double* const counts = bundle.pair_counts.data();
  V next[max_bundled_labels];
  V sums[max_bundled_labels];
  for (std::size_t j = 0; j < labels; ++j) {
    sums[j] = load(&bundle.sums[(row * labels + j) * width]);
    sums[j] = is_scaled<Ring> ? hn::Max(sums[j], splat(least_scaled)) : shift_for(sums[j]);
    next[j] = is_scaled<Ring> ? hn::Div(marginals[j], sums[j]) : marginals[j];
  }
  for (std::size_t i = 0; i < labels; ++i) {
    const V out = load(outs + i * width);
    marginals[i] = sum_over<Scaled<double>>(labels, [&](std::size_t j) HWY_ATTR {
      V pair = Ring::times(out, splat(matrix[i * labels + j]));
      if constexpr (!is_scaled<Ring>) pair = exp_or_zero(hn::Sub(pair, sums[j]));
      pair = hn::Mul(pair, next[j]);
      double* const count = counts + (i * labels + j) * width;
      store(hn::Add(load(count), pair), count);
      return pair;
    });
  }
}

template <class Ring>
void smooth(Bundle& bundle, auto labels) {
  // Below this, a marginal may be nothing but the trace of scores that were raised.
  const V negligible = splat(is_scaled<Ring> ? 1e-100 : 0.0);
  const V last = last_rows(bundle.tile);
  const V shift = shift_for(load(bundle.log_totals.data()));
  V at_end[max_bundled_labels];
  V marginals[max_bundled_labels];
  for (std::size_t j = 0; j < labels; ++j) {
    at_end[j] = exp_or_zero(hn::Sub(load(&bundle.messages[j * width]), shift));
    marginals[j] = splat(0.0);
  }
  // Log Z may be so large that its rounding shows in the total.
  const V total =
      sum_over<Scaled<double>>(labels, [&](std::size_t j) HWY_ATTR { return at_end[j]; });
  for (std::size_t j = 0; j < labels; ++j)
    at_end[j] = hn::Div(at_end[j], hn::Max(total, splat(least_scaled)));

  for (std::size_t row = bundle.tile.rows; row-- > 0;) {
    if (row + 1 < bundle.tile.rows) step_back<Ring>(bundle, labels, row, marginals);
    const Mask ends = hn::Eq(splat(static_cast<double>(row)), last);
    for (std::size_t j = 0; j < labels; ++j) {
      marginals[j] = hn::IfThenElse(ends, at_end[j], marginals[j]);
      store(hn::IfThenElseZero(hn::Gt(marginals[j], negligible), marginals[j]),
            &bundle.rows[(row * labels + j) * width]);
    }
  }
}

// Ties go to the lowest label.
HWY_INLINE V best_label(auto labels, auto score) {
  V peak = score(0);
  V label = splat(0.0);
  for (std::size_t i = 1; i < labels; ++i) {
    const V candidate = score(i);
    label = hn::IfThenElse(hn::Gt(candidate, peak), splat(static_cast<double>(i)), label);
    peak = hn::Max(peak, candidate);
  }
  return label;
}

// row[label]. For so few labels, permuting or choosing is quicker than gathering.
HWY_INLINE V pick(auto labels, const double* row, V label) {
#if HWY_TARGET == HWY_AVX3
  if (labels <= width) {
    const Tag<double> tag;
    const auto indices = hn::IndicesFromVec(tag, hn::ConvertTo(Tag<std::int64_t>(), label));
    return hn::TableLookupLanes(hn::MaskedLoad(hn::FirstN(tag, labels), tag, row), indices);
  }
#endif
  V choice = splat(row[0]);
  for (std::size_t j = 1; j < labels; ++j)
    choice = hn::IfThenElse(hn::Eq(label, splat(static_cast<double>(j))), splat(row[j]), choice);
  return choice;
}

void backtrack(Bundle& bundle, auto labels) {
  const V last = last_rows(bundle.tile);
  V label =
      best_label(labels, [&](std::size_t j) HWY_ATTR { return load(&bundle.messages[j * width]); });
  store(label, &bundle.best_labels[(bundle.tile.rows - 1) * width]);
  for (std::size_t row = bundle.tile.rows - 1; row-- > 0;) {
    const auto best_before = [&](auto transition) HWY_ATTR {
      return best_label(labels, [&](std::size_t i) HWY_ATTR {
        return hn::Add(load(&bundle.rows[(row * labels + i) * width]),
                       transition(bundle.log_transitions + i * labels));
      });
    };
    const auto before_label = [&](std::size_t j) HWY_ATTR {
      return best_before([&](const double* into) HWY_ATTR { return splat(into[j]); });
    };
    // With two labels, it pays to answer for both before the label is known.
    const V previous =
        labels == 2
            ? hn::IfThenElse(hn::Eq(label, splat(0.0)), before_label(0), before_label(1))
            : best_before([&](const double* into) HWY_ATTR { return pick(labels, into, label); });
    label = hn::IfThenElse(before(row, last), previous, label);
    store(label, &bundle.best_labels[row * width]);
  }
}

void write_paths(const Bundle& bundle, Label* path) {
  const Tile tile = bundle.tile;
  const hn::Rebind<std::int32_t, Tag<double>> narrow;
  static_assert(sizeof(Label) == sizeof(std::int32_t));
  const std::size_t whole = std::ranges::min(std::span(tile.length).first(width)) / width * width;
  columns_to_rows(whole, bundle.best_labels.data(),
                  [&](std::size_t lane, std::size_t row, V labels) HWY_ATTR {
                    hn::StoreU(hn::DemoteTo(narrow, labels), narrow,
                               reinterpret_cast<std::int32_t*>(path + tile.first[lane] + row));
                  });
  for (std::size_t lane = 0; lane < width; ++lane) {
    for (std::size_t row = whole; row < tile.length[lane]; ++row)
      path[tile.first[lane] + row] = static_cast<Label>(bundle.best_labels[row * width + lane]);
  }
}

bool are_valid(const double* scores, std::size_t count) {
  Mask valid = hn::FirstN(Tag<double>(), width);
  for (std::size_t k = 0; k < count; k += width)
    valid = hn::And(valid, hn::Lt(load(scores + k), splat(infinity<double>)));
  return hn::AllTrue(Tag<double>(), valid);
}

void transfer(Bundle& bundle, Plus plus) {
  if (plus == Plus::max) {
    with_labels(bundle,
                [&](auto labels) HWY_ATTR { transfer_in<MaxPlus<double>>(bundle, labels); });
  } else {
    scaled_or_in_logs(bundle, [&](auto ring, auto labels)
                                  HWY_ATTR { return transfer_in<decltype(ring)>(bundle, labels); });
  }
}

void log_partitions(Bundle& bundle) {
  scaled_or_in_logs(bundle, [&](auto ring, auto labels) HWY_ATTR {
    return forward<decltype(ring), false>(bundle, labels);
  });
}

void marginals(Bundle& bundle) {
  scaled_or_in_logs(bundle, [&](auto ring, auto labels) HWY_ATTR {
    if (!forward<decltype(ring), true>(bundle, labels)) return false;
    smooth<decltype(ring)>(bundle, labels);
    return true;
  });
}

void best_paths(Bundle& bundle, Label* path) {
  with_labels(bundle, [&](auto labels) HWY_ATTR {
    forward<MaxPlus<double>, true>(bundle, labels);
    backtrack(bundle, labels);
  });
  write_paths(bundle, path);
}

void tile_to_window(const Tile& tile, std::size_t labels, const double* numbers,
                    const Window& window) {
  for (std::size_t row = 0; row < tile.rows; ++row, numbers += labels * width) {
    double* rows[width];
    for (std::size_t lane = 0; lane < width; ++lane)
      rows[lane] = window.row(tile.position(row, lane));
    columns_to_rows(labels, numbers, [&](std::size_t lane, std::size_t j, V part) HWY_ATTR {
      if (row < tile.length[lane]) store(part, rows[lane] + j);
    });
  }
}

void window_to_tile(const Tile& tile, std::size_t labels, const Window& window, double* numbers) {
  const Buffer<double> zeros(tile.length[width - 1] < tile.rows ? window.stride : 0, 0);
  for (std::size_t row = 0; row < tile.rows; ++row, numbers += labels * width) {
    const double* rows[width];
    for (std::size_t lane = 0; lane < width; ++lane)
      rows[lane] = row < tile.length[lane] ? window.row(tile.first[lane] + row) : zeros.data();
    rows_to_columns(labels, [&](std::size_t lane) { return rows[lane]; }, numbers);
  }
}

}  // namespace
}  // namespace sepset::HWY_NAMESPACE::bundled
HWY_AFTER_NAMESPACE();

namespace sepset::HWY_NAMESPACE {

constexpr BundleKernels bundle_table = {
    bundled::width,     bundled::are_valid,  bundled::transfer,       bundled::log_partitions,
    bundled::marginals, bundled::best_paths, bundled::tile_to_window, bundled::window_to_tile};

}  // namespace sepset::HWY_NAMESPACE

#if HWY_ONCE
namespace sepset {

const BundleKernels& bundle_kernels() {
  static const BundleKernels* const chosen = SEPSET_DISPATCH(bundle_table);
  return *chosen;
}

}  // namespace sepset
#endif
