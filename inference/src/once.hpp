#pragma once

#include <atomic>
#include <memory>

namespace sepset {

// A value that is computed when it is first needed. Threads that ask at once may each compute it,
// and all get the one that was ready first.
template <class T>
class Once {
 public:
  Once() = default;
  Once(const Once&) = delete;
  Once& operator=(const Once&) = delete;
  ~Once() { delete value_.load(); }

  const T& get(auto compute) const {
    const T* known = value_.load();
    if (known != nullptr) return *known;
    auto fresh = std::make_unique<const T>(compute());
    return value_.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace sepset
