#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "address/ip.hpp"
#include "link/transport/refusal.hpp"

namespace snaprelay::token {

/// Tokens and tickets go by the calendar, since other machines and later processes read them.
using WallTime = std::chrono::sys_seconds;

/// Leaves a ticket room for the rest.
inline constexpr size_t kMaxPlayerIdBytes = 128;

/// What a token allows: this player, to this server.
struct Grant {
  std::string player;
  Address upstream;
  /// Names the token, for its session limit. Nothing of the token can be learned from it.
  uint64_t token_id = 0;
  WallTime ticket_expires;

  bool operator==(const Grant&) const = default;
};

struct Rejection {
  link::Refusal refusal;
  /// For the operator. It holds nothing of the token.
  std::string_view cause;
};

/// The form in a ticket and in the restart state. Later versions may only append to it.
Buffer write_grant(const Grant& grant);
std::optional<Grant> read_grant(Bytes bytes);

}  // namespace snaprelay::token
