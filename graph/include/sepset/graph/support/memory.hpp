#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sepset {

// Aligned for any vector unit. Large blocks get huge pages, which makes them several times
// cheaper to touch for the first time and to index at random.
[[nodiscard]] void* allocate_aligned(std::size_t bytes);
void free_aligned(void* block, std::size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  // Alignment would cost a small block more than it gains, unless its elements may hold vectors.
  static bool is_small(std::size_t n) { return sizeof(T) < 32 && n < 1024 / sizeof(T); }
  T* allocate(std::size_t n) {
    return is_small(n) ? std::allocator<T>().allocate(n)
                       : static_cast<T*>(allocate_aligned(n * sizeof(T)));
  }
  void deallocate(T* block, std::size_t n) noexcept {
    is_small(n) ? std::allocator<T>().deallocate(block, n) : free_aligned(block, n * sizeof(T));
  }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

// An array for bulk numbers. Unlike with std::vector, `Buffer<T>(n)` and `resize(n)` leave the new
// numbers unset; pass a value to set them.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

// Grows a workspace to at least `size` elements. Its contents are not kept.
template <class T>
void make_room(Buffer<T>& workspace, std::size_t size) {
  if (workspace.size() >= size) return;
  workspace.clear();
  workspace.resize(size);
}

// Asks for the start of an array to be brought into cache; the processor sees to the rest.
inline void prefetch_range(const void* begin, const void* end) {
  constexpr std::ptrdiff_t most = 8192;
  const auto* const bytes = static_cast<const char*>(begin);
  const std::ptrdiff_t size = static_cast<const char*>(end) - bytes;
  for (std::ptrdiff_t at = 0; at < size && at < most; at += 64)
    __builtin_prefetch(bytes + at, 0, 2);
}

// Gives the heap's free pages back to the system. Large buffers are not on the heap, and so could
// not reuse them.
void release_free_memory();

// The most that this process could allocate: the machine's memory, or the lower limit of its
// container or of `ulimit -v`.
[[nodiscard]] std::size_t memory_limit();

// Throws, stating the size, if `what` needs more than memory_limit().
void require_memory(double bytes, std::string_view what);

// "1.5 GB".
[[nodiscard]] std::string format_bytes(double bytes);

// "4096", "16M", "1.5GB" or "512 MiB", in any letter case. K, M, G and T are powers of 1024. Gives
// nothing for other text, or for less than a byte.
[[nodiscard]] std::optional<std::size_t> parse_bytes(std::string_view text);

}  // namespace sepset
