#include "local/layout.hpp"

#include <algorithm>

namespace sepset::local {

Buffer<std::int32_t> Layout::row_addresses() const {
  Buffer<std::int32_t> addresses(link_sites_.size());
  std::ranges::transform(link_sites_, addresses.begin(), [&](std::int32_t site) {
    return static_cast<std::int32_t>(address(variables_[site], 0));
  });
  return addresses;
}

Buffer<std::int32_t> Layout::message_addresses() const {
  // Calls visit(factor, slot, lane) for each of the lanes that `count` picks.
  const auto for_each_lane = [&](std::uint32_t Block::* count, auto visit) {
    for (const Block& block : blocks_) {
      for (const Slot& slot : slots(block)) {
        for (std::uint32_t lane = 0; lane < block.*count; ++lane) {
          visit(factors(slot)[lane], block, slot, lane);
        }
      }
    }
  };
  // The messages into each factor, with the sites that send them.
  struct Sender {
    std::int32_t site;
    std::int32_t address;
  };
  Buffer<std::uint32_t> starts(num_factors_, 0);
  for_each_lane(&Block::size, [&](auto f, const Block&, const Slot&, auto) { ++starts[f]; });
  std::uint32_t total = 0;
  for (std::uint32_t& start : starts) start = total += start;
  Buffer<Sender> senders(total);
  for_each_lane(&Block::size, [&](auto f, const Block& block, const Slot& slot, auto lane) {
    senders[--starts[f]] = {static_cast<std::int32_t>(block.first_site + lane),
                            static_cast<std::int32_t>(slot.message + lane)};
  });

  Buffer<std::int32_t> addresses(link_sites_.size());
  for_each_lane(&Block::width, [&](auto f, const Block&, const Slot& slot, auto lane) {
    for (const Link& link : links(slot)) {
      const Sender* sender = &senders[starts[f]];
      while (sender->site != link_sites(link)[lane]) ++sender;
      addresses[link.first_lane + lane] = sender->address;
    }
  });
  return addresses;
}

void Layout::in_parallel(const ThreadPool& pool, std::span<const Block> run,
                         const Task& task) const {
  constexpr std::size_t least_shared_work = 20'000;  // Less is done before a thread has woken.
  const auto work = std::span(work_before_).subspan(run.data() - blocks_.data(), run.size() + 1);
  const std::size_t total = work.back() - work.front();
  if (pool.size() == 1 || total < least_shared_work) return task(0, run);
  pool.for_ranges(total, [&](std::size_t part, std::size_t begin, std::size_t end) {
    const auto block_at = [&](std::size_t done) {
      return run.begin() + (std::ranges::lower_bound(work, work.front() + done) - work.begin());
    };
    task(part, {block_at(begin), block_at(end)});
  });
}

}  // namespace sepset::local
