#pragma once

#include <cstddef>
#include <stdexcept>
#include <stop_token>
#include <string_view>

namespace sepset {

// Every failure of the library. The message gives the value, the rule that it broke and the fix.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A fault in a file, worded "file:line: cause". Line 0 stands for the whole file.
class InputError : public Error {
 public:
  InputError(std::string_view file, std::size_t line, std::string_view cause);
};

// The caller asked for the work to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

inline void throw_if_cancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
}

}  // namespace sepset
