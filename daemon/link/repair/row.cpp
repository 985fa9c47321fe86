#include "link/repair/row.hpp"

#include "base/hash.hpp"

namespace snaprelay::link {
namespace {

constexpr uint8_t kMoreRowsBit = 0x80;
constexpr uint8_t kBitmapBit = 0x40;
constexpr uint8_t kCountMask = 0x3f;

/// How many of the packets just before the carrier it covers, if it covers no others; else 0.
size_t run_length(const Coverage& coverage) {
  const size_t count = coverage.count();
  return count <= kCountMask && (coverage >> count).none() ? count : 0;
}

size_t bitmap_size(const Coverage& coverage) {
  size_t bytes = 0;
  while ((coverage >> (8 * bytes)).any()) ++bytes;
  return bytes;
}

}  // namespace

void write_source(uint64_t stamp, Bytes frame_part, Buffer& source) {
  source.clear();
  Writer out(source);
  out.varint(sizeof(Source::stamp) + frame_part.size());
  out.u16(stamp);
  out.raw(frame_part);
}

std::optional<Source> read_source(Bytes source) {
  Reader in(Reader(source).sized());
  const Source parts{in.u16(), in.rest()};
  return in.ok() ? std::optional(parts) : std::nullopt;
}

uint8_t row_weight(PacketNumber carrier, size_t index, size_t bit) {
  return 1 + mix_bits((carrier.value * kMaxRowsPerPacket + index) * kRowReach + bit) % 255;
}

size_t row_bytes(const Coverage& coverage, size_t sum_bytes) {
  size_t head_bytes = 2 + (run_length(coverage) == 0 ? bitmap_size(coverage) : 0);
  for (size_t rest = sum_bytes; rest >= 0x80; rest >>= 7) ++head_bytes;
  return head_bytes + sum_bytes;
}

void write_row_head(const Coverage& coverage, size_t sum_bytes, Writer& out) {
  if (const size_t run = run_length(coverage); run != 0) {
    out.u8(run);
  } else {
    const size_t bytes = bitmap_size(coverage);
    out.u8(kBitmapBit | bytes);
    for (size_t i = 0; i < bytes; ++i) out.u8((coverage >> (8 * i) & Coverage(0xff)).to_ulong());
  }
  out.varint(sum_bytes);
}

void mark_more_rows(uint8_t& first_byte) { first_byte |= kMoreRowsBit; }

Row read_row(Reader& in, PacketNumber carrier) {
  const uint8_t first = in.u8();
  const size_t count = first & kCountMask;
  Row row{.more = (first & kMoreRowsBit) != 0};
  if ((first & kBitmapBit) == 0) {
    row.coverage = ~(~Coverage() << count);
  } else {
    if (8 * count > kRowReach) in.fail();
    for (size_t i = 0; i < count; ++i) row.coverage |= Coverage(in.u8()) << (8 * i);
  }
  // Packets count from 1.
  if (carrier.value <= kRowReach && (row.coverage >> (carrier.value - 1)).any()) in.fail();
  row.sum = in.sized();
  return row;
}

}  // namespace snaprelay::link
