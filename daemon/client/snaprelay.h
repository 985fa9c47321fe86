/* libsnaprelay: a game client's end of the coded link, and smooth playout of what arrives.
 *
 * It has no threads and no globals, and reads no clock. `now_us` is the caller's monotonic time in
 * microseconds, from any origin. Use a client from one thread at a time.
 *
 * Programs built against this header keep working with every later library: functions and
 * constants are only added, and structs only grow at their end. Zero each struct and set its
 * `struct_size`, as in `snaprelay_stats stats = {sizeof stats};`.
 */
#ifndef SNAPRELAY_H
#define SNAPRELAY_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define SNAPRELAY_API __attribute__((visibility("default")))
#else
#define SNAPRELAY_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

#define SNAPRELAY_MAX_FRAME_BYTES 65507
#define SNAPRELAY_MAX_INPUT_BYTES 1024
#define SNAPRELAY_MAX_TOKEN_BYTES 700

/* Results. Every error is negative, and later versions may add some. */
enum {
  SNAPRELAY_OK = 0,
  SNAPRELAY_NOTHING = 1, /* No frame to give yet. */
  SNAPRELAY_ERROR_ARGUMENT = -1,
  SNAPRELAY_ERROR_UNSUPPORTED = -2,
  SNAPRELAY_ERROR_MEMORY = -3,
  SNAPRELAY_ERROR_SYSTEM = -4,
  SNAPRELAY_ERROR_ADDRESS = -5,
  SNAPRELAY_ERROR_RESOLVE = -6,
  SNAPRELAY_ERROR_SOCKET = -7,
  SNAPRELAY_ERROR_KEY = -8,
  SNAPRELAY_ERROR_NO_ENCRYPTION = -9,
  SNAPRELAY_ERROR_TOO_LARGE = -10,
  SNAPRELAY_ERROR_NO_SCHEMA = -11,
  SNAPRELAY_ERROR_IN_CALLBACK = -12,
  SNAPRELAY_ERROR_TOKEN = -13,
  SNAPRELAY_ERROR_LISTEN = -14, /* Only from libsnaprelay-tunnel. */
  /* The server's answers, from snaprelay_update(). The client keeps trying. */
  SNAPRELAY_ERROR_REFUSED = -20,
  SNAPRELAY_ERROR_REFUSED_VERSION = -21,
  SNAPRELAY_ERROR_REFUSED_KEY_REQUIRED = -22,
  SNAPRELAY_ERROR_REFUSED_NO_KEY = -23,
  SNAPRELAY_ERROR_REFUSED_WRONG_KEY = -24,
  SNAPRELAY_ERROR_REFUSED_FULL = -25,
  SNAPRELAY_ERROR_REFUSED_DRAINING = -26,
  SNAPRELAY_ERROR_REFUSED_TOKEN_REQUIRED = -27,
  SNAPRELAY_ERROR_REFUSED_TOKEN_INVALID = -28,
  SNAPRELAY_ERROR_REFUSED_TOKEN_EXPIRED = -29,
  SNAPRELAY_ERROR_REFUSED_KICKED = -30
};

/* The library's version, such as "1.2.3". */
SNAPRELAY_API const char* snaprelay_version(void);
/* A sentence for any result. Never NULL. */
SNAPRELAY_API const char* snaprelay_error_string(int result);

/* ---- The link ---- */

typedef struct snaprelay_client snaprelay_client;

/* Zero means the default. Strings are copied. */
typedef struct snaprelay_options {
  size_t struct_size;
  /* The 64 hexadecimal digits from `snaprelay keygen`. They make the link encrypted. */
  const char* server_key;
  /* The schema's name for the message to draw. Default: the first that has smoothed fields. */
  const char* snapshot_message;
  /* To use the game's socket: sends one packet to the server. See snaprelay_handle_packet(). */
  void (*send_packet)(void* user, const void* packet, size_t size);
  void* user;
  /* The largest packet, from 256 to 65,507. Default: 1,200. */
  size_t mtu;
  /* Memory for reference frames in each direction, 64 KiB to 1 GiB. Default: 2 MiB. */
  size_t reference_limit_bytes;
  /* The matchmaker's token, for a route that has `tokens`. It needs `server_key`. */
  const char* token;
  /* Tried if the server refuses `server_key`, so that a shipped game outlasts a rotation. */
  const char* second_server_key;
} snaprelay_options;

