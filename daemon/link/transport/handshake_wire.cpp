#include "link/transport/handshake_wire.hpp"

#include "base/assert.hpp"
#include "base/hash.hpp"

namespace snaprelay::link {
namespace {

constexpr uint8_t kEncryptedFlag = 0x01;

struct TermField {
  uint64_t key;
  uint64_t Terms::*value;
};

constexpr std::array kTermFields = {
    TermField{1, &Terms::min_codec},
    TermField{2, &Terms::max_codec},
    TermField{3, &Terms::mtu},
    TermField{4, &Terms::reference_limit_bytes},
    TermField{5, &Terms::drop_late},
    TermField{6, &Terms::version},
    TermField{7, &Terms::id},
    TermField{8, &Terms::salt},
    // Version 2. An older peer skips them.
    TermField{9, &Terms::mtu_ceiling},
    TermField{16, &Terms::repair},
};

constexpr uint64_t kTokenTerm = 20;
constexpr uint64_t kTicketTerm = 21;

/// Padded to an even length, so that version 1 skips a token's ASCII as pairs of unknown terms.
void write_string_term(uint64_t key, Bytes bytes, Writer& out) {
  if (bytes.empty()) return;
  out.varint(key);
  out.sized(bytes);
  if (bytes.size() % 2 != 0) out.u8(0);
}

void read_string_term(uint64_t key, uint64_t size_bytes, Reader& in, Credentials* credentials) {
  const Bytes bytes = in.raw(size_bytes);
  in.raw(size_bytes % 2);
  if (credentials == nullptr) return;
  (key == kTokenTerm ? credentials->token : credentials->ticket).assign(bytes.begin(), bytes.end());
}

void append_check(Buffer& packet) { Writer(packet).u32(hash_bytes(packet)); }

/// What lies between the type and the check, if both are right.
std::optional<Reader> open_checked(Bytes packet, HandshakeType type) {
  if (packet.size() <= kCheckBytes || packet[0] != static_cast<uint8_t>(type)) return std::nullopt;
  const Bytes covered = packet.first(packet.size() - kCheckBytes);
  if (static_cast<uint32_t>(hash_bytes(covered)) != echo_of(packet)) return std::nullopt;
  return Reader(covered.subspan(1));
}

void write_offer(const Hello& hello, Writer& out) {
  out.u8(hello.min_version);
  out.u8(hello.max_version);
  out.u8(hello.other_flags | (hello.encrypted ? kEncryptedFlag : 0));
  out.u64(hello.nonce);
}

Seal salted_seal(uint64_t salt) {
  Seal seal;
  for (size_t i = 0; i < 8; ++i) seal.key[i] = static_cast<uint8_t>(salt >> (8 * i));
  return seal;
}

}  // namespace

std::string_view describe(Refusal refusal) {
  switch (refusal) {
    case Refusal::version:
      return "the two ends have no protocol or codec version in common";
    case Refusal::key_required:
      return "the server takes only encrypted links, and the client has no public key for it";
    case Refusal::no_key:
      return "the client asks for an encrypted link, and the server has no key";
    case Refusal::wrong_key:
      return "the client's public key does not belong to any of the server's keys";
    case Refusal::full:
      return "the server is at a session limit";
    case Refusal::draining:
      return "the server is draining";
    case Refusal::token_required:
      return "the server needs a token, and the client has none";
    case Refusal::token_invalid:
      return "the server does not accept the token";
    case Refusal::token_expired:
      return "the token has expired";
    case Refusal::kicked:
      return "the player was kicked, and is refused for a while";
  }
  return "the server refused for a reason that this version does not know";
}

void write_hello(const Hello& hello, Buffer& out) {
  out.clear();
  Writer writer(out);
  writer.u8(static_cast<uint8_t>(HandshakeType::hello));
  writer.u16(hello.previous_id);
  write_offer(hello, writer);
  writer.u64(hello.cookie);
  writer.sized(hello.body);
  append_check(out);
}

std::optional<Hello> read_hello(Bytes packet) {
  std::optional<Reader> in = open_checked(packet, HandshakeType::hello);
  if (!in) return std::nullopt;
  Hello hello;
  hello.previous_id = in->u16();
  hello.min_version = in->u8();
  hello.max_version = in->u8();
  const uint8_t flags = in->u8();
  hello.encrypted = (flags & kEncryptedFlag) != 0;
  hello.other_flags = flags & ~kEncryptedFlag;
  hello.nonce = in->u64();
  hello.cookie = in->u64();
  hello.body = in->sized();
  if (!in->ok()) return std::nullopt;
  return hello;
}

Buffer prologue_of(const Hello& hello) {
  constexpr std::string_view kLabel = "snaprelay";
  Buffer prologue(kLabel.begin(), kLabel.end());
  Writer out(prologue);
  write_offer(hello, out);
  return prologue;
}

void write_welcome(uint64_t nonce, Bytes body, Buffer& out) {
  out.clear();
  Writer writer(out);
  writer.u8(static_cast<uint8_t>(HandshakeType::welcome));
  writer.u64(nonce);
  writer.sized(body);
  append_check(out);
}

std::optional<Bytes> read_welcome(Bytes packet, uint64_t nonce) {
  std::optional<Reader> in = open_checked(packet, HandshakeType::welcome);
  if (!in || in->u64() != nonce) return std::nullopt;
  const Bytes body = in->sized();
  if (!in->ok()) return std::nullopt;
  return body;
}

void write_stateless_reply(const StatelessReply& reply, Buffer& out) {
  out.clear();
  Writer writer(out);
  writer.u8(static_cast<uint8_t>(reply.type));
  writer.u32(reply.echo);
  if (reply.value) writer.fixed(*reply.value, reply.type == HandshakeType::refuse ? 1 : 8);
}

std::optional<StatelessReply> read_stateless_reply(Bytes packet) {
  Reader in(packet);
  StatelessReply reply;
  reply.type = static_cast<HandshakeType>(in.u8());
  if (reply.type < HandshakeType::cookie || reply.type > HandshakeType::refuse) return std::nullopt;
  reply.echo = in.u32();
  if (reply.type != HandshakeType::reset || in.remaining() > 0) {
    reply.value = in.fixed(reply.type == HandshakeType::refuse ? 1 : 8);
  }
  if (!in.ok() || in.remaining() > 0) return std::nullopt;
  return reply;
}

void write_terms(const Terms& terms, Writer& out) {
  for (const TermField& field : kTermFields) {
    if (terms.*field.value == 0) continue;
    out.varint(field.key);
    out.varint(terms.*field.value);
  }
}

void write_credentials(const Credentials& credentials, Writer& out) {
  write_string_term(kTokenTerm, credentials.token, out);
  write_string_term(kTicketTerm, credentials.ticket, out);
}

std::optional<Terms> read_terms(Bytes bytes, Credentials* credentials) {
  Terms terms;
  Reader in(bytes);
  while (in.remaining() > 0) {
    const uint64_t key = in.varint();
    const uint64_t value = in.varint();
    if (key == kTokenTerm || key == kTicketTerm) {
      read_string_term(key, value, in, credentials);
    }
    for (const TermField& field : kTermFields) {
      if (field.key == key) terms.*field.value = value;
    }
  }
  if (!in.ok() || terms.mtu < kMinMtu) return std::nullopt;
  return terms;
}

const ProtocolVersion& Agreement::version() const {
  const ProtocolVersion* version = find_version(terms.version);
  SNAPRELAY_ASSERT(version != nullptr);
  return *version;
}

Agreement plain_agreement(const Terms& terms, uint64_t nonce) {
  const uint64_t salt = terms.salt ^ nonce;
  return {terms, salted_seal(mix_bits(salt)), salted_seal(mix_bits(~salt))};
}

}  // namespace snaprelay::link
