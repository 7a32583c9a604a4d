#include "hmm/text_output.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sepset/graph/support/csv.hpp"

namespace sepset::cli {

void TextOutput::flush() {
  file_.write({pending_.data(), pending_.size()});
  pending_.clear();
}

void TextOutput::commit() {
  flush();
  file_.commit();
}

std::string TextOutput::quoted(const std::string& name) const {
  return is_json_ ? nlohmann::json(name).dump() : csv_cell(name);
}

std::vector<std::string> TextOutput::quoted(std::span<const std::string> names) const {
  std::vector<std::string> fields(names.size());
  std::ranges::transform(names, fields.begin(), [&](const auto& name) { return quoted(name); });
  return fields;
}

}  // namespace sepset::cli
