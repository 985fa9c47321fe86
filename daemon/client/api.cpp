#include "client/arguments.hpp"
#include "client/client.hpp"
#include "client/results.hpp"
#include "client/system.hpp"

struct snaprelay_client {
  snaprelay_client(const char* address, const snaprelay_options& options)
      : core(snaprelay::client::read_link_settings(options), snaprelay::client::system_seed(),
             [this, options](snaprelay::Bytes packet) {
               if (socket) return socket->send(packet);
               options.send_packet(options.user, packet.data(), packet.size());
             }) {
    if (address) socket.emplace(address);
    if (options.snapshot_message) core.playout().update({.kind = options.snapshot_message});
  }

  std::optional<snaprelay::client::ServerSocket> socket;
  snaprelay::client::Client core;
  snaprelay::client::CallerClock time;
  bool busy = false;
};

namespace snaprelay::client {
namespace {

/// A flood must not keep the game from drawing.
constexpr int kMaxPacketsPerUpdate = 4096;

/// As guarded(), and a callback that calls its own client is refused.
template <typename Body>
int exclusively(snaprelay_client* client, Body body) {
  if (!client) return SNAPRELAY_ERROR_ARGUMENT;
  if (client->busy) return SNAPRELAY_ERROR_IN_CALLBACK;
  client->busy = true;
  const int result = guarded(body);
  client->busy = false;
  return result;
}

snaprelay_guesses to_c_guesses(const playout::GuessStats& guesses) {
  return {guesses.checked, guesses.wrong, guesses.distance_sum, guesses.distance_max};
}

snaprelay_stats gather_stats(const Client& client) {
  snaprelay_stats stats = to_c_stats(client.endpoint().stats());
  stats.connections = client.endpoint().generation();
  stats.encrypted = client.endpoint().encrypted();
  stats.frames_unread = client.frames_unread();
  const playout::Playout& playout = client.playout();
  stats.playout_delay_us = to_us(playout.delay());
  stats.snapshot_interval_us = to_us(playout.clock().interval());
  stats.snapshots = playout.stats().snapshots;
  stats.snapshots_too_late = playout.stats().snapshots_too_late;
  stats.samples = playout.stats().samples;
  stats.samples_starved = playout.stats().samples_starved;
  stats.pending_inputs = playout.predictor().pending_inputs();
  stats.projections = to_c_guesses(playout.stats().projections);
  stats.predictions = to_c_guesses(playout.predictor().stats());
  return stats;
}

int write_frame(Bytes bytes, Duration time, uint64_t flags, snaprelay_frame* frame,
                std::optional<double> tick = {}) {
  write_struct({.data = bytes.data(),
                .size = bytes.size(),
                .server_time_us = to_us(time),
                .flags = flags | (tick ? SNAPRELAY_FRAME_HAS_TICK : 0),
                .tick = tick.value_or(0)},
               frame);
  return SNAPRELAY_OK;
}

}  // namespace

// C linkage makes these the functions that the header declares.
extern "C" {

SNAPRELAY_API const char* snaprelay_version() { return SNAPRELAY_VERSION; }

SNAPRELAY_API int snaprelay_connect(const char* address, const snaprelay_options* options,
                                    snaprelay_client** client) {
  return guarded([&] {
    require(client != nullptr);
    *client = nullptr;
    const snaprelay_options chosen = options ? read_struct(options) : snaprelay_options{};
    require((address == nullptr) != (chosen.send_packet == nullptr));
    *client = new snaprelay_client(address, chosen);
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API void snaprelay_close(snaprelay_client* client) {
  const int result = exclusively(client, [&] {
    client->core.close(client->time.latest());
    return SNAPRELAY_OK;
  });
  if (result != SNAPRELAY_ERROR_IN_CALLBACK) delete client;
}

SNAPRELAY_API int snaprelay_update(snaprelay_client* client, int64_t now_us) {
  return exclusively(client, [&]() -> int {
    const Instant now = client->time.at(now_us);
    for (int i = 0; client->socket && i < kMaxPacketsPerUpdate; ++i) {
      const std::optional<Bytes> packet = client->socket->receive();
      if (!packet) break;
      client->core.handle_packet(*packet, now);
    }
    client->core.flush(now);
    return refusal_code(client->core.endpoint()).value_or(SNAPRELAY_OK);
  });
}

SNAPRELAY_API int snaprelay_handle_packet(snaprelay_client* client, const void* packet, size_t size,
                                          int64_t now_us) {
  return exclusively(client, [&] {
    const Instant now = client->time.at(now_us);
    client->core.handle_packet(read_bytes(packet, size, UINT16_MAX), now);
    client->core.flush(now);
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API int64_t snaprelay_next_deadline(const snaprelay_client* client) {
  return client ? client->time.to_caller(client->core.endpoint().next_deadline()) : INT64_MAX;
}

SNAPRELAY_API int64_t snaprelay_socket(const snaprelay_client* client) {
  return client && client->socket ? client->socket->handle() : -1;
}

SNAPRELAY_API int snaprelay_send(snaprelay_client* client, const void* frame, size_t size,
                                 int64_t now_us) {
  static_assert(SNAPRELAY_MAX_FRAME_BYTES == kMaxFrameBytes);
  return exclusively(client, [&] {
    client->core.send_frame(read_bytes(frame, size, kMaxFrameBytes), client->time.at(now_us));
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API int snaprelay_receive(snaprelay_client* client, snaprelay_frame* frame) {
  return exclusively(client, [&]() -> int {
    check_struct(frame);
    const Arrival* next = client->core.receive();
    if (!next) return SNAPRELAY_NOTHING;
    return write_frame(next->frame, next->delivery.sent_at, next->late ? SNAPRELAY_FRAME_LATE : 0,
                       frame);
  });
}

SNAPRELAY_API int snaprelay_status(const snaprelay_client* client) {
  if (!client) return SNAPRELAY_ERROR_ARGUMENT;
  return status_code(client->core.endpoint().status());
}

SNAPRELAY_API int snaprelay_get_stats(const snaprelay_client* client, snaprelay_stats* stats) {
  return guarded([&] {
    require(client != nullptr);
    check_struct(stats);
    write_struct(gather_stats(client->core), stats);
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API int snaprelay_sample(snaprelay_client* client, int64_t now_us,
                                   snaprelay_frame* snapshot) {
  return exclusively(client, [&]() -> int {
    check_struct(snapshot);
    const std::optional<playout::Sample> sample = client->core.sample(client->time.peek(now_us));
    if (!sample) return client->core.lacks_schema() ? SNAPRELAY_ERROR_NO_SCHEMA : SNAPRELAY_NOTHING;
    return write_frame(sample->frame, sample->time, sample->starved ? SNAPRELAY_FRAME_STARVED : 0,
                       snapshot, sample->tick);
  });
}

SNAPRELAY_API int snaprelay_set(snaprelay_client* client, int setting, int64_t value) {
  return exclusively(client, [&] {
    playout::Playout& playout = client->core.playout();
    playout.update(with_setting(playout.settings(), setting, value));
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API int snaprelay_set_prediction(snaprelay_client* client,
                                           const snaprelay_prediction* prediction) {
  return exclusively(client, [&] {
    client->core.playout().set_prediction(prediction ? read_prediction(read_struct(prediction))
                                                     : playout::Prediction{});
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API int snaprelay_add_input(snaprelay_client* client, uint64_t number, const void* input,
                                      size_t size) {
  return exclusively(client, [&] {
    client->core.playout().add_input(number, read_bytes(input, size, SNAPRELAY_MAX_INPUT_BYTES));
    return SNAPRELAY_OK;
  });
}

}  // extern "C"
}  // namespace snaprelay::client
