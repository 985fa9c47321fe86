#include "codec/yard.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace snaprelay::codec::testing {
namespace {

constexpr int32_t kRestingHeight = 100;

uint32_t float_bits(int64_t value, float unit) {
  return std::bit_cast<uint32_t>(static_cast<float>(value) * unit);
}

/// Appends `count` fields like `field`.
void add_fields(schema::Table& table, schema::Field field, uint8_t count = 1) {
  for (field.components = count; field.component < count; ++field.component) {
    field.offset_bytes = table.record_bytes;
    table.fields.push_back(field);
    table.record_bytes += field.size_bytes;
  }
}

}  // namespace

Yard::Yard(size_t crates, size_t drones, uint64_t seed) : random_(seed), crates_(crates) {
  for (Crate& crate : crates_) crate.place = {within(3000), kRestingHeight, within(3000)};
  while (drones_.size() < drones) drones_.push_back(launch(3 * drones_.size()));
}

Yard::Drone Yard::launch(uint32_t id) {
  return {id, {within(90000), within(90000), 0}, {within(200), within(200), 0}};
}

void Yard::Crate::move() {
  if (place[1] == kRestingHeight && speed == Triple{}) return;
  const auto [x, y, z, w] = orientation;
  const auto [a, b, c] = spin;
  orientation = {x + ((a * w + b * z - c * y) >> 10), y + ((b * w + c * x - a * z) >> 10),
                 z + ((c * w + a * y - b * x) >> 10), w - ((a * x + b * y + c * z) >> 10)};
  int64_t squares = 0;
  for (const int64_t part : orientation) squares += part * part;
  const auto length = static_cast<int64_t>(std::sqrt(static_cast<double>(squares)));
  for (int64_t& part : orientation) part = part * (1 << 20) / length;
  for (size_t axis = 0; axis < 3; ++axis) place[axis] += speed[axis];
  speed[1] -= 6;
  if (place[1] > kRestingHeight) return;
  place[1] = kRestingHeight;
  speed = {speed[0] * 3 / 4, speed[1] < -20 ? -speed[1] / 3 : 0, speed[2] * 3 / 4};
  spin = {speed[2], spin[1] / 2, -speed[0]};
}

std::array<int32_t, 7> Yard::Crate::fields() const {
  const auto largest = static_cast<size_t>(
      std::ranges::max_element(orientation, {}, [](int64_t part) { return std::abs(part); }) -
      orientation.begin());
  const auto part = [&](size_t at) {
    const int64_t value = orientation[at + (at >= largest)] * (orientation[largest] < 0 ? -1 : 1);
    return static_cast<int32_t>(std::clamp<int64_t>(512 + (value * 723 >> 20), 0, 1023));
  };
  return {static_cast<int32_t>(largest), part(0), part(1), part(2), place[0], place[1], place[2]};
}

void Yard::tick() {
  time_ms_ += 15 + static_cast<uint32_t>(random_.below(3));
  for (Crate& crate : crates_) {
    if (random_.below(crate.speed == Triple{} ? 8 : 200) == 0) {
      crate.speed = {within(60), 60 + within(40), within(60)};
      crate.spin = {within(80), within(80), within(80)};
    }
    crate.move();
  }
  for (Drone& drone : drones_) {
    if (random_.below(150) == 0) drone = launch(drone.id + (random_.below(2) == 0 ? 100 : 0));
    if (random_.below(20) == 0) drone.mode = static_cast<uint32_t>(random_.below(4));
    for (size_t axis = 0; axis < 2; ++axis) {
      drone.speed[axis] += within(3);
      drone.place[axis] += drone.speed[axis];
    }
    drone.heading = (drone.heading + 700 + within(9)) % 5760;
  }
}

std::vector<Buffer> Yard::play(Format format, size_t frames) {
  std::vector<Buffer> result;
  for (; result.size() < frames; tick()) result.push_back((this->*format)());
  return result;
}

Buffer Yard::snapshot() const {
  Buffer frame;
  Writer out(frame);
  out.u32(time_ms_);
  out.u64(std::bit_cast<uint64_t>(time_ms_ / 1000.0));
  out.raw(as_bytes(time_ms_ / 200 % 2 == 0 ? "day " : "dusk"));
  for (const Crate& crate : crates_) {
    for (const int32_t value : crate.fields()) out.u32(value);
    out.u32(crate.place[1] > 400);
  }
  for (const Drone& drone : drones_) {
    out.u16(drone.id);
    for (size_t axis = 0; axis < 2; ++axis) out.u32(float_bits(drone.place[axis], 0.01F));
    for (size_t axis = 0; axis < 2; ++axis) out.u32(float_bits(drone.speed[axis], 0.75F));
    out.u32(float_bits(drone.heading, 0.0625F));
    out.u8(drone.mode);
  }
  return frame;
}

Buffer Yard::packed_crates() const {
  Buffer frame;
  Writer out(frame);
  for (const Crate& crate : crates_) {
    for (const int32_t value : crate.fields()) out.u16(value);
  }
  return frame;
}

schema::Schema Yard::schema() const {
  schema::Table head{.name = "head"};
  add_fields(head, {.name = "time", .meaning = schema::Meaning::time});
  add_fields(head, {.name = "seconds", .type = schema::Type::floating, .size_bytes = 8});
  add_fields(head, {.name = "light", .type = schema::Type::bytes});
  schema::Table crates{.name = "crates", .fixed_count = static_cast<uint32_t>(crates_.size())};
  add_fields(crates, {.name = "largest", .meaning = schema::Meaning::quaternion_largest});
  add_fields(
      crates,
      {.name = "turn", .meaning = schema::Meaning::quaternion, .bounds = schema::Range{0, 1023}},
      3);
  add_fields(
      crates,
      {.name = "at", .type = schema::Type::signed_integer, .meaning = schema::Meaning::position},
      3);
  add_fields(crates, {.name = "high", .meaning = schema::Meaning::flags});
  schema::Table drones{.name = "drones", .count = schema::Count::rest, .key = 0};
  add_fields(drones, {.name = "id", .size_bytes = 2});
  add_fields(drones,
             {.name = "at", .type = schema::Type::floating, .meaning = schema::Meaning::position},
             2);
  add_fields(
      drones,
      {.name = "speed", .type = schema::Type::floating, .meaning = schema::Meaning::velocity}, 2);
  add_fields(drones, {.name = "heading",
                      .type = schema::Type::floating,
                      .meaning = schema::Meaning::angle,
                      .period = 360});
  add_fields(drones, {.name = "mode", .size_bytes = 1, .meaning = schema::Meaning::enumeration});
  return {"yard", {{.name = "snapshot", .tables = {head, crates, drones}}}};
}

}  // namespace snaprelay::codec::testing
