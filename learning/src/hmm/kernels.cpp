// Densities and their sufficient statistics, a position in each lane. Compiled for every target.

#include "hmm/kernels.hpp"

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hmm/kernels.cpp"
#include <hwy/foreach_target.h>

#include "sepset/graph/support/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

using V = Vec<double>;
constexpr std::size_t width = lanes<double>;

HWY_INLINE auto is_present(V x) { return hn::Eq(x, x); }

// Calls visit(states, where a row of the tile begins, the offset in a table of each lane's symbol).
HWY_INLINE void for_each_row(const SymbolTile& input, auto visit) {
  const Tile tile = input.tile;
  const std::size_t full_rows = std::ranges::min(std::span(tile.length).first(width));
  const auto offset = [symbols = input.symbols, missing = input.num_symbols, stride = input.stride](
                          std::size_t at) { return std::min(symbols[at], missing) * stride; };
  const auto with_states = [&](auto states) HWY_ATTR {
    for (std::size_t row = 0; row < full_rows; ++row) {
      visit(states, row * states * width,
            [&](std::size_t lane) { return offset(tile.first[lane] + row); });
    }
    for (std::size_t row = full_rows; row < tile.rows; ++row) {
      visit(states, row * states * width,
            [&](std::size_t lane) { return offset(tile.position(row, lane)); });
    }
  };
  input.states == 2 ? with_states(Count<2>()) : with_states(input.states);
}

void look_up(const SymbolTile& input, const double* table, double* scores) {
  for_each_row(input, [=](auto states, std::size_t at, auto offset) HWY_ATTR {
    rows_to_columns(states, [&](std::size_t lane) { return table + offset(lane); }, scores + at);
  });
}

void add_to_table(const SymbolTile& input, const double* marginals, double* table) {
  for_each_row(input, [=](auto states, std::size_t at, auto offset) HWY_ATTR {
    columns_to_rows(states, marginals + at, [&](std::size_t lane, std::size_t j, V part) HWY_ATTR {
      double* const sums = table + offset(lane) + j;
      store(hn::Add(load(sums), part), sums);
    });
  });
}

NumberTile gather(const HmmObservations& observations, const Tile& tile,
                  std::span<const double> means, Buffer<double>& room) {
  const std::size_t size = observations.dimensions;
  make_room(room, tile.rows * size * width);
  const double* runs[width];
  for (std::size_t lane = 0; lane < width; ++lane)
    runs[lane] = &observations.values[tile.first[lane] * size];
  const std::size_t full_rows = std::ranges::min(std::span(tile.length).first(width));
  double* to = room.data();
  for (std::size_t k = 0; k < full_rows * size; ++k) {
    for (const double* run : runs) *to++ = run[k];
  }
  for (std::size_t row = full_rows; row < tile.rows; ++row, to += size * width) {
    for (std::size_t lane = 0; lane < width; ++lane) {
      const double* const x = &observations.values[tile.position(row, lane) * size];
      for (std::size_t d = 0; d < size; ++d) to[d * width + lane] = x[d];
    }
  }
  return {room.data(), tile.rows, size, means.size() / size, means.data()};
}

// scores(row, density) = Sum_d term(x_d, the index of the density and d), over the x_d present.
HWY_INLINE void sum_over_dimensions(const NumberTile tile, double* scores, auto term) {
  const double* values = tile.values;
  for (std::size_t row = 0; row < tile.rows; ++row, values += tile.dimensions * width) {
    for (std::size_t c = 0, k = 0; c < tile.densities; ++c, scores += width) {
      V sum = splat(0.0);
      for (std::size_t d = 0; d < tile.dimensions; ++d, ++k) {
        const V x = load(values + d * width);
        sum = hn::IfThenElse(is_present(x), hn::Add(sum, term(x, k)), sum);
      }
      store(sum, scores);
    }
  }
}

void diagonal_scores(const NumberTile& tile, const double* whiteners, const double* log_peaks,
                     double* scores) {
  sum_over_dimensions(tile, scores, [=, means = tile.means](V x, std::size_t k) HWY_ATTR {
    const V z = hn::Mul(hn::Sub(x, splat(means[k])), splat(whiteners[k]));
    return hn::MulAdd(hn::Mul(z, z), splat(-0.5), splat(log_peaks[k]));
  });
}

void poisson_scores(const NumberTile& tile, const double* log_rates, double* scores) {
  sum_over_dimensions(tile, scores, [=, rates = tile.means](V x, std::size_t k) HWY_ATTR {
    const V gain = hn::IfThenElseZero(hn::Gt(x, splat(0.0)), hn::Mul(x, splat(log_rates[k])));
    return hn::Sub(gain, splat(rates[k]));
  });
}

void full_scores(const NumberTile& tile, const double* whiteners, const double* log_peaks,
                 double* scores) {
  const std::size_t size = tile.dimensions;
  Buffer<double> offsets(size * width);
  for (std::size_t row = 0; row < tile.rows; ++row) {
    const double* const values = tile.values + row * size * width;
    for (std::size_t c = 0; c < tile.densities; ++c, scores += width) {
      V squares = splat(0.0);
      for (std::size_t i = 0; i < size; ++i) {
        store(hn::Sub(load(values + i * width), splat(tile.means[c * size + i])),
              &offsets[i * width]);
        const double* const whitener = whiteners + (c * size + i) * size;
        V z = splat(0.0);
        for (std::size_t j = 0; j <= i; ++j)
          z = hn::MulAdd(load(&offsets[j * width]), splat(whitener[j]), z);
        squares = hn::MulAdd(z, z, squares);
      }
      const V score = hn::MulAdd(squares, splat(-0.5), splat(log_peaks[c]));
      store(hn::IfThenElseZero(is_present(score), score), scores);
    }
  }
}

