#include "link/transport/noise.hpp"

#include <sodium.h>

#include <algorithm>
#include <stdexcept>

#include "link/transport/wire.hpp"

namespace snaprelay::link {
namespace {

constexpr std::string_view kNoiseName = "Noise_NK_25519_ChaChaPoly_SHA256";
static_assert(kNoiseName.size() == sizeof(Key), "a name of the hash's length is used as it is");

void start_sodium() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
}

std::array<uint8_t, 12> noise_nonce(uint64_t counter) {
  std::array<uint8_t, 12> nonce{};
  for (size_t i = 0; i < 8; ++i) nonce[4 + i] = static_cast<uint8_t>(counter >> (8 * i));
  return nonce;
}

Key hmac(const Key& key, Bytes data) {
  Key out;
  crypto_auth_hmacsha256(out.data(), data.data(), data.size(), key.data());
  return out;
}

std::pair<Key, Key> hkdf(const Key& chaining_key, Bytes material) {
  const Key temporary = hmac(chaining_key, material);
  std::array<uint8_t, sizeof(Key) + 1> block{1};
  const Key first = hmac(temporary, Bytes(block).first(1));
  std::copy(first.begin(), first.end(), block.begin());
  block.back() = 2;
  return {first, hmac(temporary, block)};
}

/// Splits a handshake message into the sender's ephemeral key and the rest.
std::optional<Key> take_ephemeral(Bytes& message) {
  if (message.size() < sizeof(Key)) return std::nullopt;
  Key key;
  std::copy_n(message.begin(), key.size(), key.begin());
  message = message.subspan(key.size());
  return key;
}

}  // namespace

Key public_key_of(const Key& secret_key) {
  Key public_key;
  crypto_scalarmult_base(public_key.data(), secret_key.data());
  return public_key;
}

namespace noise {

void encrypt(const Key& key, uint64_t nonce, Bytes associated, Buffer& text, size_t start) {
  const size_t bytes = text.size() - start;
  text.resize(text.size() + kTagBytes);
  crypto_aead_chacha20poly1305_ietf_encrypt(&text[start], nullptr, &text[start], bytes,
                                            associated.data(), associated.size(), nullptr,
                                            noise_nonce(nonce).data(), key.data());
}

bool decrypt(const Key& key, uint64_t nonce, Bytes associated, Bytes ciphertext,
             Buffer& plaintext) {
  if (ciphertext.size() < kTagBytes) return false;
  plaintext.resize(ciphertext.size());
  const int status = crypto_aead_chacha20poly1305_ietf_decrypt(
      plaintext.data(), nullptr, nullptr, ciphertext.data(), ciphertext.size(), associated.data(),
      associated.size(), noise_nonce(nonce).data(), key.data());
  plaintext.resize(ciphertext.size() - kTagBytes);
  return status == 0;
}

Key draw_secret(Seed& seed) {
  start_sodium();
  const auto [next_seed, secret] = hkdf(seed, as_bytes("snaprelay secret"));
  seed = next_seed;
  return secret;
}

Transcript::Transcript(Bytes prologue, const Key& server_public_key) {
  std::copy(kNoiseName.begin(), kNoiseName.end(), hash_.begin());
  chaining_key_ = hash_;
  mix_hash(prologue);
  mix_hash(server_public_key);
}

void Transcript::mix_hash(Bytes data) {
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  crypto_hash_sha256_update(&state, hash_.data(), hash_.size());
  crypto_hash_sha256_update(&state, data.data(), data.size());
  crypto_hash_sha256_final(&state, hash_.data());
}

bool Transcript::mix_shared_secret(const Key& secret_key, const Key& public_key) {
  Key shared;
  if (crypto_scalarmult(shared.data(), secret_key.data(), public_key.data()) != 0) return false;
  std::tie(chaining_key_, key_) = hkdf(chaining_key_, shared);
  sodium_memzero(shared.data(), shared.size());
  return true;
}

void Transcript::encrypt_and_hash(Bytes payload, Buffer& message) {
  const size_t start = message.size();
  Writer(message).raw(payload);
  encrypt(key_, 0, hash_, message, start);
  mix_hash(Bytes(message).subspan(start));
}

bool Transcript::decrypt_and_hash(Bytes ciphertext, Buffer& payload) {
  if (!decrypt(key_, 0, hash_, ciphertext, payload)) return false;
  mix_hash(ciphertext);
  return true;
}

SessionKeys Transcript::split() const {
  const auto [first, second] = hkdf(chaining_key_, Bytes(hash_).first(0));
  return {.to_server = first, .to_client = second};
}

Initiator::Initiator(Bytes prologue, const Key& server_public_key, const Key& ephemeral_secret,
                     Bytes payload)
    : transcript_(prologue, server_public_key), ephemeral_secret_(ephemeral_secret) {
  const Key ephemeral = public_key_of(ephemeral_secret);
  transcript_.mix_hash(ephemeral);
  if (!transcript_.mix_shared_secret(ephemeral_secret, server_public_key)) return;
  message_.assign(ephemeral.begin(), ephemeral.end());
  transcript_.encrypt_and_hash(payload, message_);
}

std::optional<SessionKeys> Initiator::read_reply(Bytes message, Buffer& payload) const {
  const std::optional<Key> remote = take_ephemeral(message);
  if (!remote || message_.empty()) return std::nullopt;
  Transcript transcript = transcript_;
  transcript.mix_hash(*remote);
  if (!transcript.mix_shared_secret(ephemeral_secret_, *remote)) return std::nullopt;
  if (!transcript.decrypt_and_hash(message, payload)) return std::nullopt;
  return transcript.split();
}

std::optional<Responder> Responder::read(Bytes prologue, const Key& secret_key, Bytes message,
                                         Buffer& payload) {
  const std::optional<Key> remote = take_ephemeral(message);
  if (!remote) return std::nullopt;
  Transcript transcript(prologue, public_key_of(secret_key));
  transcript.mix_hash(*remote);
  if (!transcript.mix_shared_secret(secret_key, *remote)) return std::nullopt;
  if (!transcript.decrypt_and_hash(message, payload)) return std::nullopt;
  return Responder(transcript, *remote);
}

SessionKeys Responder::write_reply(const Key& ephemeral_secret, Bytes payload, Buffer& message) {
  const Key ephemeral = public_key_of(ephemeral_secret);
  Writer(message).raw(ephemeral);
  transcript_.mix_hash(ephemeral);
  // It cannot fail: read() has refused a key of low order.
  transcript_.mix_shared_secret(ephemeral_secret, remote_ephemeral_);
  transcript_.encrypt_and_hash(payload, message);
  return transcript_.split();
}

}  // namespace noise
}  // namespace snaprelay::link
