#pragma once

#include <algorithm>
#include <functional>

#include "analyze/recording.hpp"
#include "base/random.hpp"

// Builds packets, captures and traces in memory, from the formats' own descriptions.
namespace snaprelay::analyze::test {

// The numbers that files use.
inline constexpr uint32_t kBsdLoopback = 0;
inline constexpr uint32_t kEthernet = 1;
inline constexpr uint32_t kRawIp = 101;
inline constexpr uint32_t kOpenBsdLoopback = 108;
inline constexpr uint32_t kAnyV1 = 113;
inline constexpr uint32_t kAnyV2 = 276;

inline Buffer join(std::initializer_list<Buffer> parts) {
  Buffer all;
  for (const Buffer& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

inline Buffer little(uint64_t value, size_t size_bytes) {
  Buffer bytes;
  Writer(bytes).fixed(value, size_bytes);
  return bytes;
}

inline Buffer big(uint64_t value, size_t size_bytes) {
  Buffer bytes = little(value, size_bytes);
  std::reverse(bytes.begin(), bytes.end());
  return bytes;
}

inline Buffer noise(size_t size_bytes, uint64_t seed) {
  Random dice(seed);
  Buffer bytes(size_bytes);
  for (uint8_t& byte : bytes) byte = dice.next();
  return bytes;
}

inline Peer v4(uint8_t host, uint16_t port) { return {{10, 0, 0, host}, false, port}; }
inline Peer v6(uint8_t host, uint16_t port) { return {{0xfd, 0, 0, host}, true, port}; }

inline Buffer udp(const Peer& from, const Peer& to, const Buffer& payload) {
  return join({big(from.port, 2), big(to.port, 2), big(8 + payload.size(), 2), {0, 0}, payload});
}

struct Piece {
  uint16_t id = 0;
  size_t offset_bytes = 0;
  bool more = false;
};

/// With an IPv4 option or an IPv6 extension header, which a reader must step over.
inline Buffer ip(const Peer& from, const Peer& to, const Buffer& body, Piece piece = {}) {
  const auto address = [](const Peer& peer) {
    return Buffer(peer.address.begin(), peer.address.begin() + (peer.ipv6 ? 16 : 4));
  };
  if (!from.ipv6) {
    return join({{0x46, 0},
                 big(24 + body.size(), 2),
                 big(piece.id, 2),
                 big(piece.offset_bytes / 8 + (piece.more ? 0x2000 : 0), 2),
                 {64, 17, 0, 0},
                 address(from),
                 address(to),
                 {1, 1, 1, 0},
                 body});
  }
  const Buffer headers = piece.id == 0 ? Buffer{17, 0, 1, 4, 0, 0, 0, 0}
                                       : join({{44, 0, 1, 4, 0, 0, 0, 0, 17, 0},
                                               big(piece.offset_bytes + piece.more, 2),
                                               big(piece.id, 4)});
  return join({{0x60, 0, 0, 0},
               big(headers.size() + body.size(), 2),
               {0, 64},
               address(from),
               address(to),
               headers,
               body});
}

inline Buffer ip_udp(const Peer& from, const Peer& to, const Buffer& payload) {
  return ip(from, to, udp(from, to, payload));
}

struct Packet {
  Buffer bytes;
  uint64_t time_us = 0;
};

struct PcapStyle {
  uint32_t link_type = kRawIp;
  bool big_endian = false;
  bool nanoseconds = false;
  uint32_t snapshot_bytes = 262144;
};

inline Buffer pcap(const std::vector<Packet>& packets, PcapStyle style = {}) {
  const auto word = style.big_endian ? big : little;
  Buffer file = join({word(style.nanoseconds ? 0xa1b23c4d : 0xa1b2c3d4, 4), word(2, 2), word(4, 2),
                      Buffer(8), word(style.snapshot_bytes, 4), word(style.link_type, 4)});
  for (const auto& [bytes, time_us] : packets) {
    const Bytes kept = Bytes(bytes).first(std::min<size_t>(bytes.size(), style.snapshot_bytes));
    Writer(file).raw(join({word(time_us / 1'000'000, 4),
                           word(time_us % 1'000'000 * (style.nanoseconds ? 1000 : 1), 4),
                           word(kept.size(), 4), word(bytes.size(), 4)}));
    Writer(file).raw(kept);
  }
  return file;
}

inline Buffer pcapng_block(uint32_t type, Buffer body) {
  body.resize((body.size() + 3) / 4 * 4);
  return join({little(type, 4), little(body.size() + 12, 4), body, little(body.size() + 12, 4)});
}

inline Buffer pcapng_interface(uint32_t link_type, uint32_t snapshot_bytes = 262144) {
  return pcapng_block(1, join({little(link_type, 4), little(snapshot_bytes, 4)}));
}

inline Buffer pcapng_packet(const Packet& packet, uint32_t interface = 0) {
  const Buffer size = little(packet.bytes.size(), 4);
  return pcapng_block(6, join({little(interface, 4), little(packet.time_us >> 32, 4),
                               little(packet.time_us, 4), size, size, packet.bytes}));
}

inline Buffer pcapng(const std::vector<Packet>& packets, uint32_t link_type = kRawIp) {
  Buffer file =
      join({pcapng_block(0x0a0d0d0a, join({little(0x1a2b3c4d, 4), little(1, 4), Buffer(8, 0xff)})),
            pcapng_interface(link_type), pcapng_block(4, Buffer(4))});
  for (const Packet& packet : packets) Writer(file).raw(pcapng_packet(packet));
  return file;
}

inline Buffer trace_record(const Buffer& frame, uint32_t time_ms, uint32_t ack_distance,
                           uint32_t native_bits = 0) {
  return join({little(frame.size(), 4), little(time_ms, 4), little(ack_distance, 4),
               little(native_bits, 4), frame});
}

/// `file` must outlive it.
inline Recording recording_of(const Buffer& file, Recording::Options options = {}) {
  return {[&file] { return Input(file, "f"); }, std::move(options)};
}

inline std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace snaprelay::analyze::test
