#pragma once

#include <optional>
#include <string>

#include "address/host.hpp"

namespace snaprelay::relay {

/// How an operator names a player: by player id, or by the client's or the source address, with or
/// without the port.
class Who {
 public:
  explicit Who(std::string text);

  const std::string& text() const { return text_; }
  /// `source` is the address that the game server sees. `player` is empty without a token.
  bool matches(const Address& client, const Address& source, std::string_view player) const {
    return is_player(player) || is_at(client) || is_at(source);
  }
  bool is_player(std::string_view player) const { return !player.empty() && player == text_; }
  bool is_at(const Address& address) const {
    return ip_ == address.ip && (port_ == 0 || port_ == address.port);
  }
  /// With port 0 if it names every port.
  std::optional<Address> address() const {
    return ip_ ? std::optional(Address{*ip_, port_}) : std::nullopt;
  }

 private:
  std::string text_;
  std::optional<Ip> ip_;
  uint16_t port_ = 0;
};

}  // namespace snaprelay::relay
