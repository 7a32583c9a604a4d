#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace sepset {

// A function of a FactorGraph's tables that remembers its latest values, so that a table which many
// factors share is not read for each of them.
template <class Function>
class TableMemo {
 public:
  explicit TableMemo(Function function) : function_(function) {}

  auto operator()(std::span<const double> table) {
    constexpr std::size_t smallest_kept = 5;  // Less is read as quickly as it is looked up.
    if (table.size() < smallest_kept) return function_(table);
    const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(table.data()) * 0x9E3779B97F4A7C15;
    Entry& entry = entries_[hash >> (64 - bits)];
    if (entry.table != table.data()) entry = {table.data(), function_(table)};
    return entry.value;
  }

 private:
  static constexpr int bits = 7;
  struct Entry {
    const double* table;
    std::invoke_result_t<Function, std::span<const double>> value;
  };

  Function function_;
  std::array<Entry, 1 << bits> entries_{};
};

}  // namespace sepset
