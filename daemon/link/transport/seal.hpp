#pragma once

#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// Protects one direction's packets: with a salted check, or with ChaCha20-Poly1305.
struct Seal {
  bool encrypted = false;
  /// On a plain link, the salt is its first 8 bytes.
  Key key{};

  size_t overhead_bytes() const { return encrypted ? kTagBytes : kCheckBytes; }
  void close(PacketNumber number, size_t header_bytes, Buffer& packet) const;
  /// The body, in the packet or in `plaintext`; nothing if the packet is not authentic.
  std::optional<Bytes> open(PacketNumber number, size_t header_bytes, Bytes packet,
                            Buffer& plaintext) const;
};

}  // namespace snaprelay::link
