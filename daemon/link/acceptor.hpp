#pragma once

#include <variant>

#include "base/token_bucket.hpp"
#include "link/token.hpp"
#include "link/transport/handshake_wire.hpp"
#include "link/transport/noise.hpp"
#include "link/types.hpp"

namespace snaprelay::link {

struct Screened {
  /// The address has proved itself.
  bool admit = false;
  /// To send back if not empty. Never longer than the packet; valid until the next call.
  Bytes reply;
  /// Set if the packet counts as discarded.
  std::optional<DropReason> drop;
};

/// A server's stateless part: cookies, resets and keys. It keeps nothing about any client. One per
/// route and thread. An `address` is any byte string that identifies the sender's address and port.
class Acceptor {
 public:
  explicit Acceptor(const Seed& seed);

  /// With any key, plain links are refused. Established links are not affected.
  void set_secret_keys(const std::vector<Key>& keys);
  /// With one, only those whom it passes are welcomed. It needs a secret key. May be null.
  void set_token_checker(TokenChecker* checker) { token_checker_ = checker; }

  /// For a packet that no session takes: its id is 0 or unknown, or it came from another address
  /// than the session's and was not authentic. On `admit`, pass it to Endpoint::accept() of the
  /// address's session, or of a new one. Skip this for a session packet from an address that has a
  /// session: that is damage, and a reset would only disturb the link.
  Screened screen(Bytes packet, Bytes address, Instant now);

  /// For an authentic packet from another address than its session's. On `admit`, move the session.
  Screened screen_move(Bytes packet, const Received& received, Bytes address, Instant now);

  /// The reply that turns an admitted handshake down.
  Bytes refuse(Bytes packet, Refusal refusal);

 private:
  friend class ServerEnd;

  /// Writes the welcome for an admitted hello.
  std::variant<Agreement, Refusal> answer(const Hello& hello, const Settings& settings,
                                          ConnectionId id, Buffer& welcome);

  uint64_t cookie(Bytes address, int64_t period) const;
  bool cookie_is_valid(uint64_t candidate, Bytes address, Instant now) const;
  Screened screen_hello(Bytes packet, Bytes address, Instant now);
  Bytes challenge(HandshakeType type, Bytes packet, Bytes address, Instant now);

  Seed seed_;
  Key cookie_key_{};
  std::vector<std::pair<Key, KeyId>> secret_keys_;
  TokenChecker* token_checker_ = nullptr;
  TokenBucket resets_;
  Buffer reply_;
};

}  // namespace snaprelay::link
