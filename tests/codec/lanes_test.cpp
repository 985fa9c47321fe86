#include "codec/encoder/lanes.hpp"

#include <map>
#include <set>

#include "codec/channel.hpp"
#include "codec/traffic.hpp"

namespace snaprelay::codec::testing {
namespace {

using namespace std::chrono_literals;

/// A sorter with a clock, and a record of the lanes that each named stream has used.
struct Sorting {
  Placement place(char stream, Bytes frame, Duration after = 16ms) {
    now += after;
    const Placement placement =
        sorter.place(profile.get(), Direction::to_client, frame, now, tables);
    lanes[stream].insert(placement.lane);
    return placement;
  }

  /// Codes the frames that the sorter wants coded, and gives how many those were.
  size_t count_coded(const Frames& frames) {
    size_t coded = 0;
    for (const Buffer& frame : frames) {
      const Placement placement = place('c', frame);
      if (!placement.worth_coding) continue;
      ++coded;
      sorter.report(placement.lane, frame.size(), channel.send(frame).payload.size());
    }
    return coded;
  }

  /// Whether each stream kept to one lane, which was its own.
  bool sorted_apart() const {
    std::set<uint8_t> all;
    for (const auto& [stream, used] : lanes) {
      if (used.size() != 1) return false;
      all.insert(*used.begin());
    }
    return all.size() == lanes.size();
  }

  std::shared_ptr<const Profile> profile;
  LaneSorter sorter;
  schema::Tables tables;
  Channel channel{3};
  Instant now;
  std::map<char, std::set<uint8_t>> lanes;
};

Frames encrypted_frames(size_t count) {
  Random random(1);
  Frames frames;
  while (frames.size() < count) {
    Buffer& frame = frames.emplace_back(noise(random, 300 + random.below(300)));
    frame[0] = static_cast<uint8_t>(frames.size());
  }
  return frames;
}

TEST(Lanes, APlainSnapshotStreamIsOneLane) {
  for (const Fleet::Format format :
       {&Fleet::as_records, &Fleet::as_tagged, &Fleet::as_json, &Fleet::as_bit_stream}) {
    for (const size_t ships : {4, 30, 70}) {
      Sorting sorting;
      for (const Buffer& frame : Fleet(ships, 1).fly(format, 300)) sorting.place('s', frame);
      EXPECT_TRUE(sorting.sorted_apart()) << ships << " ships";
    }
  }
}

TEST(Lanes, SnapshotsThatAStallBunchedStayInTheirLane) {
  Sorting sorting;
  int tick = 0;
  for (const Buffer& frame : Fleet(70, 1).fly(&Fleet::as_records, 300)) {
    sorting.place('s', frame, ++tick % 20 < 6 ? 0ms : 16ms);
  }
  EXPECT_TRUE(sorting.sorted_apart());
}

TEST(Lanes, PingsAndEventsDoNotDisturbSnapshots) {
  Sorting sorting;
  uint8_t tick = 0;
  for (const Buffer& frame : Fleet(30, 2).fly(&Fleet::as_tagged, 200)) {
    sorting.place('s', frame);
    if (++tick % 3 == 0) sorting.place('p', Buffer{1, 0, tick, 0}, 0ms);
    if (tick % 7 == 0) sorting.place('e', as_bytes("event: a door opened somewhere"), 0ms);
  }
  EXPECT_TRUE(sorting.sorted_apart());
}

TEST(Lanes, TwoStreamsOfOneSizeAreToldApartByContent) {
  Sorting sorting;
  Random random(3);
  Frames streams = {noise(random, 400), noise(random, 400)};
  for (int tick = 0; tick < 100; ++tick) {
    if (tick == 10) sorting.lanes.clear();
    for (const int stream : {0, 1}) {
      ++streams[stream][random.below(400)];
      sorting.place(static_cast<char>('a' + stream), streams[stream]);
    }
  }
  EXPECT_TRUE(sorting.sorted_apart());
}

TEST(Lanes, ThePiecesOfASplitSnapshotGoByTheirPlaceInTheBurst) {
  Sorting sorting;
  int tick = 0;
  for (const Buffer& snapshot : Fleet(100, 4).fly(&Fleet::as_json, 100)) {
    if (++tick == 10) sorting.lanes.clear();
    char piece = 'a';
    for (size_t at = 0; at < snapshot.size(); at += 1400) {
      const size_t size_bytes = std::min<size_t>(1400, snapshot.size() - at);
      sorting.place(piece++, Bytes(snapshot).subspan(at, size_bytes), at == 0 ? 16ms : 50us);
    }
  }
  EXPECT_EQ(sorting.lanes.size(), 3U);
  EXPECT_TRUE(sorting.sorted_apart());
}

TEST(Lanes, AKindIsOneLaneWhateverItsSizeAndAMissIsAnother) {
  Sorting sorting;
  std::string fault;
  sorting.profile = Profile::from_schema(Fleet::schema(), fault);
  for (const size_t ships : {1, 200, 3, 50}) {
    Buffer frame = Fleet(ships, ships).as_records();
    EXPECT_FALSE(sorting.place('s', frame).misses_schema);
    frame = Fleet(50, 1).as_records();
    frame.pop_back();
    EXPECT_TRUE(sorting.place('m', frame).misses_schema);
  }
  EXPECT_TRUE(sorting.sorted_apart());
  EXPECT_FALSE(
      sorting.sorter
          .place(sorting.profile.get(), Direction::to_server, Buffer{1}, {}, sorting.tables)
          .misses_schema);
}

TEST(Lanes, EncryptedTrafficIsLeftAloneButProbedNowAndThen) {
  Sorting sorting;
  EXPECT_LT(sorting.count_coded(encrypted_frames(1000)), 60U);
  const size_t probes = sorting.count_coded(encrypted_frames(5000));
  EXPECT_GT(probes, 0U);
  EXPECT_LT(probes, 50U);
}

TEST(Lanes, CodingResumesAtOnceWhenFramesBeginToRepeat) {
  Sorting sorting;
  sorting.count_coded(encrypted_frames(1000));
  EXPECT_GE(sorting.count_coded(Fleet(20, 5).fly(&Fleet::as_tagged, 100)), 98U);
}

TEST(Lanes, AProbeFindsTrafficThatShrinksWithoutRepeating) {
  Sorting sorting;
  sorting.count_coded(encrypted_frames(100));
  const Frames frames = Fleet(150, 6).fly(&Fleet::as_bit_stream, 200);
  sorting.count_coded(frames);
  EXPECT_EQ(sorting.count_coded(frames), frames.size());
}

}  // namespace
}  // namespace snaprelay::codec::testing
