#include "sepset/graph/support/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

InputError cannot_read(const std::string& name) {
  return {name, 0, fmt::format("cannot read: {}.", std::generic_category().message(errno))};
}

}  // namespace

// zlib's gzread would do all this, but it waits for a full buffer, which stalls a pipe.
struct InputFile::State {
  int descriptor = -1;
  std::array<unsigned char, 1 << 15> buffer;
  z_stream stream{};  // Its next_in and avail_in track `buffer`, compressed or not.
  bool compressed = false;
  bool inside_member = false;
  bool drained = true;  // The decompressor holds no more output.

  State() { stream.next_in = buffer.data(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (compressed) inflateEnd(&stream);
    if (descriptor >= 0) close(descriptor);
  }
};

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()), state_(std::make_unique<State>()) {
  state_->descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (state_->descriptor < 0) throw cannot_read(name_);

  z_stream& stream = state_->stream;
  while (stream.avail_in < 2 && refill()) {
  }
  if (stream.avail_in >= 2 && state_->buffer[0] == 0x1f && state_->buffer[1] == 0x8b) {
    constexpr int gzip_window = 16 + MAX_WBITS;
    if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
    state_->compressed = true;
  }
}

InputFile::~InputFile() = default;

std::size_t InputFile::read_raw(std::span<char> bytes) {
  while (true) {
    const ssize_t count = ::read(state_->descriptor, bytes.data(), bytes.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw cannot_read(name_);
  }
}

bool InputFile::refill() {
  z_stream& stream = state_->stream;
  const std::span buffer(reinterpret_cast<char*>(state_->buffer.data()), state_->buffer.size());
  const std::size_t count = read_raw(buffer.subspan(stream.avail_in));
  stream.next_in = state_->buffer.data();
  stream.avail_in += static_cast<uInt>(count);
  return count > 0;
}

std::size_t InputFile::decompress(std::span<char> bytes) {
  z_stream& stream = state_->stream;
  const auto capacity = static_cast<uInt>(std::min<std::size_t>(bytes.size(), 1U << 30));
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = capacity;
  while (stream.avail_out == capacity) {
    if (stream.avail_in == 0 && state_->drained && !refill()) {
      if (state_->inside_member) throw InputError(name_, 0, "the gzip data are cut short.");
      return 0;
    }
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw InputError(name_, 0, fmt::format("the gzip data are damaged ({}).", zError(status)));
    }
    state_->inside_member = status != Z_STREAM_END;
    state_->drained = stream.avail_out > 0 || status == Z_STREAM_END;
    if (status == Z_STREAM_END) inflateReset(&stream);  // Another member may follow.
  }
  return capacity - stream.avail_out;
}

std::size_t InputFile::read_some(std::span<char> bytes) {
  if (state_->compressed) return decompress(bytes);
  z_stream& stream = state_->stream;
  if (stream.avail_in == 0) return read_raw(bytes);
  const std::size_t count = std::min<std::size_t>(stream.avail_in, bytes.size());
  std::copy_n(reinterpret_cast<const char*>(stream.next_in), count, bytes.data());
  stream.next_in += count;
  stream.avail_in -= static_cast<uInt>(count);
  return count;
}

std::size_t InputFile::read(std::span<char> bytes) {
  std::size_t total = 0;
  while (total < bytes.size()) {
    const std::size_t count = read_some(bytes.subspan(total));
    if (count == 0) break;
    total += count;
  }
  return total;
}

bool InputFile::is_waiting() const {
  pollfd request{.fd = state_->descriptor, .events = POLLIN};
  return state_->stream.avail_in == 0 && state_->drained && poll(&request, 1, 0) == 0;
}

}  // namespace sepset
