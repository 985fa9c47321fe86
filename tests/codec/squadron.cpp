#include "codec/squadron.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace snaprelay::codec::testing {
namespace {

constexpr float kTickSeconds = 1.0F / 120;
constexpr uint32_t kMostComponent = (1 << 20) - 1;
constexpr float kRootOfTwo = 1.41421356F;

/// Rounded by itself, so that no compiler fuses it with a sum.
float product_of(float a, float b) {
  const volatile float product = a * b;
  return product;
}

void put_floats(Writer& out, const auto& values) {
  for (const auto value : values) out.u32(std::bit_cast<uint32_t>(static_cast<float>(value)));
}

}  // namespace

Squadron::Squadron(Options options, uint64_t seed) : options_(options), random_(seed) {
  for (uint32_t id = 1; id <= options.planes; ++id) {
    planes_.push_back({id, any_vector(400), any_vector(40), any_vector(3)});
    for (size_t ticks = random_.below(400); ticks > 0; --ticks) planes_.back().tick();
  }
  shown_ = planes_;
}

float Squadron::within(float most) {
  return most * (static_cast<float>(random_.below(1 << 24)) / (1 << 23) - 1);
}

void Squadron::Craft::tick() {
  for (size_t axis = 0; axis < 3; ++axis) place[axis] += product_of(speed[axis], kTickSeconds);
  ++age;
  const double rate = std::hypot(double{spin[0]}, double{spin[1]}, double{spin[2]});
  if (rate == 0) return;
  const double half = rate * kTickSeconds / 2;
  const double scale = std::sin(half) / rate;
  const double x = spin[0] * scale, y = spin[1] * scale, z = spin[2] * scale, w = std::cos(half);
  const auto [a, b, c, d] = rotation;
  rotation = {w * a + x * d + y * c - z * b, w * b + y * d + z * a - x * c,
              w * c + z * d + x * b - y * a, w * d - x * a - y * b - z * c};
}

void Squadron::advance() {
  for (int ticks = 0; ticks < 2; ++ticks, ++tick_) {
    for (Craft& shot : shots_) shot.tick();
    for (size_t index = 0; index < planes_.size(); ++index) {
      Craft& plane = planes_[index];
      if (ticks == 0 && random_.chance(0.01))
        plane.speed = any_vector(40), plane.spin = any_vector(3);
      plane.tick();
      if (!options_.is_ragged || random_.chance(0.3)) shown_[index] = plane;
    }
  }
  std::erase_if(shots_, [](const Craft& shot) { return shot.age > 80; });
  for (const Craft& plane : planes_) {
    if (random_.chance(options_.fire)) shots_.push_back({++fired_, plane.place, any_vector(90)});
  }
}

std::array<int32_t, 7> Squadron::Craft::integers() const {
  std::array<int32_t, 7> all = {static_cast<int32_t>(id)};
  for (size_t axis = 0; axis < 3; ++axis) {
    all[1 + axis] = static_cast<int32_t>(std::lround(place[axis] * 100));
    all[4 + axis] = static_cast<int32_t>(std::lround(speed[axis] * 100));
  }
  return all;
}

std::array<uint32_t, 4> Squadron::Craft::smallest_three() const {
  const size_t largest =
      std::ranges::max_element(rotation, {}, [](double part) { return std::abs(part); }) -
      rotation.begin();
  std::array<uint32_t, 4> all = {static_cast<uint32_t>(largest)};
  for (size_t at = 0; at < 3; ++at) {
    const double part = rotation[at + (at >= largest)] * (rotation[largest] < 0 ? -1 : 1);
    all[1 + at] =
        static_cast<uint32_t>(std::lround((part / std::sqrt(2.0) + 0.5) * kMostComponent));
  }
  return all;
}

Buffer Squadron::as_packed() const {
  Buffer frame;
  Writer out(frame);
  out.u32(tick_);
  out.u8(shown_.size());
  out.u8(shots_.size());
  for (const Craft& plane : shown_) {
    out.u16(plane.id);
    put_floats(out, plane.place);
    put_floats(out, plane.speed);
    out.u8(100);
  }
  for (const Craft& shot : shots_) {
    out.u16(shot.id);
    out.u8(7);
    put_floats(out, std::array{shot.place[0], shot.place[1], shot.speed[0], shot.speed[1]});
  }
  return frame;
}

