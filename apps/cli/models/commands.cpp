#include "commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "general/commands.hpp"
#include "image/commands.hpp"
#include "sequence/commands.hpp"

namespace sepset::cli {

void run(const Train& train, const Common& common) {
  if (is_folder(train.data)) return run_on_images(train, common);
  refuse_image_options(common);
  if (is_graph_data(train.data, common)) return run_on_graphs(train, common);
  run_on_sequences(train, common);
}

void run(const Tag& tag, const Common& common) {
  if (is_image_model(tag.model))
    throw InputError(tag.model, 0, "this is a model of images. Use `sepset segment --model`.");
  if (is_graph_model(tag.model)) return run_on_graphs(tag, common);
  refuse_graphs(tag.model, tag.data, common);
  if (tag.keep_labels) throw Error("--keep-labels is for a model of graphs.");
  run_on_sequences(tag, common);
}

void run(const Eval& eval, const Common& common) {
  if (is_image_model(eval.model) || is_folder(eval.data)) return run_on_images(eval, common);
  refuse_image_options(common);
  if (is_graph_model(eval.model)) return run_on_graphs(eval, common);
  refuse_graphs(eval.model, eval.tagged.empty() ? eval.data : eval.tagged, common);
  run_on_sequences(eval, common);
}

void run(const Inspect& inspect, const Common& common) {
  if (is_image_model(inspect.model)) return run_on_images(inspect, common);
  if (is_graph_model(inspect.model)) return run_on_graphs(inspect, common);
  run_on_sequences(inspect, common);
}

void refuse_other_options(const Common& common, std::string_view family,
                          std::initializer_list<std::string_view> suitable) {
  const std::initializer_list<std::string_view> general = {"--threads", "--quiet", "--json",
                                                           "--output"};
  for (const std::string& option : common.given) {
    if (std::ranges::count(suitable, option) + std::ranges::count(general, option) == 0)
      throw Error(fmt::format("{} does not apply to {}.", option, family));
  }
}

}  // namespace sepset::cli
