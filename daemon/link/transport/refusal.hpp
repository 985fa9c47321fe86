#pragma once

#include <cstdint>
#include <string_view>

namespace snaprelay::link {

/// Why a server turned a handshake down.
enum class Refusal : uint8_t {
  version = 1,
  key_required,
  no_key,
  wrong_key,
  full,
  draining,
  token_required,
  token_invalid,
  token_expired,
  kicked
};
/// A sentence for a log or an error message.
std::string_view describe(Refusal refusal);

}  // namespace snaprelay::link
