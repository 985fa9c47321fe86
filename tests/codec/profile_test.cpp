#include <algorithm>
#include <cstring>

#include "codec/channel.hpp"
#include "codec/format/profile_parts.hpp"
#include "codec/format/records/prior.hpp"
#include "codec/traffic.hpp"
#include "codec/yard.hpp"
#include "link/offline/trainer.hpp"

namespace snaprelay::codec::testing {
namespace {

std::shared_ptr<const Profile> trained_on(const Frames& frames, TrainingOptions options = {}) {
  link::Trainer trainer(std::move(options));
  Instant time;
  for (const Buffer& frame : frames) {
    time += std::chrono::milliseconds(33);
    trainer.add(Direction::to_client, frame, time);
    trainer.add(Direction::to_server, Bytes(frame).first(frame.size() / 2), time);
  }
  std::string fault;
  auto profile = trainer.finish(fault);
  EXPECT_EQ(fault, "");
  return profile;
}

/// What the first frames of other matches cost under the profile, against their cost without.
double first_frames_ratio(Fleet::Format format, const Profile* profile, const Profile* plain) {
  double with = 0;
  double without = 0;
  for (const uint64_t seed : {11, 12, 13}) {
    const Frames frames = Fleet(20, seed).fly(format, 12);
    with += Channel(3, profile).mean_bytes(frames);
    without += Channel(3, plain).mean_bytes(frames);
  }
  return with / without;
}

std::string parse_fault(Bytes bytes) {
  std::string fault;
  EXPECT_EQ(Profile::parse(bytes, fault), nullptr);
  return fault;
}

bool mentions(Bytes bytes, std::string_view text) {
  return as_text(bytes).find(text) != std::string_view::npos;
}

TEST(Profile, ReadsBackWithItsSchemaAndHash) {
  const auto made = trained_on(Fleet(20, 1).fly(&Fleet::as_records, 30), {Fleet::schema()});
  std::string fault;
  const auto read = Profile::parse(made->bytes(), fault);
  ASSERT_TRUE(read) << fault;
  EXPECT_EQ(read->hash(), made->hash());
  EXPECT_EQ(read->schema()->name, "fleet");
  EXPECT_NE(Profile::from_schema(Fleet::schema(), fault)->hash(), made->hash());
}

TEST(Profile, EachFaultIsNamed) {
  const Buffer good = write_profile({});
  EXPECT_EQ(parse_fault(as_bytes("version: 1\n")),
            "this is not a profile; `snaprelay train` makes one");
  Buffer newer = good;
  newer[4] = 3;
  EXPECT_EQ(parse_fault(newer),
            "the profile has format version 3, and this snaprelay reads versions 1 to 2");
  Buffer huge = good;
  huge.resize(65537);
  EXPECT_EQ(parse_fault(huge), "the profile takes 65537 bytes, and the limit is 64 KiB");
  EXPECT_EQ(parse_fault(write_profile({.schema = schema::Schema{}})),
            "the profile's schema is malformed");
  for (const auto prior : {&Priors::bytes, &Priors::inferred, &Priors::schema}) {
    ProfileContents contents;
    contents.to_server.*prior = Buffer(41, 0xee);
    EXPECT_EQ(parse_fault(write_profile(contents)), "the profile's statistics are malformed");
  }
}

TEST(Profile, AnyCutOrChangedByteIsNoticed) {
  const Buffer good = write_profile({.schema = Fleet::schema()});
  for (size_t at = 0; at < good.size(); ++at) {
    EXPECT_NE(parse_fault(Bytes(good).first(at)), "");
    Buffer changed = good;
    changed[at] ^= 4;
    EXPECT_NE(parse_fault(changed), "");
  }
}

TEST(Profile, AnyStatisticsThatAreAcceptedCarryFrames) {
  Yard yard(14, 14, 1);
  const Frames frames = yard.play(&Yard::snapshot, 60);
  const auto trained = trained_on(frames, {yard.schema()});
  ProfileContents contents{.schema = yard.schema()};
  Buffer& prior = contents.to_client.schema = trained->parts().to_client.schema;
  constexpr uint16_t kExtremes[] = {0, 1, 0x7fff, 0x8000, 0xffff};
  Random random(1);
  for (int round = 0; round < 30; ++round) {
    for (int edit = 0; edit < 300; ++edit) {
      const Buffer sound = prior;
      std::memcpy(&prior[random.below(prior.size() / 2) * 2], &kExtremes[random.below(5)], 2);
      if (!records::read_prior(trained->parts().model.get(), prior)) prior = sound;
    }
    std::string fault;
    const auto profile = Profile::parse(write_profile(contents), fault);
    ASSERT_TRUE(profile) << fault;
    Channel(1 + round % 3, profile.get()).mean_bytes(Frames(frames.end() - 12, frames.end()));
  }
}

TEST(Trainer, StatisticsAloneShrinkTheFirstFramesOfAnotherMatch) {
  const auto profile = trained_on(Fleet(20, 1).fly(&Fleet::as_json, 300));
  EXPECT_LT(first_frames_ratio(&Fleet::as_json, profile.get(), nullptr), 0.9);
}

TEST(Trainer, ContentSparesAFirstFrameWhatAllMatchesShare) {
  const auto match = [](uint64_t seed) {
    Random same_map(1);
    const Buffer scenery = noise(same_map, 600);
    Frames frames = Fleet(6, seed).fly(&Fleet::as_tagged, 200);
    for (Buffer& frame : frames) Writer(frame).raw(scenery);
    return frames;
  };
  const auto profile = trained_on(match(1), {.include_content = true});
  EXPECT_LT(Channel(1, profile.get()).send(match(2)[0]).payload.size(), 100U);
}

TEST(Trainer, ATrainedSchemaBeatsAnUntrainedOne) {
  std::string fault;
  const auto untrained = Profile::from_schema(Fleet::schema(), fault);
  const auto profile = trained_on(Fleet(20, 1).fly(&Fleet::as_records, 300), {Fleet::schema()});
  EXPECT_LT(first_frames_ratio(&Fleet::as_records, profile.get(), untrained.get()), 0.9);
}

TEST(Trainer, CapturedBytesStayOutUnlessAskedFor) {
  const auto with_token = [](std::string_view token) {
    return Frames(50, Buffer(token.begin(), token.end()));
  };
  const Frames frames = with_token("token=Zq8vK2mWx7 and some more text");
  EXPECT_TRUE(mentions(trained_on(frames, {.include_content = true})->bytes(), "Zq8vK2mWx7"));
  const auto profile = trained_on(frames);
  EXPECT_FALSE(mentions(profile->bytes(), "Zq8v"));

  // Nor can the token be found by trying which guess the profile codes best.
  const auto cost = [&](std::string_view guess) {
    return static_cast<double>(Channel(1, profile.get()).send(as_bytes(guess)).payload.size());
  };
  EXPECT_NEAR(cost("token=Zq8vK2mWx7 and some more text"),
              cost("token=7xWm2Kv8qZ and some more text"), 1);
}

TEST(Trainer, ContentIsCutToFitTheLimit) {
  const auto profile =
      trained_on(Fleet(1400, 1).fly(&Fleet::as_json, 6), {.include_content = true});
  EXPECT_GT(profile->bytes().size(), kMaxProfileBytes / 2);
  EXPECT_LE(profile->bytes().size(), kMaxProfileBytes);
  Channel(1, profile.get()).mean_bytes(Fleet(20, 2).fly(&Fleet::as_json, 3));
}

TEST(Trainer, NoFramesGiveAProfileThatChangesNothing) {
  const Buffer frame = Fleet(20, 1).as_json();
  EXPECT_EQ(Channel(1, trained_on({}).get()).send(frame).payload, Channel().send(frame).payload);
}

TEST(Trainer, ASchemaTooLargeForAProfileIsReported) {
  schema::Table table{.record_bytes = 1024};
  for (uint32_t i = 0; i < table.record_bytes; ++i) {
    table.fields.push_back({.name = std::string(100, 'n'), .offset_bytes = i, .size_bytes = 1});
  }
  link::Trainer trainer({schema::Schema{"wordy", {{.tables = {table}}}}});
  trainer.add(Direction::to_client, Buffer(1024), {});
  std::string fault;
  EXPECT_EQ(trainer.finish(fault), nullptr);
  EXPECT_TRUE(mentions(as_bytes(fault), "the limit is 64 KiB")) << fault;
}

}  // namespace
}  // namespace snaprelay::codec::testing
