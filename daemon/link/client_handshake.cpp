#include "link/client_handshake.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "link/negotiation.hpp"
#include "link/token.hpp"

namespace snaprelay::link {
namespace {

/// The back-off stays short, so that a server that returns is found well within a second.
constexpr std::chrono::milliseconds kFirstHelloGap{250};
constexpr int kQuickHellos = 8;
constexpr std::chrono::milliseconds kLaterHelloGap{500};
/// How many new cookies are answered at once.
constexpr int kPromptCookies = 4;

uint64_t draw_nonce(Seed& seed) {
#ifdef SNAPRELAY_SODIUM
  return Reader(noise::draw_secret(seed)).u64();
#else
  const uint64_t nonce = hash_bytes(seed);
  for (size_t i = 0; i < 8; ++i) seed[i] ^= static_cast<uint8_t>(nonce >> (8 * i));
  return nonce;
#endif
}

}  // namespace

ClientHandshake::ClientHandshake(const Settings& settings, Seed& seed, ConnectionId previous_id,
                                 bool with_second_key)
    : hello_{.previous_id = previous_id,
             .max_version = std::min(settings.max_version, kProtocolVersions.back().number),
             .encrypted = settings.server_key.has_value(),
             .nonce = draw_nonce(seed)},
      offer_(make_offer(settings)),
      with_second_key_(with_second_key) {
  Writer out(body_);
  write_terms(offer_, out);
#ifdef SNAPRELAY_SODIUM
  if (const auto& key = with_second_key ? settings.second_server_key : settings.server_key) {
    key_id_ = key_id_of(*key);
    if (settings.token) write_credentials(settings.token->credentials(), out);
    initiator_.emplace(prologue_of(hello_), *key, noise::draw_secret(seed), body_);
    body_.assign(initiator_->first_message().begin(), initiator_->first_message().end());
  }
#endif
}

bool ClientHandshake::poll(Instant now, Buffer& packet, Reporter& reporter) {
  if (now < next_deadline()) return false;
  if (tries_ > 0) reporter.resend(ResendReason::handshake);
  send_at_ = now + (tries_ < kQuickHellos ? kFirstHelloGap : kLaterHelloGap);
  tries_ = std::min(tries_ + 1, kQuickHellos);
  Hello hello = hello_;
  hello.body = body_;
  write_hello(hello, packet);
  echo_ = echo_of(packet);
  return true;
}

bool ClientHandshake::handle_reply(const StatelessReply& reply, Instant now) {
  if (tries_ == 0 || reply.echo != echo_ || !reply.value) return false;
  if (reply.type == HandshakeType::refuse) {
    send_at_ = now + kHelloGapAfterRefusal;
    return true;
  }
  if (reply.type != HandshakeType::cookie) return false;
  offer_cookie(*reply.value);
  return true;
}

void ClientHandshake::offer_cookie(uint64_t cookie) {
  if (cookie == hello_.cookie) return;
  hello_.cookie = cookie;
  // A server that keeps changing its mind must not make us answer at the speed of the wire.
  if (cookies_ == kPromptCookies) return;
  ++cookies_;
  send_at_ = {};
  tries_ = 0;
}

std::optional<Agreement> ClientHandshake::handle_welcome(Bytes packet) const {
  const std::optional<Bytes> body = read_welcome(packet, hello_.nonce);
  if (!body) return std::nullopt;
  Buffer payload(body->begin(), body->end());
  std::optional<noise::SessionKeys> keys;
#ifdef SNAPRELAY_SODIUM
  if (initiator_) keys = initiator_->read_reply(*body, payload);
#endif
  if (hello_.encrypted && !keys) return std::nullopt;

  Credentials credentials;
  const std::optional<Terms> terms = read_terms(payload, &credentials);
  if (credentials.ticket.size() > kMaxTicketBytes) return std::nullopt;
  if (!terms || !answers_offer(*terms, hello_, offer_)) return std::nullopt;
  if (!keys) return plain_agreement(*terms, hello_.nonce);
  return Agreement{*terms, {true, keys->to_client},      {true, keys->to_server}, key_id_,
                   {},     std::move(credentials.ticket)};
}

}  // namespace snaprelay::link
