// A report's rows, for programs and spreadsheets.

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sepset/graph/support/csv.hpp"
#include "sepset/models/study/report.hpp"

namespace sepset {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Record& record) {
  Json object = Json::object();
  for (const auto& [key, value] : record) {
    object[key] = std::visit(
        []<class T>(const T& held) {
          if constexpr (!std::is_same_v<T, std::monostate>) return Json(held);
          return Json();
        },
        value.held());
  }
  return object;
}

}  // namespace

std::string to_csv(const Report& report) {
  std::vector<std::string> keys = keys_of(report.rows);
  const std::size_t own = keys.size();
  for (const auto& [key, value] : report.settings) {
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  }
  std::vector<std::string> cells(keys.size());
  std::ranges::transform(keys, cells.begin(), csv_cell);
  std::string text = fmt::format("{}\n", fmt::join(cells, ","));
  for (const Record& row : report.rows) {
    for (std::size_t k = 0; k < keys.size(); ++k) {
      const Value& value = (k < own ? row : report.settings)[keys[k]];
      cells[k] = value.is_text()              ? csv_cell(value.text())
                 : std::isnan(value.number()) ? ""
                                              : value.text();
    }
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return text;
}

std::string to_json(const Report& report) {
  Json object = {{"title", report.title},
                 {"findings", report.findings},
                 {"settings", json_of(report.settings)},
                 {"rows", Json::array()}};
  for (const Record& row : report.rows) object["rows"].push_back(json_of(row));
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sepset
