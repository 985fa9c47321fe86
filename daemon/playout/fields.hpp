#pragma once

#include <array>
#include <memory>

#include "playout/game_clock.hpp"
#include "schema/schema.hpp"

namespace snaprelay::playout {

inline bool is_float(const schema::Field& field) {
  return field.type == schema::Type::floating || field.half;
}

double load_number(const schema::Field& field, const uint8_t* record);
/// Rounds and saturates to what the field can hold. The value must be finite.
void store_number(const schema::Field& field, uint8_t* record, double value);

/// A number that is blended on its own.
struct Scalar {
  const schema::Field* field = nullptr;
  /// Its change per second, if the game sends that.
  const schema::Field* rate = nullptr;
  double rate_scale = 1;
};

/// x, y, z, w.
using Quaternion = std::array<double, 4>;

/// The fields of a quaternion, whole or as its smallest three components.
struct Rotation {
  const schema::Field* components = nullptr;
  const schema::Field* largest = nullptr;

  Quaternion load(const uint8_t* record) const;
  /// Normalises. The record is left alone if that is not possible.
  void store(uint8_t* record, Quaternion value) const;
};

/// A record's smoothed numbers are its scalars, then four for each rotation.
struct TableFields {
  std::vector<Scalar> scalars;
  std::vector<Rotation> rotations;
  std::vector<const schema::Field*> teleports;
  /// The fields on which the frame's shape depends.
  std::vector<const schema::Field*> counts;
  const schema::Field* owner = nullptr;
  const schema::Field* last_input = nullptr;
  std::vector<uint16_t> children;
  /// The schema says how to tell a teleport, so there is no need to guess.
  bool declares_teleports = false;

  size_t numbers() const { return scalars.size() + 4 * rotations.size(); }
};

/// What playout needs to know about the kind of frame that it draws.
struct SnapshotFields {
  /// Nothing if no such kind goes to the client. See Settings::kind.
  static std::optional<SnapshotFields> find(const std::shared_ptr<const schema::Schema>& schema,
                                            const std::string& kind_name);

  const schema::Kind& kind() const { return schema->kinds[kind_index]; }

  /// The frame in the fixed layout that playout works on; false if it is of another kind.
  bool expand(Bytes frame, Buffer& expanded) const;
  /// Back in the game's own serialisation; false if that cannot hold it.
  bool contract(Bytes expanded, Buffer& frame) const;

  /// As the game sends it, and with every kind expanded.
  std::shared_ptr<const schema::Schema> sent_schema;
  std::shared_ptr<const schema::Schema> schema;
  size_t kind_index = 0;
  std::vector<TableFields> tables;
  std::optional<GameClock> clock;
  uint16_t clock_table = 0;
  const schema::Field* clock_field = nullptr;
  bool has_owner = false;
  bool has_last_input = false;
};

}  // namespace snaprelay::playout
