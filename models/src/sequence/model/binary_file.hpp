#pragma once

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/input_file.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/string_table.hpp"

// Files of numbers and arrays, which begin with a magic and a version, and end with a checksum.
namespace sepset {

static_assert(std::endian::native == std::endian::little, "Binary files are little-endian.");

struct BinaryFormat {
  std::string_view magic;
  std::uint64_t latest_version;
  std::string_view noun;    // For messages.
  std::string_view advice;  // For one who gave another kind of file.
};

// Kept up as the bytes pass, while they are still in cache.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(&state_); }
  void add(std::span<const char> bytes) { XXH3_64bits_update(&state_, bytes.data(), bytes.size()); }
  [[nodiscard]] std::uint64_t value() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

class BinaryWriter {
 public:
  BinaryWriter(OutputFile& file, const BinaryFormat& format, std::uint64_t version) : file_(file) {
    bytes(format.magic);
    number(version);
  }

  void bytes(std::string_view data) {
    checksum_.add(data);
    file_.write(data);
  }
  void number(std::uint64_t value) { bytes({reinterpret_cast<const char*>(&value), sizeof value}); }
  void array(const auto& values) {
    number(values.size());
    bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]});
  }
  void table(const StringTable& strings) {
    array(strings.text());
    array(strings.starts());
  }
  void finish() {
    number(checksum_.value());
    file_.commit();
  }

 private:
  OutputFile& file_;
  Checksum checksum_;
};

// Nothing that it reads is interpreted before finish() has compared the checksum.
class BinaryReader {
 public:
  struct Table {
    Buffer<char> text;
    Buffer<std::uint32_t> starts;
  };

  BinaryReader(const std::filesystem::path& path, const BinaryFormat& format)
      : file_(path), noun_(format.noun) {
    std::string start(format.magic.size(), '\0');
    file_.read(start);
    checksum_.add(start);
    if (start != format.magic) {
      throw error(fmt::format("this is not a sepset {}. {}", noun_, format.advice));
    }
    version_ = number();
    if (version_ == 0 || version_ > format.latest_version) {
      throw error(
          fmt::format("the {} has format version {}, and this sepset reads up to version {}. "
                      "It is damaged, or needs a newer sepset.",
                      noun_, version_, format.latest_version));
    }
  }

  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] InputError error(std::string_view cause) const { return {file_.name(), 0, cause}; }

  std::uint64_t number() {
    std::uint64_t value = 0;
    bytes({reinterpret_cast<char*>(&value), sizeof value});
    return value;
  }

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

  Table table() { return {array<char>(), array<std::uint32_t>()}; }

  void finish() {
    const std::uint64_t expected = checksum_.value();
    std::array<char, 1> more{};
    if (number() != expected || file_.read(more) > 0) {
      throw error(fmt::format("the {} is damaged: its checksum does not match.", noun_));
    }
  }

 private:
  void bytes(std::span<char> data) {
    constexpr std::size_t step = std::size_t{1} << 18;
    for (std::size_t at = 0; at < data.size(); at += step) {
      const auto part = data.subspan(at, std::min(step, data.size() - at));
      if (file_.read(part) < part.size())
        throw error(fmt::format("the {} is cut short or damaged.", noun_));
      checksum_.add(part);
    }
  }

  InputFile file_;
  std::string_view noun_;
  std::uint64_t version_ = 0;
  Checksum checksum_;
};

}  // namespace sepset
