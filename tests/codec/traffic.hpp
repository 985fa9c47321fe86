#pragma once

#include "base/random.hpp"
#include "schema/schema.hpp"

// Made-up games. Everything is integer arithmetic, so a seed gives the same bytes everywhere.
namespace snaprelay::codec::testing {

Buffer noise(Random& random, size_t size_bytes);

/// Ships that fly straight, now and then turn, and are replaced by new ones.
class Fleet {
 public:
  Fleet(size_t ships, uint64_t seed);

  void tick();
  void sink(size_t index) { ships_.erase(ships_.begin() + static_cast<ptrdiff_t>(index)); }

  /// A tag, the tick and a count, then 16 bytes a ship.
  Buffer as_records() const;
  /// An array of C structs, as they lie in memory.
  Buffer as_structs() const;
  /// Every value behind its name, as an engine's general serialiser writes it.
  Buffer as_tagged() const;
  Buffer as_json() const;
  /// Changes in codes of varying length, packed from each byte's lowest bit up.
  Buffer as_bit_stream() const;

  /// Describes as_records().
  static schema::Schema schema();

  using Format = Buffer (Fleet::*)() const;
  std::vector<Buffer> fly(Format format, size_t frames);

 private:
  struct Ship {
    uint32_t id;
    int32_t x, y, speed_x, speed_y;
    uint16_t health;
  };

  Ship launch();
  int32_t speed() { return static_cast<int32_t>(random_.below(1200)) - 600; }

  Random random_;
  std::vector<Ship> ships_;
  uint32_t tick_ = 0;
  uint32_t launched_ = 0;
};

}  // namespace snaprelay::codec::testing
