#pragma once

#include <algorithm>
#include <memory>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/input_file.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/string_table.hpp"

// Files of numbers and arrays, which begin with a magic and a version, and end with a checksum.
namespace sepset {

struct BinaryFormat {
  std::string_view magic;
  std::uint64_t latest_version;
  std::string_view noun;    // For messages.
  std::string_view advice;  // For one who gave another kind of file.

  // False for a pipe, which cannot be read twice, and for a file that is missing.
  [[nodiscard]] bool is_format_of(const std::filesystem::path& path) const;
};

// Kept up as the bytes pass, while they are still in cache.
class Checksum {
 public:
  Checksum();
  ~Checksum();
  void add(std::span<const char> bytes);
  [[nodiscard]] std::uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class BinaryWriter {
 public:
  BinaryWriter(OutputFile& file, const BinaryFormat& format, std::uint64_t version);

  void number(std::uint64_t value) { bytes({reinterpret_cast<const char*>(&value), sizeof value}); }
  void array(const auto& values) {
    number(values.size());
    bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]});
  }
  void table(const StringTable& strings) {
    array(strings.text());
    array(strings.starts());
  }
  // Adds the checksum, and commits the file.
  void finish();

 private:
  void bytes(std::string_view data);

  OutputFile& file_;
  Checksum checksum_;
};

// Nothing that it reads should be interpreted before finish() has compared the checksum.
class BinaryReader {
 public:
  struct Table {
    Buffer<char> text;
    Buffer<std::uint32_t> starts;
  };

  BinaryReader(const std::filesystem::path& path, const BinaryFormat& format);

  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] InputError error(std::string_view cause) const { return {file_.name(), 0, cause}; }

  std::uint64_t number();

  // Memory grows with the bytes that arrive, not with the count that the file claims.
  template <class T>
  Buffer<T> array() {
    constexpr std::size_t first_step = (std::size_t{16} << 20) / sizeof(T);
    const std::uint64_t count = number();
    Buffer<T> values;
    while (values.size() < count) {
      const std::size_t have = values.size();
      values.resize(std::min<std::uint64_t>(count, std::max(4 * have, first_step)));
      bytes({reinterpret_cast<char*>(values.data() + have), (values.size() - have) * sizeof(T)});
    }
    return values;
  }

  Table table() {
    Buffer<char> text = array<char>();
    Buffer<std::uint32_t> starts = array<std::uint32_t>();
    return {std::move(text), std::move(starts)};
  }

  void finish();

 private:
  void bytes(std::span<char> data);

  InputFile file_;
  std::string_view noun_;
  std::uint64_t version_ = 0;
  Checksum checksum_;
};

}  // namespace sepset
