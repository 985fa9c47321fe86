// Fills in what a schema leaves unsaid: which fields make a vector, and how each is smoothed.
#include <algorithm>
#include <cmath>

#include "config/schema/hints.hpp"

namespace snaprelay::config::compiler {
namespace {

using schema::Field;
using schema::Meaning;
using schema::Smoothing;

/// How many slots from the first on are lone values of one meaning that belong together: any of a
/// quaternion, else those whose names differ only in ending in x, y, z.
size_t loose_components(std::span<const PendingField> slots, size_t most) {
  const PendingField& first = slots[0];
  const std::string stem = lower(first.path.substr(0, first.path.size() - 1));
  size_t count = 0;
  for (; count < std::min(most, slots.size()); ++count) {
    const PendingField& slot = slots[count];
    if (slot.table != first.table || slot.field.meaning != first.field.meaning ||
        slot.field.components != 1 ||
        (first.field.meaning != Meaning::quaternion && lower(slot.path) != stem + "xyzw"[count])) {
      break;
    }
  }
  return count;
}

void join_components(std::span<PendingField> slots) {
  for (size_t at = 0; at < slots.size(); at += slots[at].field.components) {
    const PendingField& slot = slots[at];
    const Meaning meaning = slot.field.meaning;
    const bool after_largest = at > 0 && slots[at - 1].field.meaning == Meaning::quaternion_largest;
    if (meaning >= Meaning::position && meaning <= Meaning::quaternion) {
      const size_t count = loose_components(slots.subspan(at), after_largest ? 3 : 4);
      for (size_t component = 0; component < count; ++component) {
        slots[at + component].field.component = component;
        slots[at + component].field.components = count;
      }
    }
    if (meaning == Meaning::quaternion && slot.field.components != (after_largest ? 3 : 4)) {
      slot.meaning->name.fail(
          "a quaternion has four components, or three after a quaternion_largest field");
    }
    if (meaning == Meaning::quaternion_largest &&
        (at + 1 == slots.size() || slots[at + 1].field.meaning != Meaning::quaternion)) {
      slot.meaning->name.fail("three quaternion components must follow this field");
    }
  }
}

void fill_defaults(PendingField& slot) {
  Field& field = slot.field;
  const double values = std::ldexp(1, field.bit_width);
  const bool turns = field.meaning == Meaning::angle || field.smoothing == Smoothing::angle;
  if (turns && field.period == 0) {
    if (!is_whole_number(field)) {
      (field.meaning == Meaning::angle ? slot.meaning : slot.smoothing)
          ->name.fail(
              "a float angle needs its unit: angle=degrees, angle=radians, or the units in a full "
              "turn");
    }
    field.period = values;
  }
  if (field.meaning == Meaning::quaternion && is_whole_number(field) && !field.bounds) {
    field.bounds = field.type == schema::Type::signed_integer
                       ? schema::Range{1 - values / 2, values / 2 - 1}
                       : schema::Range{0, values - 1};
  }
  if (slot.smoothing == nullptr) {
    field.smoothing = usual_smoothing(field);
  } else if (field.smoothing == Smoothing::quaternion && field.meaning != Meaning::quaternion) {
    slot.smoothing->name.fail("only a field with the hint \"quaternion\" is smoothed as one");
  }
}

}  // namespace

Smoothing usual_smoothing(const Field& field) {
  switch (field.meaning) {
    case Meaning::position:
    case Meaning::velocity:
    case Meaning::angle:
      return field.period > 0 ? Smoothing::angle : Smoothing::linear;
    case Meaning::quaternion:
      return Smoothing::quaternion;
    default:
      return Smoothing::step;
  }
}

void complete_hints(std::span<PendingField> slots) {
  join_components(slots);
  for (PendingField& slot : slots) fill_defaults(slot);
}

}  // namespace snaprelay::config::compiler
