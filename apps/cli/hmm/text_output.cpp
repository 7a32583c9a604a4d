#include "hmm/text_output.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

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
  if (is_json_) return nlohmann::json(name).dump();
  if (name.find_first_of(",;|\"\n\r\t ") == std::string::npos) return name;
  std::string field = "\"";
  for (const char c : name) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

std::vector<std::string> TextOutput::quoted(std::span<const std::string> names) const {
  std::vector<std::string> fields(names.size());
  std::ranges::transform(names, fields.begin(), [&](const auto& name) { return quoted(name); });
  return fields;
}

}  // namespace sepset::cli
