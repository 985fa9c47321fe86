/* An ENet client that goes through the tunnel: the three marked lines are all that it adds.
 *
 *   cc enet_tunnel.c $(pkg-config --cflags --libs snaprelay-tunnel libenet) -o enet_tunnel
 *   ./enet_tunnel --serve 7000         an ordinary ENet server on loopback, which echoes
 *   ./enet_tunnel HOST:PORT [KEY]      the client; HOST:PORT is an encode route to that server
 */
#include <enet/enet.h>
#include <snaprelay_tunnel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGES = 100, MESSAGE_BYTES = 3000, TICK_MS = 10 };

static int fail(const char* cause) {
  fprintf(stderr, "%s\n", cause);
  return 1;
}

static int serve(const char* port) {
  ENetAddress address = {0, (enet_uint16)strtol(port, NULL, 10)};
  enet_address_set_host(&address, "127.0.0.1");
  ENetHost* host = enet_host_create(&address, 32, 1, 0, 0);
  ENetEvent event;
  while (host && enet_host_service(host, &event, TICK_MS) >= 0) {
    if (event.type == ENET_EVENT_TYPE_RECEIVE) enet_peer_send(event.peer, 0, event.packet);
  }
  return fail("cannot serve on that port");
}

/* Sends messages on the reliable channel, and counts those that come back whole and in order. */
static int play(const ENetAddress* server) {
  ENetHost* host = enet_host_create(NULL, 1, 1, 0, 0);
  ENetPeer* peer = host ? enet_host_connect(host, server, 1, 0) : NULL;
  ENetEvent event;
  unsigned char message[MESSAGE_BYTES];
  int echoed = 0;
  while (peer && echoed < MESSAGES && enet_host_service(host, &event, TICK_MS) >= 0) {
    if (event.type == ENET_EVENT_TYPE_NONE) continue;
    if (event.type == ENET_EVENT_TYPE_DISCONNECT) break;
    if (event.type == ENET_EVENT_TYPE_CONNECT) {
      for (int i = 0; i < MESSAGES; ++i) {
        memset(message, i, sizeof message);
        enet_peer_send(peer, 0,
                       enet_packet_create(message, sizeof message, ENET_PACKET_FLAG_RELIABLE));
      }
      continue;
    }
    memset(message, echoed, sizeof message);
    const ENetPacket* got = event.packet;
    echoed += got->dataLength == sizeof message && memcmp(got->data, message, sizeof message) == 0;
    enet_packet_destroy(event.packet);
  }
  if (peer) enet_peer_disconnect_now(peer, 0);
  enet_host_destroy(host);
  return echoed;
}

int main(int argc, char** argv) {
  if (argc < 2 || enet_initialize() != 0) return fail("usage: enet_tunnel HOST:PORT [KEY]");
  if (argc == 3 && strcmp(argv[1], "--serve") == 0) return serve(argv[2]);

  const snaprelay_tunnel_options options = {.struct_size = sizeof options, .server_key = argv[2]};
  snaprelay_tunnel* tunnel;
  const int result = snaprelay_tunnel_open(argv[1], &options, &tunnel); /* 1 */
  if (result != SNAPRELAY_OK) return fail(snaprelay_tunnel_error_string(result));

  ENetAddress server = {0, (enet_uint16)snaprelay_tunnel_port(tunnel)}; /* 2 */
  enet_address_set_host(&server, "127.0.0.1");
  const int echoed = play(&server);
  printf("%d of %d messages came back. %s\n", echoed, MESSAGES,
         snaprelay_tunnel_status_text(tunnel));

  snaprelay_tunnel_close(tunnel); /* 3 */
  return echoed != MESSAGES;
}
