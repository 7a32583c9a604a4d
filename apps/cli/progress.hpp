#pragma once

#include <chrono>
#include <deque>
#include <string_view>

#include "sepset/learning/fit.hpp"

namespace sepset::cli {

// Reports on standard error: a bar with the time left on a terminal, and sparse lines elsewhere.
class Progress {
 public:
  explicit Progress(bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase_bar(); }

  void say(std::string_view line);
  void update(const FitProgress& progress, const FitOptions& options);
  // Shows it if one is due, with the seconds left if they are known.
  void show_status(std::string status, std::optional<double> left);
  void erase_bar();

  [[nodiscard]] double seconds() const;

 private:
  struct Sample {
    double seconds;
    double log_distance;
  };

  [[nodiscard]] std::optional<double> seconds_left(const FitProgress& progress,
                                                   const FitOptions& options);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool quiet_;
  bool is_terminal_;
  bool shows_bar_ = false;
  double next_report_;
  std::deque<Sample> recent_;
};

}  // namespace sepset::cli
