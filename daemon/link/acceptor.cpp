#include "link/acceptor.hpp"

#include <sodium.h>

#include "base/assert.hpp"
#include "link/negotiation.hpp"
#include "link/transport/noise.hpp"

namespace snaprelay::link {
namespace {

/// A cookie holds in its own period and the next.
constexpr std::chrono::seconds kCookiePeriod{15};
/// Enough for every client of a busy route to learn at once that its server has started again.
constexpr double kResetsPerSecond = 5000;
/// An empty stored frame towards the server.
constexpr size_t kSmallestSessionPacketBytes = 10;

int64_t cookie_period(Instant now) { return now.time_since_epoch() / kCookiePeriod; }

}  // namespace

Acceptor::Acceptor(const Seed& seed)
    : seed_(seed),
      cookie_key_(noise::draw_secret(seed_)),
      resets_(kResetsPerSecond, kResetsPerSecond) {}

void Acceptor::set_secret_keys(const std::vector<Key>& keys) {
  secret_keys_.clear();
  for (const Key& key : keys) secret_keys_.emplace_back(key, 0);
}

uint64_t Acceptor::cookie(Bytes address, int64_t period) const {
  std::array<uint8_t, 2 * crypto_shorthash_BYTES> block{};
  crypto_shorthash(block.data(), address.data(), address.size(), cookie_key_.data());
  for (size_t i = 0; i < 8; ++i) block[8 + i] = static_cast<uint8_t>(period >> (8 * i));
  std::array<uint8_t, crypto_shorthash_BYTES> out{};
  crypto_shorthash(out.data(), block.data(), block.size(), &cookie_key_[crypto_shorthash_KEYBYTES]);
  return Reader(out).u64();
}

bool Acceptor::cookie_is_valid(uint64_t candidate, Bytes address, Instant now) const {
  const int64_t period = cookie_period(now);
  return candidate != 0 &&
         (candidate == cookie(address, period) || candidate == cookie(address, period - 1));
}

Bytes Acceptor::challenge(HandshakeType type, Bytes packet, Bytes address, Instant now) {
  StatelessReply reply{type, echo_of(packet)};
  if (packet.size() >= kCookieReplyBytes) reply.value = cookie(address, cookie_period(now));
  write_stateless_reply(reply, reply_);
  return reply_;
}

Bytes Acceptor::refuse(Bytes packet, Refusal refusal) {
  write_stateless_reply({HandshakeType::refuse, echo_of(packet), static_cast<uint8_t>(refusal)},
                        reply_);
  return reply_;
}

Screened Acceptor::screen(Bytes packet, Bytes address, Instant now) {
  if (packet.size() < kSmallestSessionPacketBytes) return {.drop = DropReason::malformed};
  if ((packet[0] & kHandshakeBit) != 0) return screen_hello(packet, address, now);
  if (connection_id(packet) == 0) return {.drop = DropReason::malformed};
  Screened screened{.drop = DropReason::unknown_session};
  if (resets_.take(now)) screened.reply = challenge(HandshakeType::reset, packet, address, now);
  return screened;
}

Screened Acceptor::screen_hello(Bytes packet, Bytes address, Instant now) {
  const std::optional<Hello> hello = read_hello(packet);
  if (!hello) return {.drop = DropReason::malformed};
  if (!cookie_is_valid(hello->cookie, address, now)) {
    return {.reply = challenge(HandshakeType::cookie, packet, address, now)};
  }
  return {.admit = true};
}

Screened Acceptor::screen_move(Bytes packet, const Received& received, Bytes address, Instant now) {
  // A straggler from the old address must not move the session back.
  if (!received.newest) return {};
  if (received.address_proof && cookie_is_valid(*received.address_proof, address, now)) {
    return {.admit = true};
  }
  if (packet.size() < kCookieReplyBytes) return {};
  return {.reply = challenge(HandshakeType::prove, packet, address, now)};
}

std::variant<Agreement, Refusal> Acceptor::answer(const Hello& hello, const Settings& settings,
                                                  ConnectionId id, Buffer& welcome) {
  if (!choose_version(hello.min_version, hello.max_version)) return Refusal::version;
  if (hello.encrypted == secret_keys_.empty()) {
    return hello.encrypted ? Refusal::no_key : Refusal::key_required;
  }
  Buffer offered(hello.body.begin(), hello.body.end());
  std::optional<noise::Responder> responder;
  auto key = secret_keys_.begin();
  for (; key != secret_keys_.end(); ++key) {
    responder = noise::Responder::read(prologue_of(hello), key->first, hello.body, offered);
    if (responder) break;
  }
  if (hello.encrypted && !responder) return Refusal::wrong_key;
  Credentials credentials;
  const std::optional<Terms> offer = read_terms(offered, &credentials);
  std::optional<Terms> terms = offer ? choose_terms(hello, *offer, settings) : std::nullopt;
  if (!terms) return Refusal::version;
  TokenChecker::Pass pass;
  if (token_checker_ != nullptr) {
    SNAPRELAY_ASSERT(responder.has_value());
    auto verdict = token_checker_->check(credentials, key->first);
    if (const Refusal* refusal = std::get_if<Refusal>(&verdict)) return *refusal;
    pass = std::get<TokenChecker::Pass>(std::move(verdict));
  }

  const Key secret = noise::draw_secret(seed_);
  terms->id = id;
  terms->salt = responder ? 0 : Reader(secret).u64();
  Buffer payload;
  Writer out(payload);
  write_terms(*terms, out);
  if (!responder) {
    write_welcome(hello.nonce, payload, welcome);
    return plain_agreement(*terms, hello.nonce);
  }
  write_credentials({.ticket = std::move(pass.ticket)}, out);
  // Not sooner, since a range of a thousand ports has as many acceptors.
  if (key->second == 0) key->second = key_id_of(public_key_of(key->first));
  Buffer message;
  const noise::SessionKeys keys = responder->write_reply(secret, payload, message);
  write_welcome(hello.nonce, message, welcome);
  return Agreement{
      *terms, {true, keys.to_client}, {true, keys.to_server}, key->second, std::move(pass.grant)};
}

}  // namespace snaprelay::link
