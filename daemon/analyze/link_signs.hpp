#pragma once

#include "base/time.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::analyze {

/// Recognises an encode route's packets to one client, encrypted or not, and with no handshake to
/// go by: their numbers rise in small steps, and their stamps keep time with the capture.
class LinkSigns {
 public:
  void add(Bytes payload, Instant time) {
    constexpr link::Widths kWidths = link::widths(Direction::to_client);
    ++datagrams_;
    Reader in(payload);
    const link::Header header = link::read_header(in, Direction::to_client, kAnyNumber);
    if (!in.ok()) return;
    const int64_t step = link::expand(header.number.value - number_, kWidths.number_bits, 0);
    if (step != 0 && std::abs(step) <= kLongestStep && time - time_ < kLongestGap) {
      ++in_sequence_;
      stamped_ += link::expand(header.stamp - stamp_, kWidths.stamp_bits, 0) * kWidths.stamp_unit;
      captured_ += time - time_;
    }
    number_ = header.number.value;
    stamp_ = header.stamp;
    time_ = time;
  }

  bool is_link() const {
    return in_sequence_ >= kFewestPackets && 2 * in_sequence_ > datagrams_ &&
           std::chrono::abs(stamped_ - captured_) < captured_ / 8;
  }

 private:
  /// Only the low bits matter, and these expand to a valid number whatever they are.
  static constexpr link::PacketNumber kAnyNumber{1 << 20};
  /// Loss and reordering.
  static constexpr int64_t kLongestStep = 16;
  /// Well under half the stamps' range.
  static constexpr Duration kLongestGap = std::chrono::seconds(2);
  static constexpr uint64_t kFewestPackets = 8;

  uint64_t datagrams_ = 0;
  uint64_t in_sequence_ = 0;
  uint64_t number_ = 0;
  uint64_t stamp_ = 0;
  Instant time_;
  Duration stamped_{};
  Duration captured_{};
};

}  // namespace snaprelay::analyze
