// enet_latency SERVER_PORT ENTRY_PORT MESSAGES: an ENet server and its client, on loopback. Each
// sends the other a reliable message at 60 Hz. It prints the milliseconds that each message took.
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kTicksPerSecond = 60, kMessageBytes = 100, kPatienceMs = 30000 };

struct Side {
  const char* inbound;
  ENetHost* host;
  ENetPeer* peer;
  int sent;
  int received;
};

static void serve(struct Side* side, enet_uint32 wait_ms) {
  ENetEvent event;
  while (enet_host_service(side->host, &event, wait_ms) > 0) {
    if (event.type == ENET_EVENT_TYPE_DISCONNECT) exit(1);
    if (event.type == ENET_EVENT_TYPE_CONNECT) side->peer = event.peer;
    if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;
    enet_uint32 sent_at;
    memcpy(&sent_at, event.packet->data, sizeof sent_at);
    printf("%s %u\n", side->inbound, enet_time_get() - sent_at);
    ++side->received;
    enet_packet_destroy(event.packet);
  }
}

static void send_stamped(struct Side* side) {
  const enet_uint32 message[kMessageBytes / sizeof(enet_uint32)] = {enet_time_get()};
  enet_peer_send(side->peer, 0,
                 enet_packet_create(message, sizeof message, ENET_PACKET_FLAG_RELIABLE));
  enet_host_flush(side->host);
  ++side->sent;
}

int main(int argc, char** argv) {
  if (argc != 4 || enet_initialize() != 0) return 2;
  ENetAddress address = {.port = (enet_uint16)atoi(argv[1])};
  enet_address_set_host_ip(&address, "127.0.0.1");
  struct Side server = {"to_server", enet_host_create(&address, 1, 1, 0, 0)};
  struct Side client = {"to_client", enet_host_create(NULL, 1, 1, 0, 0)};
  address.port = (enet_uint16)atoi(argv[2]);
  if (!server.host || !client.host || !enet_host_connect(client.host, &address, 1, 0)) return 2;

  const int messages = atoi(argv[3]);
  const enet_uint32 give_up_at = enet_time_get() + kPatienceMs + 1000 * messages / kTicksPerSecond;
  enet_uint32 start = 0;
  while (server.received < messages || client.received < messages) {
    if (enet_time_get() > give_up_at) return 1;
    if (!server.peer || !client.peer) {
      start = enet_time_get();
    } else if (server.sent < messages &&
               (enet_time_get() - start) * kTicksPerSecond >= 1000U * server.sent) {
      send_stamped(&server);
      send_stamped(&client);
    }
    serve(&server, 0);
    serve(&client, 1);
  }
  return 0;
}
