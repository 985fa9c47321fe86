#pragma once

#include <bitset>
#include <cstddef>

namespace snaprelay::link {

/// Which of the `kSize` numbers up to the newest have been marked.
template <typename Number, size_t kSize>
class Window {
 public:
  Number newest() const { return newest_; }
  bool forgot(Number number) const { return number + kSize <= newest_; }
  bool has(Number number) const {
    return number <= newest_ && !forgot(number) && bits_[number.value % kSize];
  }

  void mark(Number number) {
    if (forgot(number)) return;
    if (number >= newest_ + kSize) {
      bits_.reset();
      newest_ = number;
    }
    while (newest_ < number) bits_[(++newest_).value % kSize] = false;
    bits_[number.value % kSize] = true;
  }

  void mark_all_up_to(Number number) {
    bits_.set();
    newest_ = number;
  }

 private:
  std::bitset<kSize> bits_;
  Number newest_;
};

}  // namespace snaprelay::link
