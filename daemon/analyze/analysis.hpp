#pragma once

#include "analyze/prediction.hpp"
#include "analyze/recording.hpp"
#include "codec/encoder/findings.hpp"
#include "codec/format/profile.hpp"

namespace snaprelay::analyze {

/// For captures, which do not say: a round trip of 100 ms at 30 frames a second.
inline constexpr uint32_t kDefaultAckDistance = 3;
inline constexpr uint32_t kMaxAckDistance = 1000;

/// One way to carry a direction's frames, summed over those counted.
struct Cost {
  /// What the method itself gives.
  double payload_bytes = 0;
  /// With every header from IP up.
  double network_bytes = 0;
};

struct FieldCost {
  std::string name;
  /// Over all the direction's frames, counted or not.
  double bits = 0;
};

/// One direction of all players.
struct Traffic {
  uint64_t frames = 0;
  uint64_t stored_frames = 0;
  uint64_t schema_misses = 0;
  /// Frames that fit the schema, but were smaller without it.
  uint64_t schema_set_aside = 0;
  /// The size and start of the first frame that fitted no message, and why it did not.
  std::string first_miss;

  /// What follows is summed over these, which leaves out a trace's records without a reference.
  uint64_t counted_frames = 0;
  Cost raw;
  Cost zstd;
  Cost zstd_prefix;
  /// Its network bytes include the ACKs that travel in this direction.
  Cost coded;
  /// The game's own codec, if any frame says what that spent. Those that do not are taken at the
  /// mean of those that do.
  std::optional<Cost> native;
  uint64_t native_frames = 0;
  /// The relay's network bytes for the same frames, scaled alike.
  double coded_beside_native_bytes = 0;
  /// The codec's output and the link's headers.
  double wire_bytes = 0;
  Duration encode_time{};
  Duration decode_time{};
  Duration zstd_prefix_time{};

  /// With a schema; the dearest first.
  std::vector<FieldCost> fields;
  /// The layouts that the encoder found by itself.
  std::vector<codec::Finding> found;

  double per_frame(double sum) const {
    return counted_frames == 0 ? 0 : sum / static_cast<double>(counted_frames);
  }
  double us_per_frame(Duration sum) const { return per_frame(1e6 * to_seconds(sum)); }
};

enum class Verdict : uint8_t { helps, marginal, no_gain, inconclusive };

struct Analysis {
  Survey survey;
  /// Absent if each record of a trace gave its own.
  std::optional<uint32_t> ack_distance;
  std::shared_ptr<const codec::Profile> profile;
  /// The time for which the players were there, added up.
  double player_seconds = 0;
  Traffic to_client;
  Traffic to_server;
  /// If a lossy path was asked about.
  std::optional<Prediction> prediction;

  /// Per player; 0 if the recording has no duration.
  double kbit_per_second(const Cost& cost) const;
  /// The share of network bytes saved in both directions together; negative if some are added.
  double saving() const;
  Verdict verdict() const;
  /// Why the recording cannot support a verdict; empty if it can.
  std::string lack_of_evidence() const;
};

/// The share of a direction's network bytes that the relay saves.
double saving_of(const Traffic& traffic);

/// Codes, decodes and compares every frame. `profile` may be null. An `ack_distance` replaces a
/// trace's own.
Analysis analyze(const Recording& recording, std::shared_ptr<const codec::Profile> profile,
                 std::optional<uint32_t> ack_distance);

}  // namespace snaprelay::analyze
