#pragma once

#include "models/commands.hpp"

namespace sepset::cli {

[[nodiscard]] bool is_graph_data(const std::string& path, const Common& common);
[[nodiscard]] bool is_graph_model(const std::string& path);
// For commands that would take each line of such data for a token.
void refuse_graphs(const std::string& model, const std::string& path, const Common& common);

void run_on_graphs(const Train& train, const Common& common);
void run_on_graphs(const Tag& tag, const Common& common);
void run_on_graphs(const Eval& eval, const Common& common);
void run_on_graphs(const Inspect& inspect, const Common& common);

}  // namespace sepset::cli
