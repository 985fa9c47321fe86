#include "link/pair.hpp"

namespace snaprelay::link {
namespace {

TEST(Versions, TheHighestThatBothHaveIsChosen) {
  for (const uint8_t client : {1, 2}) {
    for (const uint8_t server : {1, 2}) {
      Pair link(sim::Setup{{.max_version = client}, {.max_version = server}}.encrypt());
      link.connect();
      link.play(5);
      EXPECT_EQ(link.client().stats().version, std::min(client, server));
      EXPECT_EQ(link.server().stats().version, std::min(client, server));
      EXPECT_EQ(link.down.frames.size(), 5U);
    }
  }
}

/// Lets one frame overtake another, and tells whether the client hands the late one on.
bool delivers_late_frames(Pair& link) {
  link.run(1s);
  link.play(10);
  link.down.frames.clear();
  link.down.transit += 2 * kTick;
  link.play(1);
  link.down.transit -= 2 * kTick;
  link.play(5);
  return link.down.frames.size() == 6;
}

TEST(LatePolicy, AReloadReachesAnOpenLinkThoughTheFirstNoticeIsLost) {
  Pair link({.server = {.late = Late::drop}});
  link.connect();
  EXPECT_FALSE(delivers_late_frames(link));
  for (const Late late : {Late::deliver, Late::drop}) {
    link.down.lose = [first = true](Bytes) mutable { return std::exchange(first, false); };
    link.update_server({.late = late});
    EXPECT_EQ(delivers_late_frames(link), late == Late::deliver);
  }
}

TEST(LatePolicy, ItOutlivesEitherEndsRestart) {
  for (const Direction side : {kDown, kUp}) {
    Pair link({.server = {.late = Late::drop}});
    link.connect();
    link.update_server({.late = Late::deliver});
    link.run(1s);
    link.hand_over(side);
    EXPECT_TRUE(delivers_late_frames(link));
  }
}

TEST(LatePolicy, AnOvertakenNoticeDoesNotUndoANewerOne) {
  Pair link;
  link.connect();
  link.down.transit = 200ms;
  link.update_server({.late = Late::drop});
  link.run(1ms);
  link.down.transit = 10ms;
  link.update_server({.late = Late::deliver});
  EXPECT_TRUE(delivers_late_frames(link));
}

TEST(LatePolicy, AVersionOneClientKeepsThatOfItsHandshake) {
  Pair link({.client = {.max_version = 1}, .server = {.late = Late::drop}});
  link.connect();
  link.update_server({.late = Late::deliver});
  EXPECT_FALSE(delivers_late_frames(link));
}

}  // namespace
}  // namespace snaprelay::link
