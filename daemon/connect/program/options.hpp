#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "address/host.hpp"

namespace snaprelay::connect {

extern const char* const kUsage;

struct Options {
  enum class Action : uint8_t { connect, show_help, show_version };

  Action action = Action::connect;
  HostAndPort server;
  HostAndPort listen{"127.0.0.1", 0};
  /// At most two.
  std::vector<std::string> keys;
  std::string token;
  /// These two are as in snaprelay_tunnel_options.
  size_t mtu = 0;
  int64_t dejitter_us = 0;
  bool quiet = false;
  /// The game and its arguments, if we are to start it.
  std::vector<std::string> command;
};

/// `words` start with the program's name. Throws std::invalid_argument with a line for the user.
Options parse_options(std::vector<std::string> words);

/// Where a game on this machine reaches a tunnel that listens there.
HostAndPort local_address(const HostAndPort& listen, uint16_t port);

/// Replaces {address}, {host} and {port} in the game's arguments.
std::vector<std::string> fill_in(std::vector<std::string> command, const HostAndPort& local);

}  // namespace snaprelay::connect
