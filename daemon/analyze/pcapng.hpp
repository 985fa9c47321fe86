#pragma once

#include <optional>

#include "analyze/input.hpp"
#include "analyze/packets.hpp"

namespace snaprelay::analyze {

inline constexpr size_t kMaxInterfaces = 65536;
/// Twice the largest block that Wireshark writes, so only a flood of blocks without packets gets
/// here.
inline constexpr uint64_t kMaxBytesBetweenPackets = 32 << 20;

/// Reads the packets of a pcapng file. libpcap cannot: it refuses interfaces that differ in link
/// type or snapshot length, as those that Wireshark records together do, and does not say which
/// one a packet is from.
class PcapngReader {
 public:
  static bool starts(Bytes head);

  /// The input must outlive it.
  explicit PcapngReader(Input& input) : input_(input) {}

  /// Nothing at the end. The bytes are valid until the next call. Throws if the file is damaged.
  std::optional<CapturedPacket> next();
  /// The file ended inside a block.
  bool cut_short() const { return cut_short_; }

 private:
  struct Interface {
    int link_type = 0;
    uint32_t snapshot_bytes = 0;
    long double units_per_second = 1e6;
    int64_t offset_seconds = 0;
  };

  /// Gives the block's type, and leaves its body in `block_`.
  std::optional<uint32_t> read_block();
  uint64_t number(Reader& in, size_t size_bytes) const;
  void add_interface(Reader body);
  CapturedPacket read_packet(uint32_t type, Reader body) const;
  [[noreturn]] void fail(const std::string& cause) const;

  Input& input_;
  Buffer block_;
  bool big_endian_ = false;
  bool cut_short_ = false;
  /// Of the section being read.
  std::vector<Interface> interfaces_;
  size_t interfaces_seen_ = 0;
  uint64_t packets_ = 0;
  uint64_t bytes_since_packet_ = 0;
};

}  // namespace snaprelay::analyze
