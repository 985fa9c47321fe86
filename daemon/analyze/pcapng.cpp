#include "analyze/pcapng.hpp"

#include <algorithm>

namespace snaprelay::analyze {
namespace {

enum BlockType : uint32_t {
  kInterfaceBlock = 1,
  kOldPacketBlock = 2,
  kSimplePacketBlock = 3,
  kPacketBlock = 6,
  kSectionBlock = 0x0a0d0d0a,
};

/// A type, a size and one more word.
constexpr size_t kLeastBlockBytes = 12;

}  // namespace

bool InterfaceWatch::watch(std::span<uint8_t> bytes) {
  while (following_ && !bytes.empty()) {
    size_t step = 1;
    if (offset_bytes_ < header_.size()) {
      take(bytes[0]);
    } else {
      step = std::min<uint64_t>(block_bytes_ - offset_bytes_, bytes.size());
    }
    bytes = bytes.subspan(step);
    offset_bytes_ += step;
    if (offset_bytes_ == block_bytes_) {
      offset_bytes_ = 0;
      block_bytes_ = header_.size();
    }
  }
  return interfaces_ <= kMaxInterfaces;
}

void InterfaceWatch::take(uint8_t& byte) {
  header_[offset_bytes_] = byte;
  const uint32_t type = number_at(0, 4);
  // Zeros stand for one link type, and for no snapshot length.
  if (big_endian_ && type == kInterfaceBlock && offset_bytes_ >= 8) byte = 0;
  if (offset_bytes_ + 1 != kLeastBlockBytes) return;

  if (type == kSectionBlock) {
    big_endian_ = header_[8] == 0x1a;
    link_types_.clear();
  }
  block_bytes_ = number_at(4, 4);
  following_ = big_endian_ && block_bytes_ >= kLeastBlockBytes;
  if (!following_) return;
  if (type == kInterfaceBlock) {
    ++interfaces_;
    link_types_.push_back(number_at(8, 2));
  } else if (type == kPacketBlock || type == kOldPacketBlock || type == kSimplePacketBlock) {
    const uint32_t number =
        type == kSimplePacketBlock ? 0 : number_at(8, type == kPacketBlock ? 4 : 2);
    // Otherwise libpcap stops here.
    if (number < link_types_.size()) packets_.push_back({number, link_types_[number]});
  }
}

uint32_t InterfaceWatch::number_at(size_t offset_bytes, size_t size_bytes) const {
  const uint32_t number = Reader(Bytes(header_).subspan(offset_bytes)).fixed(size_bytes);
  return big_endian_ == true ? __builtin_bswap32(number) >> (32 - 8 * size_bytes) : number;
}

std::optional<InterfaceWatch::Interface> InterfaceWatch::next_packet() {
  if (packets_.empty()) return std::nullopt;
  const Interface interface = packets_.front();
  packets_.pop_front();
  return interface;
}

}  // namespace snaprelay::analyze
