#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "link/transport/ids.hpp"

namespace snaprelay::link {

/// The X25519 public key for a secret one; any 32 random bytes are a secret key.
Key public_key_of(const Key& secret_key);

}  // namespace snaprelay::link

// Noise_NK_25519_ChaChaPoly_SHA256 on libsodium's primitives.
namespace snaprelay::link::noise {

/// Encrypts `text` from `start` on in place and appends the tag. If `associated` lies in `text`,
/// that must already have room for the tag.
void encrypt(const Key& key, uint64_t nonce, Bytes associated, Buffer& text, size_t start);
bool decrypt(const Key& key, uint64_t nonce, Bytes associated, Bytes ciphertext, Buffer& plaintext);

/// Fresh secret bytes. The seed moves on, so that what it gave cannot be worked out later.
Key draw_secret(Seed& seed);

struct SessionKeys {
  Key to_server{};
  Key to_client{};
};

/// The specification's SymmetricState. In NK every key encrypts one message only.
class Transcript {
 public:
  Transcript(Bytes prologue, const Key& server_public_key);

  void mix_hash(Bytes data);
  /// False if the public key is of low order.
  bool mix_shared_secret(const Key& secret_key, const Key& public_key);
  void encrypt_and_hash(Bytes payload, Buffer& message);
  bool decrypt_and_hash(Bytes ciphertext, Buffer& payload);
  SessionKeys split() const;

 private:
  Key hash_{};
  Key chaining_key_{};
  Key key_{};
};

class Initiator {
 public:
  Initiator(Bytes prologue, const Key& server_public_key, const Key& ephemeral_secret,
            Bytes payload);

  /// Empty if the server's key is unusable.
  Bytes first_message() const { return message_; }
  /// A message that fails changes nothing, so a forgery cannot spoil the handshake.
  std::optional<SessionKeys> read_reply(Bytes message, Buffer& payload) const;

 private:
  Transcript transcript_;
  Key ephemeral_secret_;
  Buffer message_;
};

class Responder {
 public:
  /// Nothing unless the message was made for this key.
  static std::optional<Responder> read(Bytes prologue, const Key& secret_key, Bytes message,
                                       Buffer& payload);
  SessionKeys write_reply(const Key& ephemeral_secret, Bytes payload, Buffer& message);

 private:
  Responder(const Transcript& transcript, const Key& remote)
      : transcript_(transcript), remote_ephemeral_(remote) {}

  Transcript transcript_;
  Key remote_ephemeral_;
};

}  // namespace snaprelay::link::noise
