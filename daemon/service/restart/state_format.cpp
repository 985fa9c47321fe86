#include "service/restart/state_format.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace snaprelay::service {
namespace {

constexpr std::string_view kStateMagic = "snaprelay state\n";
constexpr uint64_t kStateVersion = 1;
constexpr size_t kStateCheckBytes = 8;
/// Far more than any real age, and far from overflowing an Instant.
constexpr uint64_t kMaxSavedMilliseconds = uint64_t{1} << 40;

// Each record's layout is written once, as a function over one of these two.
class StateWriter {
 public:
  explicit StateWriter(Buffer& out) : out_(out) {}

  template <typename Number>
  void number(Number value, uint64_t /*max*/) {
    out_.varint(static_cast<uint64_t>(value));
  }
  /// Only at a record's end, where the first release has nothing.
  void added_number(std::optional<uint32_t> value) {
    if (value) out_.varint(*value);
  }
  void time(Duration value) {
    out_.varint(std::max<int64_t>(value / std::chrono::milliseconds(1), 0));
  }
  void raw(Bytes bytes) { out_.raw(bytes); }
  template <typename Container>
  void sized(const Container& bytes) {
    out_.sized({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  }
  template <typename Item, typename Layout>
  void records(const std::vector<Item>& items, Layout layout) {
    out_.varint(items.size());
    for (const Item& item : items) {
      Buffer record;
      StateWriter inner(record);
      layout(inner, item);
      out_.sized(record);
    }
  }

 private:
  Writer out_;
};

class StateReader {
 public:
  explicit StateReader(Bytes in) : in_(in) {}

  bool ok() const { return in_.ok(); }

  template <typename Number>
  void number(Number& value, uint64_t max) {
    const uint64_t read = in_.varint();
    if (read > max) return in_.fail();
    value = static_cast<Number>(read);
  }
  void added_number(std::optional<uint32_t>& value) {
    if (in_.remaining() > 0) number(value.emplace(), UINT32_MAX);
  }
  void time(Duration& value) {
    int64_t milliseconds = 0;
    number(milliseconds, kMaxSavedMilliseconds);
    value = std::chrono::milliseconds(milliseconds);
  }
  void raw(std::span<uint8_t> bytes) {
    const Bytes read = in_.raw(bytes.size());
    std::copy(read.begin(), read.end(), bytes.begin());
  }
  template <typename Container>
  void sized(Container& bytes) {
    const Bytes read = in_.sized();
    bytes.assign(read.begin(), read.end());
  }
  template <typename Item, typename Layout>
  void records(std::vector<Item>& items, Layout layout) {
    uint64_t left = in_.varint();
    // A count that is damaged must not take much more memory than the state has bytes.
    items.reserve(std::min<uint64_t>(left, 4 * in_.remaining() / sizeof(Item)));
    for (; left > 0 && ok(); --left) {
      StateReader inner(in_.sized());
      layout(inner, items.emplace_back());
      if (!inner.ok()) in_.fail();
    }
  }

 private:
  Reader in_;
};

void lay_out_ip(auto& io, auto& ip) {
  io.raw(ip.bytes);
  io.number(ip.scope, UINT32_MAX);
}

void lay_out_address(auto& io, auto& address) {
  lay_out_ip(io, address.ip);
  io.number(address.port, UINT16_MAX);
}

constexpr auto kSessionLayout = [](auto& io, auto& session) {
  io.number(session.socket, UINT64_MAX);
  lay_out_address(io, session.path.remote);
  lay_out_ip(io, session.path.local);
  lay_out_address(io, session.path.client);
  lay_out_address(io, session.origin.source);
  lay_out_address(io, session.origin.destination);
  lay_out_address(io, session.upstream);
  io.number(session.upstream_answered, 1);
  io.number(session.has_source, 1);
  io.number(session.frames, UINT64_MAX);
  io.time(session.age);
  io.time(session.idle);
  io.number(session.connection_id, UINT16_MAX);
  io.sized(session.link);
  io.added_number(session.overflows);
};

constexpr auto kRouteLayout = [](auto& io, auto& route) {
  io.sized(route.name);
  io.number(route.mode, static_cast<uint64_t>(config::Mode::decode));
  lay_out_address(io, route.listen);
  io.records(route.listeners, [](auto& inner, auto& inode) { inner.number(inode, UINT64_MAX); });
  io.records(route.sessions, kSessionLayout);
};

}  // namespace

Buffer write_state(const std::vector<SavedRoute>& routes) {
  Buffer state;
  Writer out(state);
  out.raw(as_bytes(kStateMagic));
  out.varint(kStateVersion);
  StateWriter(state).records(routes, kRouteLayout);
  out.u64(hash_bytes(state));
  return state;
}

std::optional<std::vector<SavedRoute>> read_state(Bytes state, std::string& fault) {
  const auto refuse = [&fault](std::string reason) {
    fault = std::move(reason);
    return std::nullopt;
  };
  const Bytes body = state.first(state.size() - std::min(state.size(), kStateCheckBytes));
  Reader in(body);
  if (as_text(in.raw(kStateMagic.size())) != kStateMagic)
    return refuse("it is not a relay's state");
  if (const uint64_t version = in.varint(); version != kStateVersion) {
    return refuse("its version is " + std::to_string(version) + ", and this release reads " +
                  std::to_string(kStateVersion));
  }
  std::vector<SavedRoute> routes;
  StateReader reader(in.rest());
  reader.records(routes, kRouteLayout);
  if (!reader.ok() || Reader(state.subspan(body.size())).u64() != hash_bytes(body)) {
    return refuse("it is damaged");
  }
  return routes;
}

}  // namespace snaprelay::service
