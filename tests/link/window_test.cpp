#include "link/transport/window.hpp"

#include <gtest/gtest.h>

#include <set>

#include "base/random.hpp"
#include "link/transport/ids.hpp"

namespace snaprelay::link {
namespace {

TEST(Window, HasWhatWasMarkedWhereverTheFirstGapFalls) {
  constexpr uint64_t kSize = 16;
  for (uint64_t seed = 1; seed <= 300; ++seed) {
    Random dice(seed);
    Window<FrameId, kSize> window;
    std::set<uint64_t> marked;
    if (seed % 3 == 0) {
      window.mark_all_up_to(FrameId(seed % 40));
      for (uint64_t number = 0; number <= seed % 40; ++number) marked.insert(number);
    }
    for (int step = 0; step < 60; ++step) {
      const uint64_t next = window.newest().value + 1;
      const uint64_t number = dice.chance(0.9) ? next : dice.below(next + 2 * kSize);
      window.mark(FrameId(number));
      marked.insert(number);
      const uint64_t newest = *marked.rbegin();
      for (uint64_t asked = 0; asked < newest + 3; ++asked) {
        ASSERT_EQ(window.has(FrameId(asked)), marked.contains(asked) && asked + kSize > newest)
            << "seed " << seed << ", step " << step << ", number " << asked;
      }
    }
  }
}

}  // namespace
}  // namespace snaprelay::link
