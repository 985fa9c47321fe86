#include "link/stream/workspace.hpp"

#include <gtest/gtest.h>

namespace snaprelay::link {
namespace {

TEST(Workspace, ATickOfManyPlayersReusesEveryBufferOfTheLast) {
  constexpr size_t kStateBytes = 25'000;
  Workspace workspace;
  std::vector<Buffer> states(300);
  for (Buffer& state : states) (state = workspace.take_buffer(kStateBytes)).push_back(1);
  for (Buffer& state : states) workspace.give_back(state);
  for (Buffer& state : states) ASSERT_EQ(state = workspace.take_buffer(kStateBytes), Buffer{1});
}

TEST(Workspace, SparesThatNobodyTakesAreFreedAndThoseInUseAreNot) {
  Workspace workspace;
  std::vector<Buffer> states(20);
  for (Buffer& state : states) (state = workspace.take_buffer(20'000)).push_back(1);
  for (Buffer& state : states) workspace.give_back(state);
  for (int tick = 0; tick < 10; ++tick) {
    for (Buffer& state : states) {
      state = workspace.take_state(30'000, Instant{} + tick * std::chrono::milliseconds(200));
      ASSERT_EQ(state.empty(), tick == 0);
      state.assign(1, 1);
    }
    for (Buffer& state : states) workspace.give_back(state);
  }
  EXPECT_TRUE(workspace.take_buffer(20'000).empty());
}

TEST(Workspace, ASlightlyLargerSpareServesAndAFarLargerOneDoesNot) {
  Workspace workspace;
  Buffer spare(22'000, 1);
  workspace.give_back(spare);
  EXPECT_TRUE(workspace.take_buffer(11'000).empty());
  EXPECT_FALSE(workspace.take_buffer(18'000).empty());
}

}  // namespace
}  // namespace snaprelay::link
