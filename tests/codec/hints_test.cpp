#include <gtest/gtest.h>

#include <cmath>

#include "codec/format/records/recoding.hpp"
#include "codec/layout_channel.hpp"
#include "codec/squadron.hpp"

// The format's half of version 2: any hints, right or wrong, carry any frame.
namespace snaprelay::codec::records {
namespace {

using testing::Squadron;

Real real_of(float value) { return Real::of(kFloat32.split(std::bit_cast<uint32_t>(value))); }
Real real_of(double value) { return Real::of(kFloat64.split(std::bit_cast<uint64_t>(value))); }

/// Of either sign, from 2^-20 to 2^20, often with few bits set so that ties occur.
float draw_float(Random& random) {
  const auto mantissa = static_cast<float>(random.below(1 << 24) >> random.below(22) | 1);
  return std::ldexp(random.chance(0.5) ? mantissa : -mantissa,
                    static_cast<int>(random.below(20)) - 24);
}

TEST(Real, RoundsAsTheProcessorDoes) {
  Random random(1);
  for (int round = 0; round < 20'000; ++round) {
    const float a = draw_float(random), b = draw_float(random);
    ASSERT_EQ(bits_of(kFloat32, real_of(a) * real_of(b)), std::bit_cast<uint32_t>(a * b));
    ASSERT_EQ(bits_of(kFloat32, real_of(a) + real_of(b)), std::bit_cast<uint32_t>(a + b));
    const double c = a / 3.0, d = b / 7.0;
    ASSERT_EQ(bits_of(kFloat64, real_of(c) * real_of(d)), std::bit_cast<uint64_t>(c * d));
    float sum = a;
    for (int times = 0; times < 5; ++times) sum += b;
    ASSERT_EQ(accumulate(kFloat32, std::bit_cast<uint32_t>(a), real_of(b), 5),
              std::bit_cast<uint32_t>(sum))
        << a << " " << b;
  }
}

TEST(StepSwap, FindsEveryQuotientAndIsItsOwnInverse) {
  Random random(2);
  for (const uint32_t divisor : {3, 10, 100, 255, 1000, 10'000}) {
    const StepSwap singles(kFloat32, Real::reciprocal(divisor), divisor == 100);
    const StepSwap doubles(kFloat64, Real::reciprocal(divisor), false);
    for (int round = 0; round < 3000; ++round) {
      const auto steps = static_cast<int32_t>(random.below((1 << 22) - 1) >> random.below(20));
      ASSERT_EQ(singles.steps_in(std::bit_cast<uint32_t>(static_cast<float>(steps) /
                                                         static_cast<float>(divisor))),
                steps);
      if (divisor <= 1000) {
        ASSERT_EQ(doubles.steps_in(std::bit_cast<uint64_t>(-steps / static_cast<double>(divisor))),
                  -steps);
      }
      const auto bits =
          static_cast<uint64_t>(static_cast<int64_t>(random.next()) >> random.below(64));
      ASSERT_EQ(doubles.swap(doubles.swap(bits)), bits);
      ASSERT_EQ(singles.swap(singles.swap(bits & UINT32_MAX)), bits & UINT32_MAX);
    }
  }
  EXPECT_EQ(StepSwap(kFloat32, Real::reciprocal(100), true).steps_in(0x80000000), -1);
}

Real draw_real(Random& random) {
  const uint64_t mantissa = random.next() | uint64_t{1} << 63;
  return {mantissa & ~low_bits(static_cast<int>(random.below(64))),
          static_cast<int>(random.below(random.chance(0.8) ? 16 : 160)) - 78};
}

/// For records of eight words.
TableHints draw_table_hints(Random& random) {
  const auto field = [&](size_t bound) { return static_cast<uint16_t>(random.below(bound)); };
  const auto rate = [&] {
    return RateHint{field(8), draw_real(random),
                    random.chance(0.8) ? 0 : static_cast<int32_t>(random.next())};
  };
  TableHints hints{.ticks_per_frame = 1U + field(64),
                   .has_own_ticks = random.chance(0.5),
                   .is_sporadic = random.chance(0.5)};
  if (random.chance(0.5)) hints.key = field(2);
  for (size_t at = 0; at < 8; ++at) {
    FieldHints& own = hints.fields.emplace_back(
        FieldHints{static_cast<Reading>(std::array{0, 1, 2, 2, 3, 5}[field(6)])});
    if (own.reading == Reading::steps)
      own.step = draw_real(random), own.has_negative_zero = random.chance(0.5);
    if (random.chance(0.2)) own.period = draw_real(random);
    if (random.chance(0.4)) own.rate = rate();
    if (random.chance(0.2)) own.common = {0, 1, 0x80000000};
  }
  if (random.chance(0.4)) return hints;
  RotationHint& rotation = hints.rotation.emplace(
      RotationHint{field(2), random.chance(0.5), random.chance(0.5), random.chance(0.5)});
  rotation.most = (1 << (random.chance(0.5) ? 20 : field(22))) - 1;
  if (random.chance(0.7)) rotation.spin = RateHint{5, draw_real(random)};
  if (rotation.has_largest && rotation.most > 0 && random.chance(0.5)) {
    rotation.unpacking = static_cast<Unpacking>(1 + field(3));
    rotation.span = random.chance(0.8) ? real_of(1.41421356F) : draw_real(random);
    std::fill_n(&hints.fields[rotation.first], 4, FieldHints{Reading::integer});
  }
  return hints;
}

Buffer eight_words() {
  Buffer cells(8, 2);
  cells.push_back(cell::kEndOfArray);
  return cells;
}

TEST(Hints, AnyThatAreAcceptedReadBackAndCarryAnyFrame) {
  const char* size = std::getenv("SNAPRELAY_PROPERTY_CASES");
  Random random(3);
  for (int round = 0; round < (size != nullptr ? std::stoi(size) : 60); ++round) {
    const auto format = std::array{&Squadron::as_quaternions, &Squadron::as_smallest_three,
                                   &Squadron::as_unpacked}[round % 3];
    testing::LayoutChannel channel;
    LayoutPointer layout;
    for (Buffer& frame :
         Squadron({.planes = 14, .is_ragged = round % 2 == 0}, round).fly(format, 24)) {
      if (layout == nullptr || random.chance(0.05)) {
        const Hints hints = {draw_table_hints(random)};
        layout = make_layout(nullptr, 0, layout_bytes(eight_words(), hints));
        if (layout != nullptr) {
          ASSERT_EQ(layout->plan.tables[0].hints, hints[0]);
        }
      }
      for (size_t edits = random.below(4); edits > 0; --edits) {
        const uint32_t word = std::array<uint32_t, 6>{0,          0x80000000, 0x7fffffff,
                                                      0xffffffff, 0x7f800000, 3}[random.below(6)];
        store_as(&frame[random.below(frame.size() / 4) * 4], word);
      }
      ASSERT_TRUE(channel.send(layout, frame,
                               1 + (random.chance(0.9) ? random.below(3) : random.below(9000))))
          << "round " << round;
    }
  }
}

TEST(Hints, ThoseThatDoNotSuitTheirKindAreRefused) {
  const auto is_accepted = [](auto edit) {
    TableHints hints{.fields = std::vector<FieldHints>(8)};
    edit(hints);
    return make_layout(nullptr, 0, layout_bytes(eight_words(), {hints})) != nullptr;
  };
  EXPECT_TRUE(is_accepted([](TableHints& hints) { hints.key = 7; }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) { hints.key = 8; }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) { hints.ticks_per_frame = 0; }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) { hints.fields[0].reading = Reading::half; }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) { hints.fields[0].rate = {8, Real::of(1)}; }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) { hints.fields[0].period = Real::of(1, 200); }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) { hints.fields[0].common.resize(16); }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) { hints.rotation = {.first = 5}; }));
  EXPECT_FALSE(is_accepted([](TableHints& hints) {
    hints.rotation = {.spin = RateHint{3, Real::of(1)}};
  }));
}

TEST(Hints, VersionOneRefusesThem) {
  const Choice choice{Method::inferred,
                      make_layout(nullptr, 0, layout_bytes(eight_words(), {{.key = 0}}))};
  const Buffer frame = Squadron({.planes = 40}, 1).as_smallest_three();
  Bitstream newer(2);
  ChoiceWriter writer(newer);
  Buffer payload, decoded;
  State state;
  ASSERT_EQ(writer.write(choice, writer.split(choice, {}, frame), {}, frame, 1, payload, state),
            Form::coded);
  EXPECT_TRUE(newer.read({}, payload, frame.size(), decoded, state));
  EXPECT_FALSE(Bitstream(1).read({}, payload, frame.size(), decoded, state));
}

}  // namespace
}  // namespace snaprelay::codec::records
