#include "codec/traffic.hpp"

#include <array>

namespace snaprelay::codec::testing {

Buffer noise(Random& random, size_t size_bytes) {
  Buffer bytes(size_bytes);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.next());
  return bytes;
}

Fleet::Fleet(size_t ships, uint64_t seed) : random_(seed) {
  while (ships_.size() < ships) ships_.push_back(launch());
}

Fleet::Ship Fleet::launch() {
  return {++launched_, speed() * 997, speed() * 991, speed(), speed(), 100};
}

void Fleet::tick() {
  ++tick_;
  if (random_.below(40) == 0) {
    sink(random_.below(ships_.size()));
    ships_.push_back(launch());
  }
  for (Ship& ship : ships_) {
    if (random_.below(60) == 0) ship.speed_x = speed();
    if (random_.below(200) == 0) ship.health = static_cast<uint16_t>(random_.below(100));
    ship.x += ship.speed_x;
    ship.y += ship.speed_y;
  }
}

std::vector<Buffer> Fleet::fly(Format format, size_t frames) {
  std::vector<Buffer> result;
  for (; result.size() < frames; tick()) result.push_back((this->*format)());
  return result;
}

Buffer Fleet::as_records() const {
  Buffer frame = {'S'};
  Writer out(frame);
  out.u32(tick_);
  out.u16(ships_.size());
  for (const Ship& ship : ships_) {
    out.u32(ship.id);
    out.u32(ship.x);
    out.u32(ship.y);
    out.u32(ship.health);
  }
  return frame;
}

Buffer Fleet::as_structs() const {
  Buffer frame;
  Writer out(frame);
  for (const Ship& ship : ships_) {
    out.u32(ship.id);
    for (const int32_t value : {ship.x, ship.y, ship.speed_x, ship.speed_y, 0, 800}) out.u32(value);
    out.u32(ship.health);
    out.u64(0);
  }
  return frame;
}

Buffer Fleet::as_tagged() const {
  Buffer frame;
  Writer out(frame);
  out.u32(tick_);
  for (const Ship& ship : ships_) {
    out.sized(as_bytes(std::string_view("ship_of_the_line").substr(0, 4 + ship.id * 5 % 13)));
    out.varint(ship.id);
    out.sized(as_bytes("position"));
    out.u32(ship.x);
    out.u32(ship.y);
    out.sized(as_bytes("health"));
    out.varint(ship.health);
  }
  return frame;
}

Buffer Fleet::as_json() const {
  std::string text = "{\"tick\":" + std::to_string(tick_) + ",\"ships\":[";
  for (const Ship& ship : ships_) {
    text += "{\"id\":" + std::to_string(ship.id) + ",\"x\":" + std::to_string(ship.x / 256) +
            ",\"y\":" + std::to_string(ship.y / 256) + ",\"hp\":" + std::to_string(ship.health) +
            "},";
  }
  text.back() = ']';
  text += '}';
  return {text.begin(), text.end()};
}

Buffer Fleet::as_bit_stream() const {
  static constexpr std::array<std::string_view, 4> kCodes = {"0010110", "1101000111011", "10011",
                                                             "01110100001"};
  Buffer frame;
  size_t bits = 0;
  for (const Ship& ship : ships_) {
    for (const int32_t value : {ship.x, ship.y}) {
      for (const char bit : kCodes[mix_bits(static_cast<uint32_t>(value)) % kCodes.size()]) {
        if (bits % 8 == 0) frame.push_back(0);
        frame.back() |= (bit - '0') << bits++ % 8;
      }
    }
  }
  return frame;
}

schema::Schema Fleet::schema() {
  const schema::Table head{
      .name = "head",
      .fields = {{.name = "tag", .size_bytes = 1},
                 {.name = "tick", .offset_bytes = 1, .meaning = schema::Meaning::counter},
                 {.name = "count", .offset_bytes = 5, .size_bytes = 2}},
      .record_bytes = 7};
  const schema::Table ships{
      .name = "ships",
      .fields = {{.name = "id"},
                 {.name = "x", .type = schema::Type::signed_integer, .offset_bytes = 4},
                 {.name = "y", .type = schema::Type::signed_integer, .offset_bytes = 8},
                 {.name = "health", .offset_bytes = 12}},
      .record_bytes = 16,
      .count = schema::Count::counted,
      .count_field = 2,
      .key = 0};
  return {"fleet", {{.name = "snapshot", .tag = {'S'}, .tables = {head, ships}}}};
}

}  // namespace snaprelay::codec::testing
