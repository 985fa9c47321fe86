#include "codec/profile.hpp"

#include "base/hash.hpp"

namespace snaprelay::codec {

struct Profile::Parts {
  Buffer bytes;
  uint64_t hash = 0;
  std::optional<Schema> schema;
};

Profile::Profile() : parts_(std::make_unique<Parts>()) {}
Profile::~Profile() = default;

std::shared_ptr<const Profile> Profile::from_schema(Schema schema, std::string& fault) {
  Buffer bytes;
  Writer out(bytes);
  write_schema(schema, out);
  return parse(bytes, fault);
}

std::shared_ptr<const Profile> Profile::parse(Bytes bytes, std::string& fault) {
  if (bytes.size() > kMaxProfileBytes) {
    fault = "the profile is larger than 64 KiB";
    return nullptr;
  }
  std::shared_ptr<Profile> profile(new Profile);
  Reader in(bytes);
  *profile->parts_ = {Buffer(bytes.begin(), bytes.end()), hash_bytes(bytes), read_schema(in)};
  if (profile->parts_->schema && in.remaining() == 0) return profile;
  fault = "the profile's schema is malformed";
  return nullptr;
}

Bytes Profile::bytes() const { return parts_->bytes; }
uint64_t Profile::hash() const { return parts_->hash; }
const Schema* Profile::schema() const { return parts_->schema ? &*parts_->schema : nullptr; }

}  // namespace snaprelay::codec