Buffer Squadron::as_twin_arrays() const {
  Buffer frame;
  Writer out(frame);
  for (const std::vector<Craft>* crafts : {&shown_, &shots_}) {
    out.u32(crafts->size());
    for (const Craft& craft : *crafts) {
      out.u32(craft.id);
      for (const float place : craft.place) put_floats(out, std::array{std::round(place * 8) / 8});
      for (const uint32_t setting : {craft.id % 3, 0U, 77U}) out.u32(setting);
    }
  }
  return frame;
}

Buffer Squadron::as_hundredths() const {
  Buffer frame;
  Writer out(frame);
  for (const Craft& plane : shown_) {
    const std::array<int32_t, 7> all = plane.integers();
    out.u32(plane.id);
    for (size_t at = 1; at < all.size(); ++at)
      put_floats(out, std::array{static_cast<float>(all[at]) / 100});
  }
  return frame;
}

Buffer Squadron::as_integers() const {
  Buffer frame;
  for (const Craft& plane : shown_) {
    for (const int32_t value : plane.integers()) Writer(frame).u32(value);
  }
  return frame;
}

Buffer Squadron::as_quaternions() const {
  Buffer frame;
  Writer out(frame);
  for (const Craft& plane : shown_) {
    out.u32(plane.id);
    put_floats(out, plane.rotation);
    put_floats(out, plane.spin);
  }
  return frame;
}

Buffer Squadron::as_smallest_three() const {
  Buffer frame;
  Writer out(frame);
  for (const Craft& plane : shown_) {
    out.u32(plane.id);
    for (const uint32_t value : plane.smallest_three()) out.u32(value);
    put_floats(out, plane.spin);
  }
  return frame;
}

Buffer Squadron::as_unpacked() const {
  Buffer frame;
  Writer out(frame);
  for (const Craft& plane : shown_) {
    const std::array<uint32_t, 4> packed = plane.smallest_three();
    std::array<float, 4> parts{};
    float rest = 1;
    for (size_t at = 0; at < 3; ++at) {
      const float part = (static_cast<float>(packed[1 + at]) / kMostComponent - 0.5F) * kRootOfTwo;
      parts[at + (at >= packed[0])] = part;
      rest -= product_of(part, part);
    }
    parts[packed[0]] = std::sqrt(rest);
    out.u32(plane.id);
    put_floats(out, parts);
    put_floats(out, plane.spin);
  }
  return frame;
}

Buffer Squadron::as_telemetry() const {
  Buffer frame;
  Writer out(frame);
  out.u32(tick_);
  put_floats(out, shown_[0].place);
  put_floats(out, shown_[0].speed);
  out.u32(3);
  put_floats(out, shown_[1].rotation);
  for (const int32_t value : shown_[2].integers()) out.u32(value);
  return frame;
}

Buffer Squadron::as_protobuf() const {
  Buffer frame = {1 << 3};
  Writer out(frame);
  out.varint(tick_ + 1);
  for (const uint8_t number : {2, 3}) {
    for (const Craft& craft : number == 2 ? shown_ : shots_) {
      Buffer message;
      uint8_t field = 0;
      for (const int32_t value : craft.integers()) {
        if (++field; value == 0) continue;
        message.push_back(field << 3);
        Writer(message).varint(field == 1 ? value : static_cast<uint32_t>(value * 2 ^ value >> 31));
      }
      out.u8(number << 3 | 2);
      out.sized(message);
    }
  }
  return frame;
}

Buffer Squadron::as_msgpack() const {
  Buffer frame = {0x92};
  const auto put = [&](uint8_t marker, uint32_t value, int size_bytes) {
    frame.push_back(marker);
    while (size_bytes-- > 0) frame.push_back(static_cast<uint8_t>(value >> 8 * size_bytes));
  };
  for (const std::vector<Craft>* crafts : {&shown_, &shots_}) {
    put(0xdc, crafts->size(), 2);
    for (const Craft& craft : *crafts) {
      frame.push_back(0x97);
      for (const int32_t value : craft.integers()) put(0xd2, value, 4);
    }
  }
  return frame;
}

std::vector<Buffer> Squadron::fly(Format format, size_t frames) {
  std::vector<Buffer> all;
  for (; all.size() < frames; advance()) all.push_back((this->*format)());
  return all;
}

}  // namespace snaprelay::codec::testing
