// enet_reliable SERVER_PORT ENTRY_PORT MESSAGES: an ENet server and its client, on loopback.
// At 60 Hz the server sends an unreliable snapshot, and with it the next reliable message. The exit
// status is 0 once the client has had all the messages, in order.
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kReliable, kSnapshots, kChannels };
enum { kTickMs = 16, kPatienceMs = 60000, kSnapshotBytes = 800 };

static ENetAddress loopback(const char* port) {
  ENetAddress address = {.port = (enet_uint16)atoi(port)};
  enet_address_set_host_ip(&address, "127.0.0.1");
  return address;
}

int main(int argc, char** argv) {
  if (argc != 4 || enet_initialize() != 0) return 2;
  const ENetAddress own = loopback(argv[1]);
  const ENetAddress entry = loopback(argv[2]);
  const int messages = atoi(argv[3]);
  ENetHost* server = enet_host_create(&own, 1, kChannels, 0, 0);
  ENetHost* client = enet_host_create(NULL, 1, kChannels, 0, 0);
  if (!server || !client || !enet_host_connect(client, &entry, kChannels, 0)) return 2;

  ENetPeer* player = NULL;
  int sent = 0;
  int received = 0;
  const enet_uint32 start = enet_time_get();
  for (enet_uint32 tick = 0; received < messages && enet_time_get() - start < kPatienceMs;) {
    if (player && enet_time_get() - tick >= kTickMs) {
      tick = enet_time_get();
      enet_uint32 snapshot[kSnapshotBytes / sizeof tick] = {tick};
      enet_peer_send(player, kSnapshots, enet_packet_create(snapshot, sizeof snapshot, 0));
      if (sent < messages) {
        enet_peer_send(player, kReliable,
                       enet_packet_create(&sent, sizeof sent, ENET_PACKET_FLAG_RELIABLE));
        ++sent;
      }
    }
    ENetEvent event;
    while (enet_host_service(server, &event, 0) > 0) {
      if (event.type == ENET_EVENT_TYPE_DISCONNECT) return 1;
      if (event.type == ENET_EVENT_TYPE_CONNECT) player = event.peer;
    }
    while (enet_host_service(client, &event, 2) > 0) {
      if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;
      if (event.channelID == kReliable) {
        if (memcmp(event.packet->data, &received, sizeof received) != 0) return 1;
        ++received;
      }
      enet_packet_destroy(event.packet);
    }
  }
  printf("%d of %d messages in %u ms\n", received, messages, enet_time_get() - start);
  return received == messages ? 0 : 1;
}
