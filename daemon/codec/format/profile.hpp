#pragma once

#include <memory>

#include "schema/schema.hpp"

namespace snaprelay::codec {

inline constexpr size_t kMaxProfileBytes = 64 * 1024;

/// What both ends agree on before the first frame: an optional schema, and frame -1. It never
/// changes, so threads share it.
class Profile {
 public:
  /// An untrained profile. Null, with the reason in `fault`, if it exceeds kMaxProfileBytes.
  static std::shared_ptr<const Profile> from_schema(schema::Schema schema, std::string& fault);
  /// Null, with the reason in `fault`, unless the bytes are a sound profile.
  static std::shared_ptr<const Profile> parse(Bytes bytes, std::string& fault);
  /// What a peer of that codec version is sent and coded with. It may be null, as `profile` may.
  static std::shared_ptr<const Profile> for_version(std::shared_ptr<const Profile> profile,
                                                    uint8_t codec_version);
  ~Profile();

  /// The file format, which is also what crosses the link.
  Bytes bytes() const;
  uint64_t hash() const;
  /// Null if the profile has none.
  const schema::Schema* schema() const;

  struct Parts;
  const Parts& parts() const { return *parts_; }

 private:
  Profile();
  std::unique_ptr<Parts> parts_;
};

}  // namespace snaprelay::codec
