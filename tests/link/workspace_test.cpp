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

TEST(Workspace, StatesThatHaveGrownLeaveNoSparesOfTheirFormerSize) {
  Workspace workspace;
  std::vector<Buffer> states(20);
  for (Buffer& state : states) (state = workspace.take_buffer(20'000)).push_back(1);
  for (Buffer& state : states) workspace.give_back(state);
  for (Buffer& state : states) state = workspace.take_buffer(30'000);
  EXPECT_TRUE(workspace.take_buffer(20'000).empty());
}

TEST(Workspace, KeepsNoBufferOfASizeThatNobodyAskedFor) {
  Workspace workspace;
  Buffer grown(1024, 1);
  workspace.give_back(grown);
  EXPECT_TRUE(workspace.take_buffer(1024).empty());
}

}  // namespace
}  // namespace snaprelay::link
