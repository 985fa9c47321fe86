#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace snaprelay::analyze {

/// What a packet that is not UDP is.
struct Protocol {
  static Protocol in_ethernet(uint16_t ether_type);
  static Protocol in_ip(uint8_t number) { return {true, number}; }

  /// Such as "TCP" or "EtherType 0x88b5".
  std::string name() const;
  /// It is a tunnel, or unknown.
  bool may_hold_udp() const;
  auto operator<=>(const Protocol&) const = default;

  bool is_in_ip = false;
  uint16_t number = 0;
};

}  // namespace snaprelay::analyze
