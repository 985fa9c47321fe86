// Link packets. The input is a script for a peer that knows the session's salt, so that what it
// makes up gets past the packet check, mixed with honest traffic and the passing of time.
#include <cstdlib>

#include "link/transport/handshake_wire.hpp"
#include "sim/world/game.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::link {
namespace {

using namespace std::chrono_literals;

constexpr size_t kReferenceLimitBytes = 64 << 10;
constexpr size_t kMemoryLimitBytes = 4 << 20;
constexpr int kMostSteps = 64;

class Forger {
 public:
  explicit Forger(uint8_t options) : world_(setup(options)), game_(repairs(options) ? 20 : 3, 1) {
    world_.path = [this](Direction direction, Bytes packet) {
      overhear(direction, packet);
      if (!cut_[static_cast<size_t>(direction)]) world_.arrive(direction, packet, 5ms);
    };
    if ((options & 1) != 0) world_.run(40ms);
  }

  void step(Reader& in) {
    const uint8_t action = in.u8();
    const auto direction = static_cast<Direction>(action & 1);
    switch (action >> 1 & 7) {
      case 0:
        world_.arrive(direction, in.raw(in.u8()), {});
        break;
      case 1:
        forge_handshake(direction, in.raw(in.u8()));
        break;
      case 2:
        world_.send(direction, (action & 16) != 0 ? game_.next_snapshot() : Buffer(in.u8() * 8UL));
        break;
      case 3:
        world_.run(in.u8() * 16ms);
        break;
      case 4:
        cut_[static_cast<size_t>(direction)] ^= true;
        break;
      case 5:
        (action & 16) != 0 ? world_.hand_over(direction) : world_.move_client();
        break;
      default:
        forge_session_packet(direction, in);
    }
    world_.run(1ms);
    const auto& end = world_.end(opposite(direction));
    if (end && end->memory_bytes() > kMemoryLimitBytes) std::abort();
  }

 private:
  static bool repairs(uint8_t options) { return (options & 4) != 0; }

  static sim::Setup setup(uint8_t options) {
    static const auto profile = sim::Game::profile("game", 1);
    const Settings settings{.mtu = kMinMtu,
                            .repair = repairs(options) ? Repair::automatic : Repair::off,
                            .reference_limit_bytes = kReferenceLimitBytes,
                            .decode_bytes_per_second = 4096,
                            .profile = (options & 2) != 0 ? profile : nullptr};
    sim::Setup setup{settings, settings};
    return (options & 0xf0) == 0xf0 ? setup.encrypt() : setup;
  }

  void overhear(Direction direction, Bytes packet) {
    last_echo_ = direction == Direction::to_server ? echo_of(packet) : last_echo_;
    if ((packet[0] & kHandshakeBit) == 0) ++numbers_[static_cast<size_t>(direction)];
    if (const auto hello = read_hello(packet)) {
      nonce_ = hello->nonce;
      cookie_ = hello->cookie;
    }
    const auto welcome = read_welcome(packet, nonce_);
    if (const auto terms = welcome ? read_terms(*welcome) : std::nullopt) {
      agreement_ = plain_agreement(*terms, nonce_);
      numbers_.fill({});
    }
  }

  void forge_handshake(Direction direction, Bytes body) {
    Buffer packet;
    Reader in(body);
    const auto type = static_cast<HandshakeType>(kHandshakeBit + in.u8() % 6);
    if (type == HandshakeType::welcome) {
      write_welcome(nonce_, in.rest(), packet);
    } else if (type == HandshakeType::hello) {
      write_hello({in.u16(), in.u8(), in.u8(), in.u8() == 1, in.u8(), in.u8(), cookie_, in.rest()},
                  packet);
    } else {
      write_stateless_reply({type, last_echo_, in.u64()}, packet);
    }
    world_.arrive(direction, packet, {});
  }

  void forge_session_packet(Direction direction, Reader& in) {
    const uint8_t first = in.u8();
    const bool general = (first & 0x40) != 0;
    const Header header{.general = general,
                        .has_ack = (first & 0x20) != 0,
                        .full_number = general && (first & 0x10) != 0,
                        .repair = general && (first & 0x08) != 0,
                        .ack_has_differences = general && (first & 0x02) != 0,
                        .wide_ack = general && (first & 0x01) != 0,
                        .frame_flags = static_cast<uint8_t>(first & 0x1f),
                        .id = static_cast<ConnectionId>(agreement_.terms.id),
                        .number = numbers_[static_cast<size_t>(direction)] + in.varint(),
                        .stamp = in.u16()};
    Buffer packet;
    Writer out(packet);
    write_header(header, direction, out);
    if (general && (first & 0x04) != 0) mark_rows(packet);
    const size_t header_bytes = packet.size();
    out.raw(in.sized());
    (direction == Direction::to_client ? agreement_.to_client : agreement_.to_server)
        .close(header.number, header_bytes, packet);
    world_.arrive(direction, packet, {});
  }

  sim::World world_;
  /// With repair, its frames are large enough to be chained.
  sim::Game game_;
  Agreement agreement_;
  std::array<PacketNumber, 2> numbers_{};
  std::array<bool, 2> cut_{};
  uint64_t nonce_ = 0;
  uint64_t cookie_ = 0;
  uint32_t last_echo_ = 0;
};

}  // namespace
}  // namespace snaprelay::link

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  snaprelay::Reader in({data, size});
  snaprelay::link::Forger forger(in.u8());
  for (int i = 0; i < snaprelay::link::kMostSteps && in.remaining() > 0; ++i) forger.step(in);
  return 0;
}
