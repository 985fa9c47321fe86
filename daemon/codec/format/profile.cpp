#include "codec/format/profile.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "codec/format/bytes/prior.hpp"
#include "codec/format/profile_parts.hpp"
#include "codec/format/records/prior.hpp"
#include "codec/format/versions.hpp"
#include "schema/versions.hpp"

namespace snaprelay::codec {
namespace {

constexpr std::string_view kProfileMagic = "SNRP";
/// Version 2 differs only in that its schema may have what codec version 1 cannot express.
constexpr uint8_t kNewestProfileVersion = 2;
constexpr size_t kProfileCheckBytes = 4;

uint32_t profile_check(Bytes checked) { return static_cast<uint32_t>(hash_bytes(checked)); }

/// Why the bytes are not a whole profile of a version that we read; empty if they are.
std::string find_envelope_fault(Bytes bytes) {
  Reader in(bytes);
  if (as_text(in.raw(kProfileMagic.size())) != kProfileMagic) {
    return "this is not a profile; `snaprelay train` makes one";
  }
  if (bytes.size() > kMaxProfileBytes) {
    return "the profile takes " + std::to_string(bytes.size()) + " bytes, and the limit is 64 KiB";
  }
  const uint8_t version = in.u8();
  if (in.ok() && (version == 0 || version > kNewestProfileVersion)) {
    return "the profile has format version " + std::to_string(version) +
           ", and this snaprelay reads versions 1 to " + std::to_string(kNewestProfileVersion);
  }
  if (in.remaining() < kProfileCheckBytes ||
      Reader(bytes.last(kProfileCheckBytes)).u32() !=
          profile_check(bytes.first(bytes.size() - kProfileCheckBytes))) {
    return "the profile is damaged or cut short: its check does not match";
  }
  return {};
}

bool read_profile_schema(Bytes section, Profile::Parts& parts) {
  if (section.empty()) return true;
  Reader in(section);
  parts.schema = schema::read_schema(in);
  if (!parts.schema || in.remaining() != 0) return false;
  parts.model = std::make_unique<records::Model>(*parts.schema, hash_bytes(section) | 1);
  return true;
}

bool read_priors(Reader& in, const records::Model* model, Priors& priors, Priors& start) {
  const auto read = [&](Buffer& prior, Buffer& state, auto parse) {
    const Bytes section = in.sized();
    prior.assign(section.begin(), section.end());
    if (section.empty()) return true;
    std::optional<Buffer> parsed = parse(section);
    if (parsed) state = std::move(*parsed);
    return parsed.has_value();
  };
  return read(priors.bytes, start.bytes, bytewise::read_prior) &&
         read(priors.inferred, start.inferred,
              [](Bytes prior) { return records::read_prior(nullptr, prior); }) &&
         read(priors.schema, start.schema, [&](Bytes prior) {
           return model ? records::read_prior(model, prior) : std::nullopt;
         });
}

std::string read_profile(Bytes bytes, Profile::Parts& parts) {
  if (std::string fault = find_envelope_fault(bytes); !fault.empty()) return fault;
  Reader in(bytes.first(bytes.size() - kProfileCheckBytes).subspan(kProfileMagic.size() + 1));
  if (!read_profile_schema(in.sized(), parts)) return "the profile's schema is malformed";
  if (!read_priors(in, parts.model.get(), parts.to_client, parts.start_to_client) ||
      !read_priors(in, parts.model.get(), parts.to_server, parts.start_to_server)) {
    return "the profile's statistics are malformed";
  }
  if (!in.ok() || in.remaining() != 0) return "the profile's sections do not add up to its size";
  parts.bytes.assign(bytes.begin(), bytes.end());
  parts.hash = hash_bytes(bytes);
  return {};
}

std::shared_ptr<const Profile> for_codec_version_1(ProfileContents contents) {
  contents.schema = schema::for_version_1(*contents.schema);
  if (contents.schema->kinds.empty()) contents.schema.reset();
  // They number the kinds and order the columns as the whole schema does.
  contents.to_client.schema.clear();
  contents.to_server.schema.clear();
  std::string fault;
  return Profile::parse(write_profile(contents), fault);
}

}  // namespace

Buffer write_profile(const ProfileContents& contents) {
  Buffer schema;
  Writer schema_out(schema);
  if (contents.schema) schema::write_schema(*contents.schema, schema_out);

  Buffer bytes(kProfileMagic.begin(), kProfileMagic.end());
  Writer out(bytes);
  out.u8(contents.schema && schema::needs_version_2(*contents.schema) ? 2 : 1);
  out.sized(schema);
  for (const Priors* priors : {&contents.to_client, &contents.to_server}) {
    out.sized(priors->bytes);
    out.sized(priors->inferred);
    out.sized(priors->schema);
  }
  out.u32(profile_check(bytes));
  return bytes;
}

bool describes(const Profile* profile, Direction direction) {
  const schema::Schema* schema = profile ? profile->schema() : nullptr;
  return schema &&
         std::any_of(schema->kinds.begin(), schema->kinds.end(),
                     [&](const schema::Kind& kind) { return kind.direction == direction; });
}

Profile::Profile() : parts_(std::make_unique<Parts>()) {}
Profile::~Profile() = default;

std::shared_ptr<const Profile> Profile::from_schema(schema::Schema schema, std::string& fault) {
  return parse(write_profile({.schema = std::move(schema)}), fault);
}

std::shared_ptr<const Profile> Profile::parse(Bytes bytes, std::string& fault) {
  std::shared_ptr<Profile> profile(new Profile);
  Parts& parts = *profile->parts_;
  fault = read_profile(bytes, parts);
  parts.has_older = fault.empty() && parts.schema && schema::needs_version_2(*parts.schema);
  if (parts.has_older) parts.older = for_codec_version_1(parts);
  return fault.empty() ? profile : nullptr;
}

std::shared_ptr<const Profile> Profile::for_version(std::shared_ptr<const Profile> profile,
                                                    uint8_t codec_version) {
  if (profile == nullptr || has_hints(codec_version) || !profile->parts().has_older) return profile;
  return profile->parts().older;
}

Bytes Profile::bytes() const { return parts_->bytes; }
uint64_t Profile::hash() const { return parts_->hash; }
const schema::Schema* Profile::schema() const {
  return parts_->schema ? &*parts_->schema : nullptr;
}

}  // namespace snaprelay::codec