// Calls visit(offset of the state's vector, term, peak), where term(m) is the weighted density of
// component m over exp(peak).
HWY_INLINE void for_each_mixture(const double* components, std::span<const double> log_weights,
                                 std::size_t count, std::size_t rows, auto visit) {
  for (std::size_t row = 0, at = 0; row < rows; ++row) {
    for (std::size_t first = 0; first < log_weights.size(); first += count, at += width) {
      const auto score = [&](std::size_t m) HWY_ATTR {
        return hn::Add(load(components + at * count + m * width), splat(log_weights[first + m]));
      };
      V peak = splat(std::numeric_limits<double>::lowest());
      for (std::size_t m = 0; m < count; ++m) peak = hn::Max(peak, score(m));
      visit(at, [&](std::size_t m) HWY_ATTR { return exp_or_zero(hn::Sub(score(m), peak)); }, peak);
    }
  }
}

void mix(const double* components, std::span<const double> log_weights, std::size_t count,
         std::size_t rows, double* scores) {
  for_each_mixture(
      components, log_weights, count, rows, [&](std::size_t at, auto term, V peak) HWY_ATTR {
        V total = splat(0.0);
        for (std::size_t m = 0; m < count; ++m) total = hn::Add(total, term(m));
        const V score = hn::Add(peak, hn::Log(Tag<double>(), total));
        store(hn::IfThenElse(hn::Gt(total, splat(0.0)), score, splat(forbidden)), scores + at);
      });
}

void share_out(double* components, std::span<const double> log_weights, std::size_t count,
               std::size_t rows, const double* marginals) {
  for_each_mixture(components, log_weights, count, rows,
                   [&](std::size_t at, auto term, V /*peak*/) HWY_ATTR {
                     double* const shares = components + at * count;
                     V total = splat(0.0);
                     for (std::size_t m = 0; m < count; ++m) {
                       store(term(m), shares + m * width);
                       total = hn::Add(total, load(shares + m * width));
                     }
                     const V scale = hn::Div(load(marginals + at), hn::Max(total, splat(1.0)));
                     for (std::size_t m = 0; m < count; ++m)
                       store(hn::Mul(load(shares + m * width), scale), shares + m * width);
                   });
}

HWY_INLINE V value_at(const NumberTile& tile, std::size_t row, std::size_t d) {
  return load(tile.values + (row * tile.dimensions + d) * width);
}

// x - mean, or 0 if x is missing.
HWY_INLINE V offset_of(V x, double mean) {
  return hn::IfThenElseZero(is_present(x), hn::Sub(x, splat(mean)));
}

void add_moments(const NumberTile& tile, const double* weights, double* sums) {
  for (std::size_t c = 0; c < tile.densities; ++c) {
    for (std::size_t d = 0; d < tile.dimensions; ++d, sums += num_moments) {
      V moments[num_moments] = {splat(0.0), splat(0.0), splat(0.0)};
      for (std::size_t row = 0; row < tile.rows; ++row) {
        const V x = value_at(tile, row, d);
        const V weight = load(weights + (row * tile.densities + c) * width);
        const V offset = offset_of(x, tile.means[c * tile.dimensions + d]);
        const V weighted = hn::Mul(weight, offset);
        moments[0] = hn::Add(moments[0], hn::IfThenElseZero(is_present(x), weight));
        moments[1] = hn::Add(moments[1], weighted);
        moments[2] = hn::MulAdd(weighted, offset, moments[2]);
      }
      for (std::size_t m = 0; m < num_moments; ++m) sums[m] += lane_sum(moments[m]);
    }
  }
}

void add_cross_moments(const NumberTile& tile, const double* weights, double* sums) {
  const std::size_t size = tile.dimensions;
  for (std::size_t c = 0; c < tile.densities; ++c) {
    const double* const mean = tile.means + c * size;
    for (std::size_t i = 1; i < size; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        V sum = splat(0.0);
        for (std::size_t row = 0; row < tile.rows; ++row) {
          const V product = hn::Mul(offset_of(value_at(tile, row, i), mean[i]),
                                    offset_of(value_at(tile, row, j), mean[j]));
          sum = hn::MulAdd(load(weights + (row * tile.densities + c) * width), product, sum);
        }
        sums[(c * size + i) * size + j] += lane_sum(sum);
      }
    }
  }
}

}  // namespace

constexpr EmissionKernels emission_table = {
    look_up,     add_to_table, gather,    diagonal_scores, poisson_scores,
    full_scores, mix,          share_out, add_moments,     add_cross_moments};

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

const EmissionKernels& emission_kernels() {
  static const EmissionKernels* const chosen = SEPSET_DISPATCH(emission_table);
  return *chosen;
}

}  // namespace sepset
#endif
