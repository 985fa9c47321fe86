#pragma once

#include <bitset>
#include <cstddef>
#include <memory>

namespace snaprelay::link {

/// Which of the `kSize` numbers up to the newest have been marked. It has no bitmap until there is
/// a gap, which halves the memory that a restart must touch for each link.
template <typename Number, size_t kSize>
class Window {
 public:
  Number newest() const { return newest_; }
  bool forgot(Number number) const { return number + kSize <= newest_; }
  bool has(Number number) const {
    if (number > newest_ || forgot(number)) return false;
    return bits_ ? (*bits_)[number.value % kSize] : number >= run_first_;
  }

  void mark(Number number) {
    if (forgot(number) || has(number)) return;
    if (!bits_) {
      if (number == newest_ + 1) {
        newest_ = number;
        return;
      }
      make_bitmap();
    }
    if (number >= newest_ + kSize) {
      bits_->reset();
      newest_ = number;
    }
    while (newest_ < number) (*bits_)[(++newest_).value % kSize] = false;
    (*bits_)[number.value % kSize] = true;
  }

  void mark_all_up_to(Number number) {
    bits_.reset();
    run_first_ = {};
    newest_ = number;
  }

 private:
  void make_bitmap() {
    bits_ = std::make_unique<std::bitset<kSize>>();
    bits_->set();
    if (run_first_ && !forgot(Number{})) (*bits_)[0] = false;
  }

  std::unique_ptr<std::bitset<kSize>> bits_;
  /// Without a bitmap, all from this one on are marked. It is 0 or 1.
  Number run_first_{1};
  Number newest_;
};

}  // namespace snaprelay::link
