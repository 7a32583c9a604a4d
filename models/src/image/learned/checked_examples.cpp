#include "learned/checked_examples.hpp"

#include <fmt/core.h>

#include <cmath>
#include <mutex>

#include "sepset/graph/support/error.hpp"

namespace sepset {

ImageExamples examples_of(std::vector<LabelledImage> images) {
  const auto shared = std::make_shared<const std::vector<LabelledImage>>(std::move(images));
  return {shared->size(), [shared](std::size_t index) { return (*shared)[index]; }};
}

namespace learned {

CheckedImage::CheckedImage(const ImageExamples& examples, std::size_t index,
                           std::size_t num_classes)
    : LabelledImage(examples.load(index)) {
  if (name.empty()) name = fmt::format("image {}", index + 1);
  if (labels_name.empty()) labels_name = name;
  const GridShape& shape = input.image.shape();
  if (input.image.empty() || labels.channels() != 1) {
    throw InputError(name, 0, "an example needs an image, and labels with one channel.");
  }
  if (labels.shape() != shape) {
    throw InputError(labels_name, 0,
                     fmt::format("the labels are {}, but the image is {}.", labels.shape().text(),
                                 shape.text()));
  }
  truth.resize(shape.pixels());
  std::vector<double> values(shape.width);
  for (std::size_t row = 0, p = 0; row < shape.rows(); ++row) {
    labels.read_row(row, values.data());
    for (const double value : values) {
      const bool is_class = value >= 0 && value < static_cast<double>(num_classes) &&
                            static_cast<State>(value) == value;
      if (value != examples.void_label && !is_class) {
        throw InputError(labels_name, 0,
                         fmt::format("{} has the label {}, but the classes are 0 to {}, and void "
                                     "is {}.",
                                     shape.place(p), value, num_classes - 1, examples.void_label));
      }
      truth[p++] = value == examples.void_label ? unmarked : static_cast<State>(value);
    }
  }
}

void for_each_image(const ImageExamples& examples, std::span<const std::size_t> indices,
                    std::size_t num_classes, const ThreadPool& pool, const std::stop_token& stop,
                    const std::function<void(std::size_t, const CheckedImage&)>& visit) {
  const auto run = [&](std::size_t k) {
    throw_if_cancelled(stop);
    const CheckedImage image(examples, indices[k], num_classes);
    try {
      visit(k, image);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      throw InputError(image.name, 0, error.what());
    }
  };
  std::mutex mutex;
  std::size_t first_fault = indices.size();
  std::exception_ptr fault;
  pool.for_each(indices.size(), [&](std::size_t k) {
    if (const std::scoped_lock lock(mutex); k > first_fault) return;
    try {
      run(k);
    } catch (const Error&) {
      const std::scoped_lock lock(mutex);
      if (k < first_fault) fault = std::current_exception();
      first_fault = std::min(first_fault, k);
    }
  });
  if (fault) std::rethrow_exception(fault);
}

std::vector<std::size_t> spread_indices(std::size_t size, std::size_t count) {
  std::vector<std::size_t> indices(std::min(size, count));
  for (std::size_t k = 0; k < indices.size(); ++k) indices[k] = k * size / indices.size();
  return indices;
}

}  // namespace learned
}  // namespace sepset
