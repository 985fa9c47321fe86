#pragma once

#include <memory>
#include <optional>
#include <span>

#include "codec/encoder/trial_cache.hpp"
#include "codec/format/profile.hpp"
#include "link/stream/frame.hpp"
#include "link/transport/events.hpp"
#include "link/transport/ids.hpp"
#include "link/transport/mtu.hpp"
#include "link/transport/refusal.hpp"

namespace snaprelay::link {

class Token;

enum class Repair : uint8_t { off, automatic };

struct Settings {
  /// A ceiling of at least kMinMtu, or kAutoMtu. The ends keep to the smaller of their two.
  size_t mtu = kBaseMtu;
  /// Applies to the frames that this end receives; a server's `drop` also applies to its clients'.
  Late late = Late::deliver;
  bool tail_resend = true;
  /// Server: for both directions. A client does as its server does.
  Repair repair = Repair::off;
  /// Per direction. The ends use the smaller of their two.
  size_t reference_limit_bytes = 2 << 20;
  size_t fragment_limit_bytes = 512 << 10;
  /// Frame bytes that the peer may make this end decode; a second's worth may come at once.
  size_t decode_bytes_per_second = 32 << 20;
  /// Server: what to offer the client. May be null.
  std::shared_ptr<const codec::Profile> profile;
  /// Lets the ends of one game on one thread share what their encoders find out. May be null.
  std::shared_ptr<codec::TrialCache> trials;
  /// Client: the server's public key, which makes the link encrypted.
  std::optional<Key> server_key;
  /// Client: tried if the server refuses the first, as during a rotation.
  std::optional<Key> second_server_key;
  /// Client: presented in the handshake, and only in an encrypted one. May be null.
  std::shared_ptr<Token> token;
  /// The highest protocol version to agree on. Tests lower it to stand in for an older peer.
  uint8_t max_version = UINT8_MAX;
};

struct Received {
  /// The packet passed its check and was not seen before.
  bool authentic = false;
  /// It was also the newest so far.
  bool newest = false;
  /// The frames that it completed, in the order in which to hand them on.
  std::span<const Frame> frames;
  /// The cookie with which the client vouches for a new address; see Acceptor::screen_move().
  std::optional<uint64_t> address_proof;
};

}  // namespace snaprelay::link
