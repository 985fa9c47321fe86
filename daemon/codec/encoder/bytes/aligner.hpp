#pragma once

#include "codec/format/bytes/search.hpp"

namespace snaprelay::codec::bytewise {

/// Finds content that has moved: it jumps to a lag that predicts the coming bytes clearly better.
class Aligner final : public Search {
 public:
  void start(const Memory& memory) override;
  std::optional<size_t> better_lag(size_t at, size_t lag,
                                   std::array<size_t, 2> cheap_lags) override;
  bool is_hopeless(size_t payload_bytes) const override;

 private:
  uint32_t slot_of(size_t at) const;
  void index_up_to(size_t end);
  int agreement(size_t at, size_t lag) const;

  const Memory* memory_ = nullptr;
  /// Chains of the places where each four bytes occur, built on first need.
  std::vector<uint32_t> newest_;
  std::vector<uint32_t> older_;
  int slot_bits_ = 0;
  size_t indexed_ = 0;
  size_t searches_ = 0;
};

}  // namespace snaprelay::codec::bytewise
