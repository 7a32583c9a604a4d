#pragma once

#include "options.hpp"
#include "sepset/models/image/learned/training.hpp"

// The flags that train and eval have for images.
namespace sepset::cli {

void describe_folder(CLI::App& command, FolderOptions& folder);
void describe_image_training(CLI::App& command, ImageTrainingOptions& options);

}  // namespace sepset::cli
