#include "codec/codec.hpp"

#include <gtest/gtest.h>

#include "base/random.hpp"

namespace snaprelay::codec {
namespace {

TEST(Codec, DriftingFramesRoundTrip) {
  Codec codec;
  Random random(1);
  Buffer frame(600), payload, decoded;
  State reference, sent, received;
  for (int i = 0; i < 300; ++i) {
    frame.resize(500 + random.below(100));
    for (int k = 0; k < 20; ++k) frame[random.below(frame.size())] += 3;
    const Basis basis{nullptr, Direction::to_client, i == 0 ? nullptr : &reference};
    ASSERT_EQ(codec.encode(basis, frame, 1, payload, sent), Form::coded);
    ASSERT_TRUE(codec.decode(basis, payload, kMaxFrameBytes, decoded, received));
    ASSERT_EQ(decoded, frame);
    ASSERT_EQ(sent, received);
    reference = sent;
  }
}

}  // namespace
}  // namespace snaprelay::codec
