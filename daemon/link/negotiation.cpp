#include "link/negotiation.hpp"

#include <algorithm>

#include "codec/format/versions.hpp"

namespace snaprelay::link {
namespace {

/// Terms are varints, and codec versions are bytes.
std::optional<uint8_t> choose_codec(uint64_t lowest, uint64_t highest) {
  if (lowest > UINT8_MAX) return std::nullopt;
  return codec::highest_common_version(lowest, std::min<uint64_t>(highest, UINT8_MAX));
}

uint64_t offered_mtu(const Terms& offer, const ProtocolVersion& version) {
  return version.mtu_ceiling ? std::max(offer.mtu, offer.mtu_ceiling) : offer.mtu;
}

}  // namespace

size_t mtu_ceiling(size_t setting, const ProtocolVersion& version, bool ipv6) {
  if (setting != kAutoMtu) return setting;
  if (!version.mtu_ceiling) return kBaseMtu;
  return ipv6 ? kEthernetMtuIpv6 : kEthernetMtuIpv4;
}

Terms make_offer(const Settings& settings) {
  return {.min_codec = codec::kOldestVersion,
          .max_codec = codec::kNewestVersion,
          .mtu = mtu_ceiling(settings.mtu, kProtocolVersions.front()),
          .reference_limit_bytes = settings.reference_limit_bytes,
          .mtu_ceiling = settings.mtu == kAutoMtu ? kEthernetMtuIpv4 : 0};
}

std::optional<Terms> choose_terms(const Hello& hello, const Terms& offer,
                                  const Settings& settings) {
  const ProtocolVersion* version =
      choose_version(hello.min_version, std::min(hello.max_version, settings.max_version));
  const std::optional<uint8_t> codec = choose_codec(offer.min_codec, offer.max_codec);
  if (!version || !codec) return std::nullopt;
  return Terms{
      .min_codec = *codec,
      .max_codec = *codec,
      .mtu = std::min<uint64_t>(offered_mtu(offer, *version), mtu_ceiling(settings.mtu, *version)),
      .reference_limit_bytes =
          std::min<uint64_t>(offer.reference_limit_bytes, settings.reference_limit_bytes),
      .drop_late = settings.late == Late::drop ? 1U : 0U,
      .version = version->number,
      .repair = version->repair && settings.repair == Repair::automatic ? 1U : 0U};
}

bool answers_offer(const Terms& terms, const Hello& hello, const Terms& offer) {
  return is_supported(terms) && terms.version >= hello.min_version &&
         terms.version <= hello.max_version && terms.max_codec >= offer.min_codec &&
         terms.max_codec <= offer.max_codec &&
         terms.mtu <= offered_mtu(offer, *find_version(terms.version)) &&
         terms.reference_limit_bytes <= offer.reference_limit_bytes && terms.id != 0 &&
         terms.id <= UINT16_MAX;
}

bool is_supported(const Terms& terms) {
  return find_version(terms.version) != nullptr && choose_codec(terms.max_codec, terms.max_codec) &&
         terms.mtu <= kMaxFrameBytes;
}

}  // namespace snaprelay::link
