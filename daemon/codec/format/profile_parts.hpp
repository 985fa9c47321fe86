#pragma once

#include <array>

#include "codec/format/profile.hpp"
#include "codec/format/records/record_codec.hpp"

// The inside of a profile, which only the codec and the trainer see.
namespace snaprelay::codec {

/// Frame -1 of one direction, for each Method. Any may be empty.
struct Priors {
  Buffer bytes;
  Buffer inferred;
  Buffer schema;
};

/// What a profile's file holds.
struct ProfileContents {
  std::optional<schema::Schema> schema;
  Priors to_client;
  Priors to_server;
};

struct Profile::Parts : ProfileContents {
  Buffer bytes;
  uint64_t hash = 0;
  /// Present with the schema, which it refers to.
  std::unique_ptr<records::Model> model;
  /// What a peer of codec version 1 gets instead, if it could not read this one.
  bool has_older = false;
  std::shared_ptr<const Profile> older;
  /// The priors as states, ready to be coded against.
  Priors start_to_client;
  Priors start_to_server;

  const Priors& start(Direction direction) const {
    return direction == Direction::to_client ? start_to_client : start_to_server;
  }
};

/// The file format. It may come out larger than kMaxProfileBytes.
Buffer write_profile(const ProfileContents& contents);

/// Whether there is a profile, with a schema that has a kind for this direction.
bool describes(const Profile* profile, Direction direction);

}  // namespace snaprelay::codec
