#pragma once

#include "link/transport/mtu.hpp"
#include "link/transport/refusal.hpp"
#include "link/transport/seal.hpp"
#include "link/transport/versions.hpp"

// The packets that come before a session, and what they agree on.
namespace snaprelay::link {

enum class HandshakeType : uint8_t { hello = 0x80, welcome, cookie, reset, prove, refuse };

struct Hello {
  /// The id of the session that this one replaces, so that it reaches the same worker.
  ConnectionId previous_id = 0;
  uint8_t min_version = kProtocolVersions.front().number;
  uint8_t max_version = kProtocolVersions.back().number;
  bool encrypted = false;
  /// Those of a later version. They mean nothing here, but the prologue covers them.
  uint8_t other_flags = 0;
  uint64_t nonce = 0;
  uint64_t cookie = 0;
  /// Terms, or the first Noise message around them.
  Bytes body;
};
void write_hello(const Hello& hello, Buffer& out);
std::optional<Hello> read_hello(Bytes packet);
/// The Noise prologue, which keeps anyone from changing what the hello offers.
Buffer prologue_of(const Hello& hello);

void write_welcome(uint64_t nonce, Bytes body, Buffer& out);
/// The body, if the packet is a whole welcome for that nonce.
std::optional<Bytes> read_welcome(Bytes packet, uint64_t nonce);

/// A server's answer that needs no state: cookie, reset, prove or refuse.
struct StatelessReply {
  HandshakeType type{};
  uint32_t echo = 0;
  /// The cookie or the refusal. A reset to a very short packet has none.
  std::optional<uint64_t> value;
};
inline constexpr size_t kCookieReplyBytes = 13;
void write_stateless_reply(const StatelessReply& reply, Buffer& out);
std::optional<StatelessReply> read_stateless_reply(Bytes packet);

/// What the client offers, and what the server then fixes.
struct Terms {
  uint64_t min_codec = 0;
  uint64_t max_codec = 0;
  uint64_t mtu = 0;
  uint64_t reference_limit_bytes = 0;
  uint64_t drop_late = 0;
  uint64_t version = 0;
  uint64_t id = 0;
  uint64_t salt = 0;
  /// Hello: replaces `mtu` if version 2 is chosen.
  uint64_t mtu_ceiling = 0;
  /// Welcome: 1 if the server starts with repair on.
  uint64_t repair = 0;
};
void write_terms(const Terms& terms, Writer& out);

/// Together they leave a hello well under the base MTU.
inline constexpr size_t kMaxTokenBytes = 700;
inline constexpr size_t kMaxTicketBytes = 256;
/// Terms whose values are byte strings, sent only on an encrypted link. Empty ones are left out.
struct Credentials {
  Buffer token;
  Buffer ticket;
};
void write_credentials(const Credentials& credentials, Writer& out);

/// Nothing if they are malformed or the MTU is too small.
std::optional<Terms> read_terms(Bytes bytes, Credentials* credentials = nullptr);

/// A public key's first four bytes, the first of them highest. 0 stands for none, or unknown.
using KeyId = uint32_t;
inline KeyId key_id_of(const Key& public_key) {
  return KeyId{public_key[0]} << 24 | public_key[1] << 16 | public_key[2] << 8 | public_key[3];
}

/// All that a session starts from.
struct Agreement {
  Terms terms;
  Seal to_client;
  Seal to_server;
  KeyId key_id = 0;
  /// Server: what its TokenChecker granted.
  Buffer grant;
  /// Client: what the welcome brought.
  Buffer ticket;

  const ProtocolVersion& version() const;
  uint8_t codec_version() const { return static_cast<uint8_t>(terms.max_codec); }
};
Agreement plain_agreement(const Terms& terms, uint64_t nonce);

}  // namespace snaprelay::link
