#include "analyze/protocols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace snaprelay::analyze {
namespace {

/// Below this, Ethernet's type is a length.
constexpr uint16_t kFirstEtherType = 0x0600;

struct KnownProtocol {
  Protocol protocol;
  const char* name;
  bool is_tunnel = false;
};

constexpr auto kKnownProtocols = std::to_array<KnownProtocol>({
    {{false, 0}, "802.3 LLC"},
    {{false, 0x0806}, "ARP"},
    {{false, 0x8137}, "IPX"},
    {{false, 0x8847}, "MPLS", true},
    {{false, 0x8863}, "PPPoE discovery"},
    {{false, 0x8864}, "PPPoE control"},
    {{false, 0x888e}, "802.1X"},
    {{false, 0x88cc}, "LLDP"},
    {{true, 1}, "ICMP"},
    {{true, 2}, "IGMP"},
    {{true, 4}, "IP-in-IP", true},
    {{true, 6}, "TCP"},
    {{true, 41}, "IPv6-in-IP", true},
    {{true, 47}, "GRE", true},
    {{true, 50}, "IPsec ESP", true},
    {{true, 51}, "IPsec AH", true},
    {{true, 58}, "ICMPv6"},
    {{true, 132}, "SCTP"},
});

const KnownProtocol* find_known(Protocol protocol) {
  const auto found = std::ranges::find(kKnownProtocols, protocol, &KnownProtocol::protocol);
  return found == kKnownProtocols.end() ? nullptr : &*found;
}

}  // namespace

Protocol Protocol::in_ethernet(uint16_t ether_type) {
  return {false, ether_type < kFirstEtherType ? uint16_t{0} : ether_type};
}

std::string Protocol::name() const {
  if (const KnownProtocol* known = find_known(*this)) return known->name;
  if (is_in_ip) return "IP protocol " + std::to_string(number);
  return fmt::format("EtherType {:#06x}", number);
}

bool Protocol::may_hold_udp() const {
  const KnownProtocol* known = find_known(*this);
  return known == nullptr || known->is_tunnel;
}

}  // namespace snaprelay::analyze
