#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "codec/codec.hpp"

namespace snaprelay::codec::testing {

using Frames = std::vector<Buffer>;

struct Sent {
  Form form = Form::stored;
  Method method = Method::bytes;
  /// The frame itself, if it was stored.
  Buffer payload;
  State state;
};

/// Two codecs that share nothing but payloads. Every frame sent is decoded and compared.
class Channel {
 public:
  explicit Channel(uint32_t ack_distance = 1, const Profile* profile = nullptr,
                   Direction direction = Direction::to_client, uint8_t version = kNewestVersion)
      : ack_distance_(ack_distance),
        profile_(profile),
        direction_(direction),
        encoder_(version),
        decoder_(version) {}

  /// The basis of a frame sent now at that distance: frame -1 while there is none so far back.
  Basis basis(uint32_t distance) const {
    const bool reaches = distance <= sent_.size();
    return {profile_, direction_, reaches ? &sent_[sent_.size() - distance].state : nullptr};
  }

  const Sent& send(Bytes frame) { return send(frame, ack_distance_); }

  const Sent& send(Bytes frame, uint32_t distance) {
    const Basis from = basis(distance);
    Sent sent;
    sent.form =
        encoder_.encode(from, frame, from.reference ? distance : 1, sent.payload, sent.state);
    sent.method = method_of(sent.state);
    State received;
    if (sent.form == Form::coded) {
      Buffer decoded;
      EXPECT_LT(sent.payload.size(), frame.size());
      EXPECT_TRUE(decoder_.decode(from, sent.payload, frame.size(), decoded, received));
      EXPECT_TRUE(decoded == Buffer(frame.begin(), frame.end())) << "frame " << sent_.size();
    } else {
      sent.payload.assign(frame.begin(), frame.end());
      decoder_.absorb(from, frame, received);
    }
    EXPECT_TRUE(received == sent.state) << "the states differ after frame " << sent_.size();
    return sent_.emplace_back(std::move(sent));
  }

  /// As if it had not shrunk.
  const Sent& store(Bytes frame, uint32_t distance) {
    Sent sent{.payload = Buffer(frame.begin(), frame.end())};
    decoder_.absorb(basis(distance), frame, sent.state);
    sent.method = method_of(sent.state);
    return sent_.emplace_back(std::move(sent));
  }

  /// Sends them all, and gives the mean payload size of those after the first `warm_up`.
  double mean_bytes(const Frames& frames, size_t warm_up = 0) {
    size_t total = 0;
    for (size_t i = 0; i < frames.size(); ++i) {
      const size_t size_bytes = send(frames[i]).payload.size();
      if (i >= warm_up) total += size_bytes;
    }
    return static_cast<double>(total) / static_cast<double>(frames.size() - warm_up);
  }

 private:
  uint32_t ack_distance_;
  const Profile* profile_;
  Direction direction_;
  Codec encoder_;
  Codec decoder_;
  std::deque<Sent> sent_;
};

}  // namespace snaprelay::codec::testing
