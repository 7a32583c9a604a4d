#include "sepset/graph/support/binary_file.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>

namespace sepset {
namespace {

static_assert(std::endian::native == std::endian::little, "Binary files are little-endian.");

bool starts_with(InputFile& file, std::string_view magic) {
  std::string start(magic.size(), '\0');
  return file.read(start) == magic.size() && start == magic;
}

}  // namespace

bool BinaryFormat::is_format_of(const std::filesystem::path& path) const {
  std::error_code ignored;
  if (path == "-" || !is_regular_file(path, ignored)) return false;
  InputFile file(path);
  return starts_with(file, magic);
}

struct Checksum::State {
  XXH3_state_t hash{};
};

Checksum::Checksum() : state_(std::make_unique<State>()) { XXH3_64bits_reset(&state_->hash); }

Checksum::~Checksum() = default;

void Checksum::add(std::span<const char> bytes) {
  XXH3_64bits_update(&state_->hash, bytes.data(), bytes.size());
}

std::uint64_t Checksum::value() const { return XXH3_64bits_digest(&state_->hash); }

BinaryWriter::BinaryWriter(OutputFile& file, const BinaryFormat& format, std::uint64_t version)
    : file_(file) {
  bytes(format.magic);
  number(version);
}

void BinaryWriter::finish() {
  number(checksum_.value());
  file_.commit();
}

void BinaryWriter::bytes(std::string_view data) {
  checksum_.add(data);
  file_.write(data);
}

BinaryReader::BinaryReader(const std::filesystem::path& path, const BinaryFormat& format)
    : file_(path), noun_(format.noun) {
  if (!starts_with(file_, format.magic)) {
    throw error(fmt::format("this is not a sepset {}. {}", noun_, format.advice));
  }
  checksum_.add(format.magic);
  version_ = number();
  if (version_ == 0 || version_ > format.latest_version) {
    throw error(
        fmt::format("the {} has format version {}, and this sepset reads up to version {}. "
                    "It is damaged, or needs a newer sepset.",
                    noun_, version_, format.latest_version));
  }
}

std::uint64_t BinaryReader::number() {
  std::uint64_t value = 0;
  bytes({reinterpret_cast<char*>(&value), sizeof value});
  return value;
}

void BinaryReader::finish() {
  const std::uint64_t expected = checksum_.value();
  std::array<char, 1> more{};
  if (number() != expected || file_.read(more) > 0) {
    throw error(fmt::format("the {} is damaged: its checksum does not match.", noun_));
  }
}

void BinaryReader::bytes(std::span<char> data) {
  constexpr std::size_t step = std::size_t{1} << 18;
  for (std::size_t at = 0; at < data.size(); at += step) {
    const auto part = data.subspan(at, std::min(step, data.size() - at));
    if (file_.read(part) < part.size())
      throw error(fmt::format("the {} is cut short or damaged.", noun_));
    checksum_.add(part);
  }
}

}  // namespace sepset
