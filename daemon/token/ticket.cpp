#include "token/ticket.hpp"

#include <sodium.h>

#include "base/assert.hpp"
#include "link/token.hpp"

namespace snaprelay::token {
namespace {

constexpr uint8_t kTicketVersion = 1;
constexpr size_t kTicketNonceBytes = crypto_secretbox_NONCEBYTES;

/// Routes may share a secret key and yet trust different matchmakers.
link::Key ticket_key(const config::Route& route, const link::Key& secret_key) {
  Buffer purpose;
  Writer out(purpose);
  out.sized(as_bytes("snaprelay ticket"));
  out.sized(as_bytes(route.name));
  out.sized(as_bytes(route.tokens ? route.tokens->audience : ""));
  link::Key key{};
  crypto_generichash(key.data(), key.size(), purpose.data(), purpose.size(), secret_key.data(),
                     secret_key.size());
  return key;
}

}  // namespace

Buffer seal_ticket(const Grant& grant, const config::Route& route, const link::Key& secret_key) {
  const Buffer plain = write_grant(grant);
  Buffer ticket(1 + kTicketNonceBytes + crypto_secretbox_MACBYTES + plain.size());
  SNAPRELAY_ASSERT(ticket.size() <= link::kMaxTicketBytes);
  ticket[0] = kTicketVersion;
  uint8_t* nonce = &ticket[1];
  randombytes_buf(nonce, kTicketNonceBytes);
  crypto_secretbox_easy(nonce + kTicketNonceBytes, plain.data(), plain.size(), nonce,
                        ticket_key(route, secret_key).data());
  return ticket;
}

std::optional<Grant> open_ticket(Bytes ticket, const config::Route& route) {
  Reader in(ticket);
  const uint8_t version = in.u8();
  const Bytes nonce = in.raw(kTicketNonceBytes);
  const Bytes box = in.rest();
  if (version != kTicketVersion || box.size() <= crypto_secretbox_MACBYTES) return std::nullopt;
  Buffer plain(box.size() - crypto_secretbox_MACBYTES);
  for (const link::Key& secret_key : route.secret_keys) {
    if (crypto_secretbox_open_easy(plain.data(), box.data(), box.size(), nonce.data(),
                                   ticket_key(route, secret_key).data()) == 0) {
      return read_grant(plain);
    }
  }
  return std::nullopt;
}

}  // namespace snaprelay::token
