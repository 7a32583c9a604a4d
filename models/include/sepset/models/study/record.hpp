#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace sepset {

// One cell of a result: nothing, a truth value, a whole or a real number, or text.
class Value {
 public:
  using Variant = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  Value() = default;
  Value(bool truth) : held_(truth) {}
  Value(std::integral auto number) : held_(static_cast<std::int64_t>(number)) {}
  Value(std::floating_point auto number) : held_(static_cast<double>(number)) {}
  Value(std::string text) : held_(std::move(text)) {}
  Value(std::string_view text) : held_(std::string(text)) {}
  Value(const char* text) : held_(std::string(text)) {}

  [[nodiscard]] const Variant& held() const { return held_; }
  [[nodiscard]] bool is_missing() const { return held_.index() == 0; }
  [[nodiscard]] bool is_text() const { return std::holds_alternative<std::string>(held_); }
  // A truth value is 0 or 1. Text and nothing are NaN.
  [[nodiscard]] double number() const;
  // A real number has the fewest digits that read back exactly. Nothing is empty.
  [[nodiscard]] std::string text() const;

  bool operator==(const Value&) const = default;

 private:
  Variant held_;
};

// Named values, in the order in which they were first set.
class Record {
 public:
  using Field = std::pair<std::string, Value>;

  Record() = default;
  Record(std::initializer_list<Field> fields);

  Record& set(std::string_view key, Value value);
  Record& update(const Record& other);
  // Missing if there is no such key.
  [[nodiscard]] const Value& operator[](std::string_view key) const;

  [[nodiscard]] bool empty() const { return fields_.empty(); }
  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.end(); }

  bool operator==(const Record&) const = default;

 private:
  std::vector<Field> fields_;
};

// Every key, in order of first appearance.
[[nodiscard]] std::vector<std::string> keys_of(const std::vector<Record>& records);

}  // namespace sepset
