#include "sepset/graph/support/memory.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <memory>
#include <new>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t smallest_mapped = huge_page / 2;
constexpr std::align_val_t cache_line{64};

std::size_t whole_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  if (bytes < smallest_mapped) return ::operator new(bytes, cache_line);

  // Map one huge page too many, and keep the aligned part.
  const std::size_t size = whole_huge_pages(bytes);
  std::size_t space = size + huge_page;
  void* const mapping =
      mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* block = mapping;
  std::align(huge_page, size, block, space);
  if (block != mapping) munmap(mapping, size + huge_page - space);
  munmap(static_cast<char*>(block) + size, space - size);
#ifdef MADV_HUGEPAGE
  // A last page that would be mostly unused stays small.
  madvise(block, whole_huge_pages(bytes - smallest_mapped + 1), MADV_HUGEPAGE);
#endif
  return block;
}

void free_aligned(void* block, std::size_t bytes) noexcept {
  if (bytes < smallest_mapped) {
    ::operator delete(block, cache_line);
  } else {
    munmap(block, whole_huge_pages(bytes));
  }
}

void release_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::size_t memory_limit() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::size_t container = 0;  // It stays 0 if the file is missing or says "max".
  std::ifstream("/sys/fs/cgroup/memory.max") >> container;
  return std::min<std::size_t>(
      {physical, address_space.rlim_cur, container > 0 ? container : physical});
}

void require_memory(double bytes, std::string_view what) {
  if (bytes < 8 * huge_page) return;  // Not worth the system calls.
  const auto limit = static_cast<double>(memory_limit());
  if (bytes <= limit) return;
  throw Error(fmt::format("{} would need {} of memory, and there is {}.", what, format_bytes(bytes),
                          format_bytes(limit)));
}

std::string format_bytes(double bytes) {
  constexpr std::array units = {"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

std::optional<std::size_t> parse_bytes(std::string_view text) {
  const std::string lower = ascii_lower(trim(text));
  const std::size_t digits = lower.find_last_of("0123456789.") + 1;
  std::string_view unit = trim(std::string_view(lower).substr(digits));
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit.front()) + 1;
  if (power > 0) unit.remove_prefix(unit.ends_with("ib") ? 2 : 1);
  const double bytes =
      std::ldexp(parse_real(lower.substr(0, digits)).value_or(0), 10 * static_cast<int>(power));
  if ((!unit.empty() && unit != "b") || bytes < 1 || bytes > 0x1p62) return std::nullopt;
  return static_cast<std::size_t>(bytes);
}

}  // namespace sepset
