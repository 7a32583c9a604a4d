#pragma once

#include <cstddef>
#include <iterator>
#include <span>
#include <vector>

namespace sepset {

// Rows of different lengths in one flat array.
template <class T>
class Ragged {
 public:
  // Each returns the new row, which is valid until the next is added.
  std::span<T> add_row(std::size_t length, const T& value = {}) {
    values_.resize(values_.size() + length, value);
    return close_row();
  }
  template <std::ranges::common_range Row>
  std::span<T> add_row(const Row& row) {
    values_.insert(values_.end(), std::begin(row), std::end(row));
    return close_row();
  }
  void reserve(std::size_t rows, std::size_t values) {
    starts_.reserve(rows + 1);
    values_.reserve(values);
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  std::span<T> operator[](std::size_t row) {
    return {values_.data() + starts_[row], values_.data() + starts_[row + 1]};
  }
  std::span<const T> operator[](std::size_t row) const {
    return {values_.data() + starts_[row], values_.data() + starts_[row + 1]};
  }

  // All rows, end to end, and where one starts among them.
  [[nodiscard]] std::span<T> values() { return values_; }
  [[nodiscard]] std::span<const T> values() const { return values_; }
  [[nodiscard]] std::size_t start(std::size_t row) const { return starts_[row]; }

  bool operator==(const Ragged&) const = default;

 private:
  std::span<T> close_row() {
    starts_.push_back(values_.size());
    return (*this)[size() - 1];
  }

  std::vector<T> values_;
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace sepset
