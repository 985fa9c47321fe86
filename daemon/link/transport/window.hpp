#pragma once

#include <bitset>
#include <cstdint>

namespace snaprelay::link {

/// Which of the `kSize` numbers up to the newest have been marked.
template <size_t kSize>
class Window {
 public:
  uint64_t newest() const { return newest_; }
  bool forgot(uint64_t number) const { return number + kSize <= newest_; }
  bool has(uint64_t number) const {
    return number <= newest_ && !forgot(number) && bits_[number % kSize];
  }

  void mark(uint64_t number) {
    if (forgot(number)) return;
    if (number >= newest_ + kSize) {
      bits_.reset();
      newest_ = number;
    }
    while (newest_ < number) bits_[++newest_ % kSize] = false;
    bits_[number % kSize] = true;
  }

  void mark_all_up_to(uint64_t number) {
    bits_.set();
    newest_ = number;
  }

 private:
  std::bitset<kSize> bits_;
  uint64_t newest_ = 0;
};

}  // namespace snaprelay::link
