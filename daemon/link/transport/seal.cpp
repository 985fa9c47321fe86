#include "link/transport/seal.hpp"

#include "base/hash.hpp"
#include "link/transport/noise.hpp"

namespace snaprelay::link {
namespace {

uint32_t salted_check(const Key& key, PacketNumber number, Bytes covered) {
  return static_cast<uint32_t>(hash_bytes(covered, Reader(key).u64() ^ mix_bits(number.value)));
}

}  // namespace

void Seal::close(PacketNumber number, [[maybe_unused]] size_t header_bytes, Buffer& packet) const {
#ifdef SNAPRELAY_SODIUM
  if (encrypted) {
    packet.reserve(packet.size() + kTagBytes);
    noise::encrypt(key, number.value, Bytes(packet).first(header_bytes), packet, header_bytes);
    return;
  }
#endif
  Writer(packet).u32(salted_check(key, number, packet));
}

std::optional<Bytes> Seal::open(PacketNumber number, size_t header_bytes, Bytes packet,
                                [[maybe_unused]] Buffer& plaintext) const {
  if (packet.size() < header_bytes + overhead_bytes()) return std::nullopt;
#ifdef SNAPRELAY_SODIUM
  if (encrypted) {
    const Bytes body = packet.subspan(header_bytes);
    if (!noise::decrypt(key, number.value, packet.first(header_bytes), body, plaintext)) return {};
    return Bytes(plaintext);
  }
#endif
  const Bytes covered = packet.first(packet.size() - kCheckBytes);
  if (salted_check(key, number, covered) != echo_of(packet)) return std::nullopt;
  return covered.subspan(header_bytes);
}

}  // namespace snaprelay::link
