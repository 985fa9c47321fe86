#include "link/saved_end.hpp"

#include <algorithm>

#include "link/negotiation.hpp"

namespace snaprelay::link {
namespace {

constexpr uint8_t kSavedEndVersion = 1;

void write_seal(const Seal& seal, Writer& out) {
  out.u8(seal.encrypted ? 1 : 0);
  out.raw(seal.key);
}

Seal read_seal(Reader& in) {
  Seal seal{.encrypted = in.u8() != 0};
  const Bytes key = in.raw(seal.key.size());
  std::copy(key.begin(), key.end(), seal.key.begin());
  return seal;
}

void write_ticket(const SavedEnd& saved, Writer& out) {
  out.sized(saved.ticket);
  out.u64(saved.token_hash);
}

Buffer read_buffer(Reader& in) {
  const Bytes bytes = in.sized();
  return {bytes.begin(), bytes.end()};
}

}  // namespace

Buffer write_saved_end(const SavedEnd& saved) {
  Buffer bytes;
  Writer out(bytes);
  out.u8(kSavedEndVersion);
  out.u8(saved.server ? 1 : 0);
  out.u16(saved.id);
  out.u8(saved.session ? 1 : 0);
  if (!saved.session) {
    write_ticket(saved, out);
    return bytes;
  }

  const auto& [agreement, counters] = *saved.session;
  Buffer terms;
  Writer terms_out(terms);
  write_terms(agreement.terms, terms_out);
  out.sized(terms);
  write_seal(agreement.to_client, out);
  write_seal(agreement.to_server, out);
  out.varint(counters.next_sent.value);
  out.varint(counters.newest_received.value);
  out.varint(counters.newest_epoch);
  out.u8(saved.was_reset ? 1 : 0);
  out.u32(agreement.key_id);
  out.sized(agreement.grant);
  write_ticket(saved, out);
  return bytes;
}

std::optional<SavedEnd> read_saved_end(Bytes bytes) {
  Reader in(bytes);
  if (in.u8() != kSavedEndVersion) return std::nullopt;
  SavedEnd saved{.server = in.u8() != 0, .id = in.u16()};
  if (in.u8() != 0) {
    const std::optional<Terms> terms = read_terms(in.sized());
    if (!terms || !is_supported(*terms)) return std::nullopt;
    const Agreement agreement{*terms, read_seal(in), read_seal(in)};
    const Counters counters{PacketNumber(in.varint()), PacketNumber(in.varint()),
                            static_cast<Epoch>(in.varint())};
    if (!counters.next_sent || counters.next_sent.value >= kNumberLimit ||
        counters.newest_received.value >= kNumberLimit) {
      return std::nullopt;
    }
    saved.session = {agreement, counters};
    saved.was_reset = in.u8() != 0;
    // The first release's record ends here.
    if (in.remaining() > 0) {
      saved.session->agreement.key_id = in.u32();
      saved.session->agreement.grant = read_buffer(in);
    }
  }
  if (in.remaining() > 0) {
    saved.ticket = read_buffer(in);
    saved.token_hash = in.u64();
  }
  if (!in.ok()) return std::nullopt;
  return saved;
}

}  // namespace snaprelay::link
