#include "progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace sepset::cli {
namespace {

// Progress that cannot be shown is no reason to lose the work, so failure is ignored.
void show(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

std::string duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(bool quiet)
    : quiet_(quiet),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      next_report_(is_terminal_ ? 0.1 : 2) {}

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::erase_bar() {
  if (shows_bar_) show("\r\033[K");
  shows_bar_ = false;
}

void Progress::say(std::string_view line) {
  erase_bar();
  if (!quiet_) show(fmt::format("{}\n", line));
}

// The distance falls about geometrically, so its logarithm is extended in a straight line.
std::optional<double> Progress::seconds_left(const FitProgress& progress,
                                             const FitOptions& options) {
  const double now = seconds();
  const double to_limit = now *
                          static_cast<double>(options.iteration_limit() - progress.iteration) /
                          static_cast<double>(progress.iteration);
  if (!std::isfinite(progress.distance) || progress.distance <= 0) return std::nullopt;
  recent_.push_back({now, std::log(progress.distance)});
  while (recent_.front().seconds < now / 2 && recent_.size() > 2) recent_.pop_front();
  const double fall = recent_.front().log_distance - recent_.back().log_distance;
  if (fall <= 0) return std::nullopt;
  const double to_fall = recent_.back().log_distance - std::log(options.tolerance);
  return std::clamp(to_fall / fall * (now - recent_.front().seconds), 0.0, to_limit);
}

void Progress::update(const FitProgress& progress, const FitOptions& options) {
  show_status(fmt::format("iteration {}  objective {:.6g}", progress.iteration, progress.objective),
              seconds_left(progress, options));
}

void Progress::show_status(std::string status, std::optional<double> left) {
  const double now = seconds();
  if (quiet_ || now < next_report_) return;
  if (left) status += fmt::format("  {} left", duration(*left));
  if (!is_terminal_) {
    next_report_ = now + std::clamp(now / 4, 2.0, 60.0);
    return say(status);
  }
  constexpr std::size_t width = 20;
  const auto filled = static_cast<std::size_t>(left ? width * now / (now + *left) : 0);
  show(fmt::format("\r\033[K[{:<{}}] {}", std::string(filled, '#'), width, status));
  shows_bar_ = true;
  next_report_ = now + 0.1;
}

}  // namespace sepset::cli
