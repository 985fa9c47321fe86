#pragma once

#include <array>
#include <deque>
#include <optional>

#include "base/bytes.hpp"

namespace snaprelay::analyze {

/// libpcap keeps a description of each in memory.
inline constexpr size_t kMaxInterfaces = 65536;

/// libpcap refuses a pcapng file whose interfaces differ in link type or snapshot length, as those
/// that Wireshark records together do. This follows the blocks on their way to it, makes all
/// interfaces look alike, and remembers what each packet's really was. Other files pass unchanged.
class InterfaceWatch {
 public:
  struct Interface {
    uint32_t number = 0;
    uint16_t link_type = 0;
  };

  /// Takes the file's next bytes. False once there have been too many interfaces.
  bool watch(std::span<uint8_t> bytes);
  /// Call once for each packet that libpcap gives. Nothing if the file is no pcapng.
  std::optional<Interface> next_packet();

 private:
  /// Takes the block's byte at `offset_bytes_`, which is in its header.
  void take(uint8_t& byte);
  uint32_t number_at(size_t offset_bytes, size_t size_bytes) const;

  std::array<uint8_t, 16> header_{};
  uint64_t offset_bytes_ = 0;
  /// Until the header says, its own size.
  uint64_t block_bytes_ = header_.size();
  bool following_ = true;
  std::optional<bool> big_endian_;
  size_t interfaces_ = 0;
  /// Of the section being read.
  std::vector<uint16_t> link_types_;
  /// For the packets that libpcap has read ahead.
  std::deque<Interface> packets_;
};

}  // namespace snaprelay::analyze
