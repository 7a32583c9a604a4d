#include "files/text_writer.hpp"

#include <fmt/compile.h>
#include <zlib.h>

#include <array>
#include <charconv>
#include <memory>

#include "sepset/graph/support/strings.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {
namespace {

constexpr std::size_t block_size = std::size_t{1} << 16;

// A gzip file may be several members end to end, so blocks are compressed side by side.
std::string gzip_member(std::string_view text) {
  constexpr int level = 3;  // On digits, higher levels take much longer to gain a few per cent.
  constexpr int gzip_window = 16 + MAX_WBITS;
  constexpr int memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, gzip_window, memory_level, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> cleanup(&stream, deflateEnd);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  return bytes;
}

}  // namespace

bool has_gzip_name(const std::filesystem::path& path) {
  return ascii_lower(path.extension().string()) == ".gz";
}

TextWriter::TextWriter(const std::filesystem::path& path, std::size_t threads)
    : file_(path), compressed_(has_gzip_name(path)), threads_(threads) {}

std::string TextWriter::encoded(std::string text) const {
  if (!compressed_) return text;
  constexpr std::size_t most = std::size_t{1} << 30;  // zlib counts in 32 bits.
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); at += most) {
    bytes += gzip_member(std::string_view(text).substr(at, most));
  }
  return bytes;
}

void TextWriter::flush() { file_.write(encoded(std::exchange(pending_, {}))); }

void TextWriter::write_each(std::size_t count, const Size& size, const Append& append) {
  const auto end_of_block = [&](std::size_t k) {
    for (std::size_t total = 0; k < count && total < block_size; ++k) total += size(k) + 1;
    return k;
  };
  if (end_of_block(0) == count) {
    for (std::size_t k = 0; k < count; ++k) append(k, pending_);
    return;
  }
  flush();
  std::size_t end = 0;
  ThreadPool(threads_).pipeline([&]() -> ThreadPool::Job {
    if (end == count) return {};
    const std::size_t begin = std::exchange(end, end_of_block(end));
    const auto bytes = std::make_shared<std::string>();
    const auto work = [this, &append, bytes, begin, end] {
      std::string text;
      for (std::size_t k = begin; k < end; ++k) append(k, text);
      *bytes = encoded(std::move(text));
    };
    return {.work = work, .finish = [this, bytes] { file_.write(*bytes); }};
  });
}

void TextWriter::commit() {
  flush();
  file_.commit();
}

void write_text(const std::filesystem::path& path, std::string_view text) {
  TextWriter writer(path);
  writer.write(text);
  writer.commit();
}

void append_integer(std::size_t value, std::string& text) {
  std::array<char, 20> digits;
  const char* const end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  text.append(digits.data(), end - digits.data());
}

void append_real(double value, std::string& text) {
  std::array<char, 32> digits;
  const char* const end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), value);
  text.append(digits.data(), end - digits.data());
}

}  // namespace sepset
