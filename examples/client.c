/* Watches Pong (config/schemas/pong.yaml) through an encode route, and prints the ball's path.
 *   cc client.c $(pkg-config --cflags --libs snaprelay) -o client */
#define _POSIX_C_SOURCE 200809L
#include <snaprelay.h>
#include <stdio.h>
#include <time.h>

typedef struct {
  uint32_t tick, time_ms;
  float x, y, vx, vy; /* The paddles follow. */
} Snapshot;

static int64_t now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(int argc, char** argv) {
  if (argc < 2) return fprintf(stderr, "usage: %s HOST:PORT [SERVER_KEY]\n", argv[0]), 2;
  snaprelay_options options = {.struct_size = sizeof options, .server_key = argv[2]};
  snaprelay_client* client;
  int result = snaprelay_connect(argv[1], &options, &client);

  /* The client never gives up, so the game does: after 600 ticks with nothing to draw. */
  for (uint32_t tick = 1, drawn = 0; result >= 0 && drawn < 120 && tick < drawn + 600; ++tick) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    const uint32_t input[3] = {0, tick, 0}; /* Player 0 only watches. */
    snaprelay_send(client, input, sizeof input, now_us());
    if ((result = snaprelay_update(client, now_us())) < 0) break;

    /* Every datagram is here as it was sent. A game looks for its events and chat. */
    snaprelay_frame frame = {.struct_size = sizeof frame};
    while (snaprelay_receive(client, &frame) == SNAPRELAY_OK) continue;

    /* The world as it should look at this moment. */
    if ((result = snaprelay_sample(client, now_us(), &frame)) != SNAPRELAY_OK) continue;
    const Snapshot* world = frame.data;
    printf("%u ms: ball at %.1f %.1f\n", world->time_ms, world->x, world->y);
    ++drawn;
  }

  snaprelay_stats stats = {.struct_size = sizeof stats};
  if (result != SNAPRELAY_OK) {
    fprintf(stderr, "%s: %s\n", argv[1], snaprelay_error_string(result));
  } else if (snaprelay_get_stats(client, &stats) == SNAPRELAY_OK) {
    printf("round trip %.1f ms, %.0f bytes received as %.0f\n", stats.rtt_us / 1000.0,
           (double)stats.payload_bytes_received, (double)stats.wire_bytes_received);
  }
  snaprelay_close(client);
  return result != SNAPRELAY_OK;
}
