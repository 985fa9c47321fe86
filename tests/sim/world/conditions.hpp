#pragma once

#include <string>
#include <vector>

#include "base/per_direction.hpp"
#include "sim/world/line.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::sim {

/// A match and all that befalls it, fixed ahead so that it can be played more than once.
struct Conditions {
  /// What holds from one tick until the next spell.
  struct Spell {
    size_t first_tick = 0;
    PerDirection<Line> lines;
    /// The share of the worker's time that its players' frames take; above 1 it is overloaded.
    double load = 0;
    /// The worker does nothing for so long as the spell begins.
    Duration stall{};
  };

  Setup setup;
  Duration tick{};
  /// One per tick. Each starts with its tick's number.
  PerDirection<std::vector<Buffer>> frames;
  std::vector<Spell> spells;
  /// At some time the line that way has less than four times the room that the frames need.
  PerDirection<bool> narrow{};
  std::string description;
};

/// Conditions under which the link must do as well as plain forwarding. So no outage is over 3 s,
/// nothing crashes, every frame fits a packet, and no line is tipped over by the link's header.
Conditions draw_conditions(uint64_t seed);

}  // namespace snaprelay::sim
