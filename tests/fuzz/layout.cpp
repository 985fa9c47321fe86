// Layouts with hints, as a peer may send them. The first byte picks a game. Each step is a sized
// layout, which is empty to keep the last, a distance, and sized edits to the game's next frame.
#include <cstdlib>

#include "codec/layout_channel.hpp"
#include "codec/squadron.cpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  using codec::testing::Squadron;
  constexpr size_t kMostSteps = 16;
  static const std::vector<std::vector<Buffer>> games = [] {
    std::vector<std::vector<Buffer>> all;
    for (const auto format :
         {&Squadron::as_packed, &Squadron::as_hundredths, &Squadron::as_quaternions,
          &Squadron::as_smallest_three, &Squadron::as_unpacked, &Squadron::as_protobuf,
          &Squadron::as_msgpack}) {
      all.push_back(
          Squadron({.planes = 13, .fire = 0.1, .is_ragged = true}, 1).fly(format, kMostSteps));
    }
    return all;
  }();
  Reader in(Bytes(data, size));
  codec::testing::LayoutChannel channel;
  codec::records::LayoutPointer layout;
  for (Buffer frame : games[in.u8() % games.size()]) {
    if (in.remaining() == 0) break;
    if (const Bytes bytes = in.sized(); !bytes.empty())
      layout = codec::records::make_layout(nullptr, 0, bytes);
    const uint32_t distance = 1 + in.u8() % 8 * (1 + in.u8());
    size_t at = 0;
    for (Reader edits(in.sized()); edits.remaining() > 0;) {
      at = (at + edits.u8()) % frame.size();
      frame[at] = edits.u8();
    }
    if (!channel.send(layout, frame, distance)) std::abort();
  }
  return 0;
}
