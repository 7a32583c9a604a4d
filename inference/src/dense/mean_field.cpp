#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "dense/messages.hpp"
#include "dense/packed_costs.hpp"
#include "sepset/inference/dense_mean_field.hpp"
#include "sepset/inference/results.hpp"

namespace sepset {
namespace {

using dense::tile_size;

// The lattices' vertices are left out: they are usually few, and are checked once they are known.
void check_memory(const DenseField& field, const DenseOptions& options) {
  std::size_t numbers = 1 + field.num_labels() * (options.tolerance > 0 ? 3 : 1);
  for (const DenseTerm& term : field.terms)
    numbers += 2 * (term.kernel.dimensions(field.shape()) + 1);
  const double bytes = 4.0 * static_cast<double>(numbers) * static_cast<double>(field.num_pixels());
  const std::string job = fmt::format("the dense CRF, with {} labels on an image that is {},",
                                      field.num_labels(), field.shape().text());
  if (options.budget.memory == 0) return require_memory(bytes, job);
  if (bytes <= options.budget.bytes()) return;
  throw OverBudget(fmt::format("{} would need {} of memory, and the budget is {}.", job,
                               format_bytes(bytes), format_bytes(options.budget.bytes())));
}

float largest_difference(std::span<const float> left, const float* right) {
  float largest = 0;
  for (std::size_t k = 0; k < left.size(); ++k)
    largest = std::max(largest, std::abs(left[k] - right[k]));
  return largest;
}

}  // namespace

// Q is never stored. One pass over the tiles slices the messages, forms Q, and splats it again.
struct DenseMeanField::Engine {
  Engine(const DenseField& field, const DenseOptions& options)
      : pool(options.budget.threads),
        shape(field.shape()),
        labels(field.num_labels()),
        tiling(shape, pool),
        unary(field.unary, pool) {
    const auto fits = [&](const GaussianFilter& given) {
      return given.lattice().tiling() == tiling;
    };
    if (!options.filters.empty() && (options.filters.size() != field.terms.size() ||
                                     !std::ranges::all_of(options.filters, fits))) {
      throw Error(
          "there must be a filter for each term, built for the same shape and number of threads.");
    }
    for (std::size_t k = 0; k < field.terms.size(); ++k) {
      throw_if_cancelled(options.budget.stop);
      const DenseTerm& term = field.terms[k];
      if (term.weight == 0) continue;
      terms.emplace_back(
          term,
          options.filters.empty() ? GaussianFilter(term.kernel, shape, pool) : options.filters[k],
          labels);
    }
  }

  // Calls visit(part, tile, costs), where Q is the softmin of each row of costs.
  void for_each_tile(auto start_part, auto visit) const {
    tiling.for_parts(pool, [&](std::size_t part, std::size_t begin, std::size_t end) {
      start_part(part);
      Buffer<float> costs(tile_size * stride);
      for (std::size_t tile = begin; tile < end; ++tile) {
        kernels.pad(tiling.packed(unary.values.data(), labels, tile), HUGE_VALF, costs.data(),
                    stride);
        for (const dense::Messages& term : terms) {
          if (has_messages) term.add_to(part, tile, costs.data());
        }
        visit(part, tile, costs.data());
      }
    });
  }

  void step() {
    const auto clear = [&](std::size_t part) {
      for (dense::Messages& term : terms) term.clear(part);
    };
    for_each_tile(clear, [&](std::size_t part, std::size_t tile, float* rows) {
      kernels.softmin(rows, stride);
      for (dense::Messages& term : terms) term.collect(part, tile, rows);
    });
    for (dense::Messages& term : terms) term.finish(pool);
    has_messages = true;
  }

  // Either may be empty.
  void read(std::span<State> best, std::span<float> probabilities) const {
    for_each_tile([](std::size_t /*part*/) {},
                  [&](std::size_t /*part*/, std::size_t tile, float* rows) {
                    const std::size_t count = tiling.pixels_in(tile);
                    if (!best.empty()) {
                      std::array<State, tile_size> found;
                      kernels.cheapest(rows, found.data(), stride);
                      std::copy_n(found.begin(), count, &best[tiling.first_pixel(tile)]);
                    }
                    if (probabilities.empty()) return;
                    kernels.softmin(rows, stride);
                    kernels.pack(rows, count, labels,
                                 &probabilities[tiling.first_pixel(tile) * labels], stride);
                  });
  }

  const dense::Kernels& kernels = dense::kernels();
  ThreadPool pool;
  GridShape shape;
  std::size_t labels;
  std::size_t stride = dense::stride_for(labels);
  dense::Tiling tiling;
  dense::PackedCosts unary;
  std::vector<dense::Messages> terms;
  bool has_messages = false;
};

DenseMeanField::DenseMeanField(const DenseField& field, const DenseOptions& options) {
  field.check();
  check_memory(field, options);
  engine_ = std::make_unique<Engine>(field, options);
}

DenseMeanField::DenseMeanField(DenseMeanField&&) noexcept = default;
DenseMeanField& DenseMeanField::operator=(DenseMeanField&&) noexcept = default;
DenseMeanField::~DenseMeanField() = default;

void DenseMeanField::step() { engine_->step(); }

Assignment DenseMeanField::labels() const {
  Assignment best(engine_->shape.pixels());
  engine_->read(best, {});
  return best;
}

PixelMarginals DenseMeanField::marginals() const {
  PixelMarginals result = PixelMarginals::allocate(engine_->shape, engine_->labels);
  engine_->read({}, result.probabilities);
  return result;
}

double DenseMeanField::free_energy() const {
  const Buffer<float> q = marginals().probabilities;
  double total = engine_->unary.lowered_by;
  for (std::size_t at = 0; at < q.size(); ++at) {
    if (q[at] > 0) total += q[at] * (engine_->unary.values[at] + std::log(q[at]));
  }
  for (const dense::Messages& term : engine_->terms) total += term.mean_energy(q, engine_->pool);
  return total;
}

DenseResult mean_field(const DenseField& field, const DenseOptions& options) {
  if (!(options.tolerance >= 0)) {
    throw Error(fmt::format("the tolerance is {}, but must be 0 or more.", options.tolerance));
  }
  const Deadline deadline(options.budget);
  DenseMeanField solver(field, options);
  DenseResult result{.converged = solver.engine_->terms.empty()};
  PixelMarginals before;
  if (options.tolerance > 0) before = solver.marginals();
  while (!deadline.passed() && result.iterations < options.max_iterations && !result.converged) {
    solver.step();
    ++result.iterations;
    if (options.tolerance > 0) {
      PixelMarginals after = solver.marginals();
      result.converged =
          largest_difference(after.probabilities, before.probabilities.data()) <= options.tolerance;
      before = std::move(after);
    }
    if (options.progress) options.progress(result.iterations);
  }
  before = {};
  result.labels.resize(field.num_pixels());
  // The costs are not needed again, so the marginals take their place.
  Buffer<float>& costs = solver.engine_->unary.values;
  solver.engine_->read(result.labels, std::span(costs).first(options.marginals ? costs.size() : 0));
  if (options.marginals) result.marginals = {field.shape(), field.num_labels(), std::move(costs)};
  return result;
}

}  // namespace sepset
