#pragma once

#include <algorithm>
#include <cstring>

#include "schema/varint.hpp"

// The frame's side of a stream. Both classes have code(), so that one walk serves both ways.
namespace snaprelay::schema {

class BitReader {
 public:
  BitReader(Bytes frame, bool msb_first)
      : frame_(frame), end_(8 * frame.size()), msb_first_(msb_first) {}

  size_t position() const { return at_; }
  size_t left() const { return end_ - at_; }
  /// Nothing past this bit is read.
  size_t end() const { return end_; }
  void set_end(size_t end) { end_ = end; }
  /// The whole bytes from the position on, which must be at a byte.
  Bytes bytes_left() const { return frame_.subspan(at_ / 8, left() / 8); }

  bool skip(uint64_t bits) {
    if (bits > left()) return false;
    at_ += bits;
    return true;
  }

  /// 1 to 64 bits that lie inside the frame.
  uint64_t peek(size_t at, unsigned bits) const {
    if (bits > 32) {
      const uint64_t first = peek(at, 32);
      const uint64_t second = peek(at + 32, bits - 32);
      return msb_first_ ? first << (bits - 32) | second : second << 32 | first;
    }
    uint64_t word = 0;
    const size_t left_bytes = frame_.size() - at / 8;
    if (left_bytes >= sizeof word) {
      std::memcpy(&word, &frame_[at / 8], sizeof word);
    } else {
      std::memcpy(&word, &frame_[at / 8], left_bytes);
    }
    return msb_first_ ? __builtin_bswap64(word) << at % 8 >> (64 - bits)
                      : word >> at % 8 & low_mask(bits);
  }

  bool code(uint64_t& value, unsigned bits) {
    if (bits > left()) return false;
    value = peek(at_, bits);
    at_ += bits;
    return true;
  }

  bool code_varint(uint64_t& value) {
    std::array<uint8_t, kMaxVarintBytes> bytes{};
    size_t size = 0;
    for (uint64_t byte = 0x80; byte >= 0x80 && size < bytes.size(); bytes[size++] = byte) {
      if (!code(byte, 8)) return false;
    }
    const uint8_t* at = bytes.data();
    return take_varint(at, at + size, value);
  }

 private:
  Bytes frame_;
  size_t at_ = 0;
  size_t end_;
  bool msb_first_;
};

class BitWriter {
 public:
  BitWriter(Buffer& out, bool msb_first) : out_(out), msb_first_(msb_first) { out.clear(); }

  size_t position() const { return 8 * out_.size() - spare_bits_; }
  /// Whole bytes may be added to it while the position is at a byte.
  Buffer& bytes() { return out_; }

  /// Writes zeros. False if the frame would be too large.
  bool skip(uint64_t bits) {
    const uint64_t end = position() + bits;
    if (end > 8 * kMaxFrameBytes) return false;
    while (8 * out_.size() < end) out_.push_back(0);
    spare_bits_ = 8 * out_.size() - end;
    return true;
  }

  /// Sets bits that were skipped to the low `bits` of `value`.
  void fill(size_t at, uint64_t value, unsigned bits) {
    while (bits > 0) {
      const unsigned room = 8 - at % 8;
      const unsigned taken = std::min(room, bits);
      bits -= taken;
      if (msb_first_) {
        out_[at / 8] |= (value >> bits & low_mask(taken)) << (room - taken);
      } else {
        out_[at / 8] |= (value & low_mask(taken)) << at % 8;
        value >>= taken;
      }
      at += taken;
    }
  }

  bool code(uint64_t value, unsigned bits) {
    const size_t at = position();
    if (!skip(bits)) return false;
    fill(at, value, bits);
    return true;
  }

  bool code_bytes(Bytes bytes) {
    return std::all_of(bytes.begin(), bytes.end(), [&](uint8_t byte) { return code(byte, 8); });
  }

  bool code_varint(uint64_t value) { return code_bytes(Varint(value).bytes()); }

 private:
  Buffer& out_;
  size_t spare_bits_ = 0;
  bool msb_first_;
};

}  // namespace snaprelay::schema
