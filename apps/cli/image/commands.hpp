#pragma once

#include "models/commands.hpp"

namespace sepset::cli {

[[nodiscard]] bool is_folder(const std::string& path);
// For the other families, which would ignore them.
void refuse_image_options(const Common& common);

void run_on_images(const Train& train, const Common& common);
void run_on_images(const Eval& eval, const Common& common);
void run_on_images(const Inspect& inspect, const Common& common);

}  // namespace sepset::cli
