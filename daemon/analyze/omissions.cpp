#include "analyze/omissions.hpp"

#include <algorithm>

#include "analyze/text.hpp"

namespace snaprelay::analyze {
namespace {

constexpr size_t kPortsListed = 4;
constexpr size_t kProtocolsListed = 6;

std::string list_ports(std::span<const PortUse> ports) {
  std::string text;
  for (const PortUse& use : ports.first(std::min(ports.size(), kPortsListed))) {
    if (!text.empty()) text += ", ";
    text += std::to_string(use.port) + " (" + format_count(use.datagrams, "datagram") + ")";
  }
  return ports.size() > kPortsListed ? text + " and more" : text;
}

/// Such as "120 TCP packets, 1 ARP packet", the commonest first.
std::string list_protocols(const Skipped& skipped, bool only_wrappers) {
  std::vector<std::pair<Protocol, uint64_t>> found(skipped.other.begin(), skipped.other.end());
  std::erase_if(found, [&](const auto& use) { return only_wrappers && !use.first.may_hold_udp(); });
  std::ranges::stable_sort(found, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::string text;
  for (size_t i = 0; i < std::min(found.size(), kProtocolsListed); ++i) {
    text += (i > 0 ? ", " : "") + format_count(found[i].second, found[i].first.name() + " packet");
  }
  return found.size() > kProtocolsListed ? text + " and more" : text;
}

/// Each is the end of "Left out ...".
std::vector<std::string> left_out(const Skipped& skipped, const Game& game) {
  std::vector<std::string> parts;
  const auto add = [&](uint64_t count, const char* noun, const char* why) {
    if (count > 0) parts.push_back(format_count(count, noun) + " " + why);
  };
  add(game.link_flows, "flow",
      "of snaprelay's own link, already coded; capture between the relay and the game server");
  add(game.multicast_datagrams, "multicast datagram", "to a group, which a relay does not carry");
  add(game.broadcast_datagrams, "broadcast datagram", "to a LAN, which a relay does not carry");
  add(skipped.incomplete, "datagram", "with an IP fragment missing");
  add(skipped.malformed, "packet", "whose IP or UDP header is damaged");
  return parts;
}

}  // namespace

std::string why_no_game(const CaptureReader& reader, const Game& game,
                        std::optional<uint16_t> port) {
  const Skipped skipped = reader.skipped();
  const std::vector<std::string> parts = left_out(skipped, game);
  std::string cause = parts.empty() ? "no UDP datagram" : "no game traffic";
  if (port) cause += " to or from port " + std::to_string(*port);
  cause += " in " + format_count(reader.packets(), "packet");
  if (!game.other_ports.empty()) cause += "; it has UDP on port " + list_ports(game.other_ports);
  for (const std::string& part : parts) cause += "; it has " + part;
  if (skipped.clipped > 0) {
    cause += "; the snapshot length cut off " + format_count(skipped.clipped, "datagram") +
             ", so capture again with tcpdump -s 0";
  }
  if (skipped.foreign > 0) {
    cause += "; the link type " + link_type_name(skipped.foreign_link_type) +
             " is not supported, so capture on Ethernet, on loopback or with tcpdump -i any";
  }
  if (!skipped.other.empty()) cause += "; it has " + list_protocols(skipped, false);
  if (!list_protocols(skipped, true).empty()) cause += "; UDP inside a tunnel is not read";
  if (reader.cut_short()) cause += "; the file is cut short";
  return cause;
}

std::vector<std::string> notes_on(const CaptureReader& reader, const Game& game,
                                  std::optional<uint16_t> port, size_t players_kept) {
  std::vector<std::string> notes;
  const auto note = [&](uint64_t count, const char* noun, const std::string& why) {
    if (count > 0) notes.push_back("Left out " + format_count(count, noun) + " " + why + ".");
  };
  if (game.server_in_doubt) {
    notes.emplace_back("Either end could be the server; if it is the other, give its --port.");
  }
  if (!port && !game.other_ports.empty()) {
    notes.push_back("There is also UDP on port " + list_ports(game.other_ports) +
                    "; --port picks another server.");
  }
  const Skipped skipped = reader.skipped();
  note(game.players.size() - players_kept, "player", "with the fewest frames");
  note(game.queries, "exchange", "too short to be play");
  note(skipped.clipped, "datagram", "that the snapshot length cut off; capture with tcpdump -s 0");
  for (const std::string& part : left_out(skipped, game)) notes.push_back("Left out " + part + ".");
  note(skipped.repeated, "packet", "that the capture logged more than once");
  note(
      skipped.foreign, "packet",
      "of the link type " + link_type_name(skipped.foreign_link_type) + ", which is not supported");
  if (const std::string wrappers = list_protocols(skipped, true); !wrappers.empty()) {
    notes.push_back("Left out " + wrappers + ", which may hold UDP.");
  }
  return notes;
}

}  // namespace snaprelay::analyze
