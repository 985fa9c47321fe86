#include "token/jwt.hpp"

#include <jwt.h>
#include <sodium.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>

#include "address/host.hpp"
#include "link/token.hpp"

namespace snaprelay::token {
namespace {

using nlohmann::json;

Rejection invalid(std::string_view cause) { return {link::Refusal::token_invalid, cause}; }

/// The library takes C strings, and its base64 skips what it does not know.
bool looks_like_jwt(std::string_view token) {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.";
  return token.size() <= link::kMaxTokenBytes && token.find_first_not_of(kAlphabet) == token.npos &&
         std::count(token.begin(), token.end(), '.') == 2 && !token.starts_with('.') &&
         !token.ends_with('.') && token.find("..") == token.npos;
}

/// The token picks its own algorithm, so that must be compared with ours.
std::optional<std::string> signed_payload(const std::string& token, const std::string& key,
                                          const std::string& algorithm) {
  jwt_t* decoded = nullptr;
  if (jwt_decode(&decoded, token.c_str(), as_bytes(key).data(), static_cast<int>(key.size())) !=
      0) {
    return std::nullopt;
  }
  const std::unique_ptr<jwt_t, void (*)(jwt_t*)> owner(decoded, jwt_free);
  if (jwt_get_alg(decoded) != jwt_str_alg(algorithm.c_str())) return std::nullopt;
  const std::unique_ptr<char, void (*)(void*)> payload(jwt_get_grants_json(decoded, nullptr),
                                                       std::free);
  return payload ? payload.get() : "";
}

/// Leaves the signature out, which can be written in several ways.
uint64_t id_of(std::string_view token) {
  const Bytes signed_part = as_bytes(token.substr(0, token.rfind('.')));
  std::array<uint8_t, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), signed_part.data(), signed_part.size());
  return Reader(digest).u64();
}

bool names_audience(const json& claim, const std::string& audience) {
  return claim.is_array() ? std::find(claim.begin(), claim.end(), audience) != claim.end()
                          : claim == audience;
}

std::optional<Address> server_in(const json& claim) {
  if (!claim.is_string()) return std::nullopt;
  try {
    const HostAndPort written = HostAndPort::split(claim.get<std::string>());
    const std::optional<Ip> ip = Ip::parse(written.host);
    if (!ip || ip->is_wildcard()) return std::nullopt;
    return Address{*ip, written.port};
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace

std::variant<Grant, Rejection> read_claims(std::string_view payload, const config::Tokens& settings,
                                           WallTime now) {
  json claims = json::parse(payload, nullptr, false);
  if (!claims.is_object()) return invalid("its payload is not a JSON object");
  const json& subject = claims["sub"];
  // Some matchmakers number their players, and their libraries do not mind.
  const std::string player = subject.is_string()           ? subject.get<std::string>()
                             : subject.is_number_integer() ? subject.dump()
                                                           : "";
  if (player.empty() || player.size() > kMaxPlayerIdBytes)
    return invalid("its sub is not a player id of 1 to 128 bytes");
  const std::optional<Address> upstream = server_in(claims["upstream"]);
  if (!upstream) return invalid("its upstream is not \"ip:port\"");
  if (!settings.audience.empty() && !names_audience(claims["aud"], settings.audience)) {
    return invalid("its aud does not name this route's audience");
  }
  const auto now_seconds = static_cast<double>(now.time_since_epoch().count());
  if (!claims["exp"].is_number()) return invalid("it has no exp");
  if (claims["exp"].get<double>() <= now_seconds)
    return Rejection{link::Refusal::token_expired, "its exp has passed"};
  if (const json& start = claims["nbf"];
      !start.is_null() && (!start.is_number() || start.get<double>() > now_seconds)) {
    return invalid("its nbf is still to come; compare the clocks");
  }
  return Grant{player, *upstream, 0,
               now + std::chrono::ceil<std::chrono::seconds>(settings.ticket_lifetime)};
}

std::variant<Grant, Rejection> read_jwt(std::string_view token, const config::Tokens& settings,
                                        WallTime now) {
  if (!looks_like_jwt(token)) return invalid("it is not a signed JWT of at most 700 bytes");
  for (const std::string& key : settings.keys) {
    const auto payload = signed_payload(std::string(token), key, settings.algorithm);
    if (!payload) continue;
    auto verdict = read_claims(*payload, settings, now);
    if (Grant* grant = std::get_if<Grant>(&verdict)) grant->token_id = id_of(token);
    return verdict;
  }
  return invalid("it is not signed with this route's algorithm and one of its keys");
}

}  // namespace snaprelay::token
