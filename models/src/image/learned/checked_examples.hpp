#pragma once

#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/models/image/learned/examples.hpp"

namespace sepset::learned {

// An example whose labels fit its image. Void is `unmarked`.
struct CheckedImage : LabelledImage {
  CheckedImage(const ImageExamples& examples, std::size_t index, std::size_t num_classes);

  Assignment truth;
};

// Calls visit(k, image) for each k, with the image of indices[k], side by side. A fault is given
// the name of its image, and the one that is thrown is that of the first image with any.
void for_each_image(const ImageExamples& examples, std::span<const std::size_t> indices,
                    std::size_t num_classes, const ThreadPool& pool, const std::stop_token& stop,
                    const std::function<void(std::size_t, const CheckedImage&)>& visit);

// `count` of 0 ... size - 1, evenly spread; or all, if there are no more.
[[nodiscard]] std::vector<std::size_t> spread_indices(std::size_t size, std::size_t count);

}  // namespace sepset::learned
