#include "token/grant.hpp"

namespace snaprelay::token {
namespace {

constexpr uint8_t kGrantVersion = 1;

}  // namespace

Buffer write_grant(const Grant& grant) {
  Buffer bytes;
  Writer out(bytes);
  out.u8(kGrantVersion);
  out.sized(as_bytes(grant.player));
  out.raw(grant.upstream.ip.bytes);
  out.u32(grant.upstream.ip.scope);
  out.u16(grant.upstream.port);
  out.u64(grant.token_id);
  out.u64(grant.ticket_expires.time_since_epoch().count());
  return bytes;
}

std::optional<Grant> read_grant(Bytes bytes) {
  Reader in(bytes);
  if (in.u8() != kGrantVersion) return std::nullopt;
  Grant grant{std::string(as_text(in.sized()))};
  for (uint8_t& byte : grant.upstream.ip.bytes) byte = in.u8();
  grant.upstream.ip.scope = in.u32();
  grant.upstream.port = in.u16();
  grant.token_id = in.u64();
  grant.ticket_expires = WallTime(std::chrono::seconds(static_cast<int64_t>(in.u64())));
  if (!in.ok()) return std::nullopt;
  return grant;
}

}  // namespace snaprelay::token
