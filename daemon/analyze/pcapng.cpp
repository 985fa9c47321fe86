#include "analyze/pcapng.hpp"

#include <pcap/dlt.h>

#include <algorithm>
#include <cmath>

namespace snaprelay::analyze {
namespace {

enum BlockType : uint32_t {
  kInterfaceBlock = 1,
  kOldPacketBlock = 2,
  kSimplePacketBlock = 3,
  kPacketBlock = 6,
  kSectionBlock = 0x0a0d0d0a,
};
enum InterfaceOption : uint16_t { kTimeResolution = 9, kTimeOffset = 14 };

/// A type and the size, which stands again at the end.
constexpr size_t kBlockFrameBytes = 12;
constexpr uint32_t kByteOrderMark = 0x1a2b3c4d;
/// Of the link types that we read, only this one has another number in libpcap than in files.
constexpr int kRawLinkTypeInFiles = 101;

}  // namespace

bool PcapngReader::starts(Bytes head) { return Reader(head).u32() == kSectionBlock; }

uint64_t PcapngReader::number(Reader& in, size_t size_bytes) const {
  const uint64_t value = in.fixed(size_bytes);
  return big_endian_ ? __builtin_bswap64(value) >> (64 - 8 * size_bytes) : value;
}

void PcapngReader::fail(const std::string& cause) const {
  input_.fail("packet " + std::to_string(packets_ + 1) + ": " + cause);
}

std::optional<uint32_t> PcapngReader::read_block() {
  std::array<uint8_t, kBlockFrameBytes> head{};
  if (const size_t got = input_.read(head); got < head.size()) {
    cut_short_ = got > 0;
    return std::nullopt;
  }
  Reader in(head);
  const auto type = static_cast<uint32_t>(number(in, 4));
  const Bytes first_word = Bytes(head).last(4);
  if (type == kSectionBlock) {
    const uint32_t mark = Reader(first_word).u32();
    big_endian_ = mark != kByteOrderMark;
    if (big_endian_ && __builtin_bswap32(mark) != kByteOrderMark) fail("not a pcapng section");
  }
  const uint64_t size_bytes = number(in, 4);
  if (size_bytes < kBlockFrameBytes || size_bytes % 4 != 0) {
    fail("a pcapng block claims " + std::to_string(size_bytes) + " bytes");
  }
  bytes_since_packet_ += size_bytes;
  if (bytes_since_packet_ > kMaxBytesBetweenPackets) {
    input_.fail("it has more than 32 MiB without a packet");
  }
  block_.assign(first_word.begin(), first_word.end());
  block_.resize(size_bytes - 8);
  const std::span<uint8_t> rest = std::span(block_).subspan(4);
  cut_short_ = input_.read(rest) < rest.size();
  if (cut_short_) return std::nullopt;
  if (Reader end(Bytes(block_).last(4)); number(end, 4) != size_bytes) {
    fail("a pcapng block ends with another size than it began with");
  }
  block_.resize(block_.size() - 4);
  return type;
}

void PcapngReader::add_interface(Reader body) {
  if (++interfaces_seen_ > kMaxInterfaces) {
    input_.fail("it describes more than " + std::to_string(kMaxInterfaces) + " interfaces");
  }
  Interface interface { .link_type = static_cast<int>(number(body, 2)) };
  if (interface.link_type == kRawLinkTypeInFiles) interface.link_type = DLT_RAW;
  body.u16();
  interface.snapshot_bytes = number(body, 4);
  if (!body.ok()) fail("an interface's description is too short");
  while (const uint64_t code = number(body, 2)) {
    const size_t size_bytes = number(body, 2);
    Reader value(body.raw((size_bytes + 3) / 4 * 4));
    if (code == kTimeOffset) interface.offset_seconds = static_cast<int64_t>(number(value, 8));
    if (code != kTimeResolution) continue;
    const uint8_t resolution = value.u8();
    interface.units_per_second = std::pow(resolution & 0x80 ? 2.0L : 10.0L, resolution & 0x7f);
  }
  interfaces_.push_back(interface);
}

CapturedPacket PcapngReader::read_packet(uint32_t type, Reader body) const {
  const bool simple = type == kSimplePacketBlock;
  const uint64_t index = simple ? 0 : number(body, type == kPacketBlock ? 4 : 2);
  if (index >= interfaces_.size()) {
    fail("it is from interface " + std::to_string(index) + ", which the file does not describe");
  }
  const Interface& interface = interfaces_[index];
  CapturedPacket packet{.link_type = interface.link_type,
                        .interface = static_cast<uint32_t>(index)};
  uint64_t size_bytes = 0;
  if (simple) {
    size_bytes = number(body, 4);
    if (interface.snapshot_bytes > 0) {
      size_bytes = std::min<uint64_t>(size_bytes, interface.snapshot_bytes);
    }
  } else {
    if (type == kOldPacketBlock) body.u16();
    const uint64_t high = number(body, 4);
    const long double seconds =
        static_cast<long double>(high << 32 | number(body, 4)) / interface.units_per_second +
        static_cast<long double>(interface.offset_seconds);
    packet.time = Instant(
        Duration(std::llround(std::clamp<long double>(seconds, INT32_MIN, UINT32_MAX) * 1e9L)));
    size_bytes = number(body, 4);
    body.u32();
  }
  packet.bytes = body.raw(size_bytes);
  if (!body.ok())
    fail("it claims " + std::to_string(size_bytes) + " bytes, more than its block has");
  return packet;
}

std::optional<CapturedPacket> PcapngReader::next() {
  while (const std::optional<uint32_t> type = read_block()) {
    if (*type == kSectionBlock) interfaces_.clear();
    if (*type == kInterfaceBlock) add_interface(Reader(block_));
    if (*type == kPacketBlock || *type == kOldPacketBlock || *type == kSimplePacketBlock) {
      const CapturedPacket packet = read_packet(*type, Reader(block_));
      ++packets_;
      bytes_since_packet_ = 0;
      return packet;
    }
  }
  return std::nullopt;
}

}  // namespace snaprelay::analyze
