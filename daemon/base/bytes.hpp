#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace snaprelay {

using Bytes = std::span<const uint8_t>;
using Buffer = std::vector<uint8_t>;

/// The largest UDP payload over IPv4.
inline constexpr size_t kMaxFrameBytes = 65507;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Appends little-endian integers, LEB128 varints and byte strings to a buffer.
class Writer {
 public:
  explicit Writer(Buffer& out) : out_(out) {}

  void fixed(uint64_t value, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes; ++i) out_.push_back(static_cast<uint8_t>(value >> (8 * i)));
  }
  void u8(uint64_t value) { fixed(value, 1); }
  void u16(uint64_t value) { fixed(value, 2); }
  void u32(uint64_t value) { fixed(value, 4); }
  void u64(uint64_t value) { fixed(value, 8); }
  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) u8(value | 0x80);
    u8(value);
  }
  void raw(Bytes bytes) { out_.insert(out_.end(), bytes.begin(), bytes.end()); }
  /// A varint length, then the bytes.
  void sized(Bytes bytes) {
    varint(bytes.size());
    raw(bytes);
  }

 private:
  Buffer& out_;
};

/// Reads what a Writer wrote. Past the end it gives zeros and ok() turns false for good, so a
/// parser checks once.
class Reader {
 public:
  explicit Reader(Bytes in) : rest_(in) {}

  Bytes raw(uint64_t size_bytes) {
    if (size_bytes > rest_.size()) {
      fail();
      return {};
    }
    const Bytes taken = rest_.first(size_bytes);
    rest_ = rest_.subspan(size_bytes);
    return taken;
  }
  uint64_t fixed(size_t size_bytes) {
    uint64_t value = 0;
    const Bytes bytes = raw(size_bytes);
    for (size_t i = 0; i < bytes.size(); ++i) value |= uint64_t{bytes[i]} << (8 * i);
    return value;
  }
  uint8_t u8() { return static_cast<uint8_t>(fixed(1)); }
  uint16_t u16() { return static_cast<uint16_t>(fixed(2)); }
  uint32_t u32() { return static_cast<uint32_t>(fixed(4)); }
  uint64_t u64() { return fixed(8); }
  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = u8();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }
  Bytes sized() { return raw(varint()); }
  Bytes rest() { return raw(rest_.size()); }

  void fail() {
    ok_ = false;
    rest_ = {};
  }
  size_t remaining() const { return rest_.size(); }
  bool ok() const { return ok_; }

 private:
  Bytes rest_;
  bool ok_ = true;
};

}  // namespace snaprelay
