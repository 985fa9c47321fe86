#include <algorithm>

#include "link/endpoint_parts.hpp"

// Saving an end for a restart. Later versions may only append to the record.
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

}  // namespace

Buffer Endpoint::save() const {
  const Parts& p = *parts_;
  Buffer saved;
  Writer out(saved);
  out.u8(kSavedEndVersion);
  out.u8(p.server ? 1 : 0);
  out.u16(p.id);
  const bool established = p.connection && !p.connection->closed();
  out.u8(established ? 1 : 0);
  if (!established) return saved;

  const Agreement& agreement = p.connection->agreement();
  Buffer terms;
  Writer terms_out(terms);
  write_terms(agreement.terms, terms_out);
  out.sized(terms);
  write_seal(agreement.to_client, out);
  write_seal(agreement.to_server, out);
  const Counters counters = p.connection->counters();
  out.varint(counters.next_sent);
  out.varint(counters.newest_received);
  out.varint(counters.newest_epoch);
  // The server may have a new session at this address by now, and then sends no second reset.
  out.u8(p.handshake && p.was_reset ? 1 : 0);
  return saved;
}

std::optional<Endpoint> Endpoint::restore(Bytes saved, const Settings& settings, const Seed& seed,
                                          Workspace& workspace, Observer& observer, Instant now) {
  Reader in(saved);
  if (in.u8() != kSavedEndVersion) return std::nullopt;
  auto parts = std::make_unique<Parts>(in.u8() != 0, settings, workspace, observer);
  parts->seed = seed;
  parts->id = in.u16();
  if (in.u8() != 0) {
    const std::optional<Terms> terms = read_terms(in.sized());
    if (!terms || terms->version != kProtocolVersion || terms->max_codec != codec::kNewestVersion ||
        terms->mtu > kMaxFrameBytes) {
      return std::nullopt;
    }
    const Agreement agreement{*terms, read_seal(in), read_seal(in)};
    const Counters counters{in.varint(), in.varint(), static_cast<Epoch>(in.varint())};
    if (counters.next_sent == 0 || counters.next_sent >= kNumberLimit ||
        counters.newest_received >= kNumberLimit) {
      return std::nullopt;
    }
    parts->switch_to(parts->connect(agreement, counters), now);
    if (in.u8() != 0 && !parts->server) {
      parts->start_handshake();
      parts->was_reset = true;
    }
  } else if (!parts->server) {
    parts->start_handshake();
  }
  if (!in.ok()) return std::nullopt;
  return Endpoint(std::move(parts));
}

}  // namespace snaprelay::link