/* `address` is an encode route, as "192.0.2.1:7777", "[2001:db8::1]:7777" or "host:7777"; or NULL
 * if `send_packet` is set. `options` may be NULL. Looking up a host name is the only thing in the
 * library that can block. The handshake starts with the first update or send. */
SNAPRELAY_API int snaprelay_connect(const char* address, const snaprelay_options* options,
                                    snaprelay_client** client);
/* Says goodbye to the server and frees the client, which may be NULL. Not from a callback. */
SNAPRELAY_API void snaprelay_close(snaprelay_client* client);

/* Reads the library's socket and sends what is due. Call it at least once per game frame. */
SNAPRELAY_API int snaprelay_update(snaprelay_client* client, int64_t now_us);
/* Takes a packet that the game's socket received from the server. Any bytes are safe. */
SNAPRELAY_API int snaprelay_handle_packet(snaprelay_client* client, const void* packet, size_t size,
                                          int64_t now_us);
/* For event loops: when snaprelay_update() is next due if nothing arrives; INT64_MAX for never. */
SNAPRELAY_API int64_t snaprelay_next_deadline(const snaprelay_client* client);
/* For event loops: the library's descriptor or SOCKET, only to wait on; -1 if it has none. */
SNAPRELAY_API int64_t snaprelay_socket(const snaprelay_client* client);

/* Sends one datagram to the game server. During the handshake it waits in a small queue. */
SNAPRELAY_API int snaprelay_send(snaprelay_client* client, const void* frame, size_t size,
                                 int64_t now_us);

enum {
  SNAPRELAY_FRAME_LATE = 1,    /* Received: a newer frame of its kind came first. */
  SNAPRELAY_FRAME_STARVED = 2, /* Sampled: past the newest snapshot, so projected or held. */
  SNAPRELAY_FRAME_HAS_TICK = 4 /* Sampled: the schema names the game's clock. */
};

typedef struct snaprelay_frame {
  size_t struct_size;
  /* Aligned as by malloc. Valid until the function that gave it is called again. */
  const void* data;
  size_t size;
  /* When it was sent, or the moment that a sample shows, on the server's clock. Only differences
   * mean anything, and only while the statistic `connections` stays the same. */
  int64_t server_time_us;
  uint64_t flags;
  /* With SNAPRELAY_FRAME_HAS_TICK: the moment that a sample shows on the game's own clock, such as
   * 1234.6. Send it with a shot, and the server can rewind to what the player saw. */
  double tick;
} snaprelay_frame;

/* The next datagram from the game server, bit for bit, or SNAPRELAY_NOTHING. Snapshots are among
 * them. At most 1,024 frames or 4 MiB wait here; beyond that the oldest are dropped. */
SNAPRELAY_API int snaprelay_receive(snaprelay_client* client, snaprelay_frame* frame);

enum {
  SNAPRELAY_CONNECTING = 0,
  SNAPRELAY_CONNECTED = 1,
  SNAPRELAY_SILENT = 2, /* No answer for 3 s. The client keeps trying. */
  SNAPRELAY_CLOSED = 3  /* The server ended the session. The next send starts another. */
};

/* One of the above, or an error. */
SNAPRELAY_API int snaprelay_status(const snaprelay_client* client);

/* Guesses that were compared with what the server then said. A distance is that of the entity that
 * was farthest off, in the units of its position fields. This struct never grows. */
typedef struct snaprelay_guesses {
  uint64_t checked;
  uint64_t wrong;
  double distance_sum;
  double distance_max;
} snaprelay_guesses;

