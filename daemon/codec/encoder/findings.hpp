#pragma once

#include <array>
#include <map>
#include <string>

#include "codec/format/records/layout.hpp"
#include "codec/format/state.hpp"

namespace snaprelay::codec {

/// A layout that the encoder found without a schema.
struct Finding {
  /// "fixed layout", "Protobuf" or "MessagePack".
  std::string format;
  uint64_t frames = 0;
  /// In words, a line for each struct or array.
  std::vector<std::string> parts;
  /// The same for a schema; more than one if arrays without counts came in several lengths.
  std::vector<schema::Kind> kinds;
};

/// Gathers from the states of one direction's frames which layouts they were coded in.
class Findings {
 public:
  void note(uint8_t lane, const State& state);

  /// The most used first, without those that the encoder gave up for a better one.
  std::vector<Finding> summary(Direction direction) const;

 private:
  struct Seen {
    uint64_t frames = 0;
    records::LayoutPointer layout;
    /// The records of a late frame, by the lengths of its arrays if only those tell frames apart.
    std::map<std::vector<size_t>, std::vector<Buffer>> examples;
  };

  records::Layouts layouts_;
  /// By shape.
  std::map<Buffer, Seen> seen_;
  std::array<const Seen*, kLanes> latest_ = {};
};

}  // namespace snaprelay::codec
