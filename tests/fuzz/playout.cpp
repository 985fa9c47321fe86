// A server's schema and snapshots, played out in every strategy.
#include "playout/playout.hpp"

#include <cstdlib>

#include "schema/schema.hpp"

using namespace snaprelay;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Reader in({data, size});
  std::optional<schema::Schema> read = schema::read_schema(in);
  if (!read) return 0;
  const auto schema = std::make_shared<const schema::Schema>(std::move(*read));
  playout::Playout screen;
  screen.set_schema(schema);
  screen.set_prediction({.step =
                             [](std::span<uint8_t> snapshot, size_t own_offset_bytes, Bytes input) {
                               for (size_t i = 0; i < input.size(); ++i)
                                 snapshot[(own_offset_bytes + i) % snapshot.size()] ^= input[i];
                             },
                         .player = 1});
  Instant now{};
  Duration stamp{};
  uint64_t number = 0;
  schema::Tables tables;
  // Each step is a byte that says what happens, a byte of milliseconds, and its arguments.
  for (int step = 0; step < 200 && in.remaining() > 0; ++step) {
    const uint8_t action = in.u8();
    now += std::chrono::milliseconds(in.u8());
    if (action % 4 == 0) {
      stamp += std::chrono::milliseconds(static_cast<int16_t>(in.u16()));
      number += action / 4 % 8 - 2;
      screen.push(in.sized(), {stamp, number % 4096, (action & 32) != 0}, now);
      if (action & 64) screen.hear(now);
    } else if (action % 4 == 1) {
      const std::optional<playout::Sample> sample = screen.sample(now);
      // The game trusts the counts in what it draws.
      if (sample && !schema::split_frame(*schema, Direction::to_client, sample->frame, tables))
        std::abort();
    } else if (action % 4 == 2) {
      screen.add_input(action / 4, in.sized());
    } else {
      screen.update(
          {.strategy = static_cast<playout::Strategy>(action / 4 % 4), .hold = (action & 16) != 0});
      if (action & 32) screen.restart();
      if (action & 64) screen.set_schema(schema);
    }
  }
  return 0;
}