typedef struct snaprelay_stats {
  size_t struct_size;
  int64_t rtt_us;
  int64_t jitter_us;
  uint64_t connections; /* Completed handshakes. */
  uint64_t encrypted;   /* 0 or 1. */
  uint64_t frames_sent;
  uint64_t frames_lost; /* Of those sent. */
  uint64_t frames_received;
  uint64_t frames_unread; /* Dropped because snaprelay_receive() was not called. */
  uint64_t packets_received;
  uint64_t packets_missing; /* Sent by the server and never seen. */
  uint64_t packets_dropped; /* Damaged, repeated or otherwise of no use. */
  uint64_t resends;
  uint64_t payload_bytes_sent; /* The game's bytes, */
  uint64_t payload_bytes_received;
  uint64_t wire_bytes_sent; /* and the link's. */
  uint64_t wire_bytes_received;
  int64_t playout_delay_us; /* Behind a snapshot with the fastest transit. */
  int64_t snapshot_interval_us;
  uint64_t snapshots;
  uint64_t snapshots_too_late; /* A newer one was already on the screen. */
  uint64_t samples;
  uint64_t samples_starved;
  uint64_t pending_inputs;
  /* With `repair: auto` on the encode route. Before repair, frames_lost + frames_repaired of those
   * sent were lost, and packets_missing of the server's; frames_rebuilt of those were made good. */
  uint64_t repair; /* 0 or 1. */
  uint64_t frames_repaired;
  uint64_t frames_rebuilt;
  uint64_t repair_bytes_sent; /* Part of the wire bytes. */
  uint64_t repair_bytes_received;
  snaprelay_guesses projections; /* Past the newest snapshot. */
  snaprelay_guesses predictions; /* Of the player's own entities, under SNAPRELAY_HYBRID. */
} snaprelay_stats;

SNAPRELAY_API int snaprelay_get_stats(const snaprelay_client* client, snaprelay_stats* stats);

/* ---- Playout ---- */

/* The snapshot to draw now, in the game's own layout; SNAPRELAY_NOTHING before the first. It needs
 * a schema on the encode route. */
SNAPRELAY_API int snaprelay_sample(snaprelay_client* client, int64_t now_us,
                                   snaprelay_frame* snapshot);

/* Settings. Times are at most 10 s. */
enum {
  SNAPRELAY_SET_PRESET = 1,   /* Replaces all the other settings but the strategy. */
  SNAPRELAY_SET_STRATEGY = 2, /* Default: SNAPRELAY_INTERPOLATE. */
  /* A fixed delay behind the fastest transit, or SNAPRELAY_ADAPTIVE, the default. */
  SNAPRELAY_SET_DELAY_US = 3,
  /* What the adaptive delay adds to the slowest transit, in percent of a tick. Default: 100. */
  SNAPRELAY_SET_BUFFER_PERCENT = 4,
  SNAPRELAY_SET_HOLD = 5,                 /* 1: when starved, stay on the last state. */
  SNAPRELAY_SET_MAX_EXTRAPOLATION_US = 6, /* Default: 200 ms, or two snapshots. */
  SNAPRELAY_SET_CORRECTION_US = 7         /* How long a wrong guess fades. Default: by speed. */
};
enum { SNAPRELAY_PRESET_DEFAULT = 0, SNAPRELAY_PRESET_LOW_LATENCY = 1 };
enum {
  SNAPRELAY_LATEST = 0,
  SNAPRELAY_INTERPOLATE = 1,
  SNAPRELAY_EXTRAPOLATE = 2,
  SNAPRELAY_HYBRID = 3
};
enum { SNAPRELAY_ADAPTIVE = -1 };

/* May be called at any time: the playout clock slews to a new delay. */
SNAPRELAY_API int snaprelay_set(snaprelay_client* client, int setting, int64_t value);

/* Draw all that `step` computes, not only the player's records. */
enum { SNAPRELAY_PREDICT_WORLD = 1 };

typedef struct snaprelay_prediction {
  size_t struct_size;
  /* Applies one input to a snapshot, in place, as the server would. `own` points at the player's
   * record in it. It runs many times for one input, so it must have no other effect. */
  void (*step)(void* user, void* snapshot, size_t snapshot_size, void* own, const void* input,
               size_t input_size);
  void* user;
  /* The value of the schema's `owner` field in the player's records. */
  uint64_t player;
  /* Spreads each input's effect over this time, for a game that draws faster than it steps. */
  int64_t input_interval_us;
  uint64_t flags;
} snaprelay_prediction;

/* For SNAPRELAY_HYBRID. NULL ends prediction. */
SNAPRELAY_API int snaprelay_set_prediction(snaprelay_client* client,
                                           const snaprelay_prediction* prediction);
/* Applies an input at once, and keeps it until the schema's `last_input` field reaches `number`.
 * It sends nothing. */
SNAPRELAY_API int snaprelay_add_input(snaprelay_client* client, uint64_t number, const void* input,
                                      size_t size);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
