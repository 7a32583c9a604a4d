#include "sepset/models/study/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace sepset {

double Value::number() const {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(held);
        return std::nan("");
      },
      held_);
}

std::string Value::text() const {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (!std::is_same_v<T, std::monostate>) return fmt::format("{}", held);
        return std::string();
      },
      held_);
}

Record::Record(std::initializer_list<Field> fields) {
  for (const auto& [key, value] : fields) set(key, value);
}

Record& Record::set(std::string_view key, Value value) {
  if (const auto found = std::ranges::find(fields_, key, &Field::first); found != fields_.end()) {
    found->second = std::move(value);
  } else {
    fields_.emplace_back(key, std::move(value));
  }
  return *this;
}

Record& Record::update(const Record& other) {
  for (const auto& [key, value] : other) set(key, value);
  return *this;
}

const Value& Record::operator[](std::string_view key) const {
  static const Value missing;
  const auto found = std::ranges::find(fields_, key, &Field::first);
  return found == fields_.end() ? missing : found->second;
}

std::vector<std::string> keys_of(const std::vector<Record>& records) {
  std::vector<std::string> keys;
  for (const Record& record : records) {
    for (const auto& [key, value] : record) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace sepset
