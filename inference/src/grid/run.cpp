#include "grid/run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sepset::local {

template <class T>
Buffer<T> GridRun<T>::zeros(std::size_t rows) const {
  Buffer<T> array(layout.array_size(rows));
  pool.for_ranges(array.size(), [&](std::size_t, std::size_t begin, std::size_t end) {
    std::fill(array.data() + begin, array.data() + end, 0);
  });
  return array;
}

template <class T>
std::vector<std::size_t> GridRun<T>::key(std::string_view engine) const {
  const GridShape& shape = layout.shape;
  return {std::hash<std::string_view>()(engine),
          shape.width,
          shape.height,
          shape.depth,
          layout.block.states,
          layout.slots.size(),
          layout.lanes,
          sizeof(T)};
}

template <class T>
Buffer<T> GridRun<T>::resume(GridWarmStart* start, std::string_view engine) const {
  if (start == nullptr) return {};
  GridWarmStart taken = std::exchange(*start, {});
  return taken.key == key(engine) ? std::move(std::get<Buffer<T>>(taken.numbers)) : Buffer<T>();
}

template <class T>
void GridRun<T>::keep(GridWarmStart* start, std::string_view engine, Buffer<T> numbers) const {
  if (start == nullptr) return;
  start->key = key(engine);
  std::get<Buffer<T>>(start->numbers) = std::move(numbers);
}

template <class T>
std::vector<double> GridRun<T>::sweep(GridKernel<T> kernel, GridOrder order) {
  throw_if_cancelled(stop_);
  view.order = order;
  std::vector<double> values;
  const auto visit = [&](std::span<const GridPart> parts) {
    if (parts.empty()) return;
    const std::size_t first = values.size();
    values.resize(first + parts.size());
    const auto run = [&](std::size_t k, std::size_t /*begin*/, std::size_t /*end*/) {
      if (k < parts.size()) values[first + k] = kernel(view, parts[k], workspaces[k]);
    };
    parts.size() == 1 ? run(0, 0, 0) : pool.for_ranges(pool.size(), run);
  };
  visit(order == GridOrder::backward ? layout.seams : layout.bands);
  visit(order == GridOrder::backward ? layout.bands : layout.seams);
  return values;
}

template <class T>
double GridRun<T>::total(GridKernel<T> kernel, GridOrder order) {
  const std::vector<double> values = sweep(kernel, order);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

template <class T>
double GridRun<T>::largest(GridKernel<T> kernel, GridOrder order) {
  return std::ranges::max(sweep(kernel, order));
}

template <class T>
void GridRun<T>::cool(std::size_t left, std::size_t sweeps) {
  const double share = left == 0 ? 0 : static_cast<double>(left) / static_cast<double>(sweeps);
  view.inverse_temperature = static_cast<T>(std::pow(std::clamp(dearest_edge_, 1.0, 1e3), -share));
}

template <class T>
Assignment GridRun<T>::labels(const Buffer<T>& states) const {
  Assignment result(layout.shape.pixels());
  for_each_block([&](std::size_t b) {
    layout.for_each_pixel(b, [&](std::size_t lane, std::size_t pixel) {
      result[pixel] = static_cast<State>(states[b * layout.lanes + lane]);
    });
  });
  return result;
}

template <class T>
void GridRun<T>::set_labels(const Assignment& labels, Buffer<T>& states) const {
  for_each_block([&](std::size_t b) {
    layout.for_each_pixel(b, [&](std::size_t lane, std::size_t pixel) {
      states[b * layout.lanes + lane] = static_cast<T>(labels[pixel]);
    });
  });
}

template <class T>
PixelMarginals GridRun<T>::finish(const Buffer<T>& beliefs) {
  unary_ = Buffer<T>();
  view.unary = nullptr;
  const std::size_t labels = layout.block.states;
  const std::size_t lanes = layout.lanes;
  PixelMarginals result = PixelMarginals::allocate(layout.shape, labels);
  for_each_block([&](std::size_t b) {
    layout.for_each_pixel(b, [&](std::size_t lane, std::size_t pixel) {
      const T* const from = &beliefs[b * labels * lanes + lane];
      float* const to = &result.probabilities[pixel * labels];
      for (std::size_t a = 0; a < labels; ++a) to[a] = static_cast<float>(from[a * lanes]);
    });
  });
  return result;
}

template class GridRun<float>;
template class GridRun<double>;

}  // namespace sepset::local
