#include "net/steering.hpp"

#include <linux/filter.h>
#include <sys/socket.h>

#include "link/types.hpp"
#include "net/proxy_header.hpp"

namespace snaprelay::net {
namespace {

using Program = std::vector<sock_filter>;

constexpr uint32_t kSteeringMultiplier = 0x9e3779b1;

constexpr sock_filter step(uint16_t code, uint32_t operand = 0) { return {code, 0, 0, operand}; }

constexpr sock_filter skip_if_equal(uint32_t value, uint8_t if_equal, uint8_t otherwise) {
  return {BPF_JMP | BPF_JEQ | BPF_K, if_equal, otherwise, value};
}

constexpr uint32_t in_ip_header(uint32_t offset_bytes) { return SKF_NET_OFF + offset_bytes; }

uint32_t big_endian_word(Bytes bytes) { return ntohl(Reader(bytes).u32()); }

// A load past the end of a short datagram ends the program with 0, which suits junk.
Program return_by_connection_id(uint32_t workers) {
  return {
      step(BPF_LDX | BPF_IMM, 0),
      step(BPF_LD | BPF_W | BPF_ABS, 0),
      skip_if_equal(big_endian_word(kProxySignature), 0, 3),
      step(BPF_LD | BPF_H | BPF_ABS, kProxyFixedBytes - 2),
      step(BPF_ALU | BPF_ADD, kProxyFixedBytes),
      step(BPF_MISC | BPF_TAX),
      // X is where the packet starts. Loads are big-endian, and the id is not.
      step(BPF_LD | BPF_B | BPF_IND, link::kConnectionIdOffset + 1),
      step(BPF_ALU | BPF_LSH | BPF_K, 8),
      step(BPF_ST, 0),
      step(BPF_LD | BPF_B | BPF_IND, link::kConnectionIdOffset),
      step(BPF_LDX | BPF_MEM, 0),
      step(BPF_ALU | BPF_OR | BPF_X),
      skip_if_equal(0, 2, 0),
      step(BPF_ALU | BPF_MOD | BPF_K, workers),
      step(BPF_RET | BPF_A),
  };
}

Program return_by_sender(uint32_t workers) {
  return {
      step(BPF_LD | BPF_B | BPF_ABS, in_ip_header(0)),
      step(BPF_ALU | BPF_RSH | BPF_K, 4),
      skip_if_equal(4, 0, 5),
      // IPv4: the port into X, the address into A.
      step(BPF_LDX | BPF_B | BPF_MSH, in_ip_header(0)),
      step(BPF_LD | BPF_H | BPF_IND, in_ip_header(0)),
      step(BPF_MISC | BPF_TAX),
      step(BPF_LD | BPF_W | BPF_ABS, in_ip_header(12)),
      step(BPF_JMP | BPF_JA, 3),
      // IPv6: the same, with the address's last word.
      step(BPF_LD | BPF_H | BPF_ABS, in_ip_header(40)),
      step(BPF_MISC | BPF_TAX),
      step(BPF_LD | BPF_W | BPF_ABS, in_ip_header(20)),
      // Both.
      step(BPF_ALU | BPF_ADD | BPF_X),
      step(BPF_ALU | BPF_MUL | BPF_K, kSteeringMultiplier),
      step(BPF_ALU | BPF_RSH | BPF_K, 16),
      step(BPF_ALU | BPF_MOD | BPF_K, workers),
      step(BPF_RET | BPF_A),
  };
}

}  // namespace

size_t worker_for(const Address& sender, uint16_t connection_id, size_t workers) {
  if (connection_id != 0) return connection_id % workers;
  const uint32_t sum = big_endian_word(Bytes(sender.ip.bytes).last(4)) + sender.port;
  return (sum * kSteeringMultiplier >> 16) % workers;
}

bool steer_group(int socket, size_t workers, bool by_connection_id) {
  Program program = by_connection_id ? return_by_connection_id(workers) : Program{};
  for (const sock_filter& instruction : return_by_sender(workers)) program.push_back(instruction);
  const sock_fprog filter{static_cast<uint16_t>(program.size()), program.data()};
  return setsockopt(socket, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &filter, sizeof filter) == 0;
}

}  // namespace snaprelay::net
