/* libsnaprelay-tunnel: the coded link for a game that keeps its own networking.
 *
 *   snaprelay_tunnel* tunnel;
 *   snaprelay_tunnel_open("game.example.org:7777", NULL, &tunnel);
 *   connect_to("127.0.0.1", snaprelay_tunnel_port(tunnel));
 *
 * A tunnel runs on a thread of its own, and needs no calls while the game plays. Any thread may
 * call these functions, until snaprelay_tunnel_close() begins.
 *
 * It takes its constants and its statistics from snaprelay.h, and makes the same promise: functions
 * are only added, and structs only grow at their end. A program need not link libsnaprelay.
 */
#ifndef SNAPRELAY_TUNNEL_H
#define SNAPRELAY_TUNNEL_H

#include "snaprelay.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

typedef struct snaprelay_tunnel snaprelay_tunnel;

/* Zero means the default. Strings are copied. */
typedef struct snaprelay_tunnel_options {
  size_t struct_size;
  /* The 64 hexadecimal digits from `snaprelay keygen`. They make the link encrypted. */
  const char* server_key;
  /* Another key that the server may have, while its keys are being changed. */
  const char* second_server_key;
  /* The matchmaker's token. It needs `server_key`. */
  const char* token;
  /* The local address, as "HOST:PORT". Default: "127.0.0.1:0", a free port on loopback. */
  const char* listen;
  /* The largest packet, from 256 to 65,507. Default: the link finds what the path carries. */
  size_t mtu;
  /* Hands the server's datagrams on at the pace at which they were sent, this long after the
   * fastest transit: up to 2 s, or SNAPRELAY_ADAPTIVE. Default: as they arrive. */
  int64_t dejitter_us;
} snaprelay_tunnel_options;

/* `address` is an encode route, as "192.0.2.1:7777", "[2001:db8::1]:7777" or "host:7777".
 * `options` may be NULL. It blocks only to look up a host name, and starts the handshake. */
SNAPRELAY_API int snaprelay_tunnel_open(const char* address,
                                        const snaprelay_tunnel_options* options,
                                        snaprelay_tunnel** tunnel);
/* Passes on what the game has sent, says goodbye and frees the tunnel, which may be NULL. */
SNAPRELAY_API void snaprelay_tunnel_close(snaprelay_tunnel* tunnel);

/* The local UDP port that stands for the game server, or an error. */
SNAPRELAY_API int snaprelay_tunnel_port(const snaprelay_tunnel* tunnel);
/* SNAPRELAY_CONNECTING; SNAPRELAY_CONNECTED; SNAPRELAY_SILENT, also if the handshake has had no
 * answer for 2 s; SNAPRELAY_CLOSED while the game sends nothing; or an error, such as the server's
 * refusal. The tunnel keeps trying in every case. */
SNAPRELAY_API int snaprelay_tunnel_status(const snaprelay_tunnel* tunnel);
/* The status in a player's words, in English. The text is never freed. */
SNAPRELAY_API const char* snaprelay_tunnel_status_text(const snaprelay_tunnel* tunnel);
/* Totals since it opened. Of the playout's fields only `playout_delay_us` is set, to the delay of
 * de-jittering. */
SNAPRELAY_API int snaprelay_tunnel_get_stats(const snaprelay_tunnel* tunnel,
                                             snaprelay_stats* stats);
/* A sentence for any result. Never NULL. */
SNAPRELAY_API const char* snaprelay_tunnel_error_string(int result);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
