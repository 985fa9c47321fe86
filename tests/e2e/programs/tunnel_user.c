/* Exits 0 if a tunnel opens. It needs no C library, so it also links as Visual C++ would link it.
 */
#include <snaprelay_tunnel.h>

int main(void) {
  snaprelay_tunnel* tunnel;
  if (snaprelay_tunnel_open("no port", NULL, &tunnel) != SNAPRELAY_ERROR_ADDRESS) return 1;
  if (snaprelay_tunnel_open("127.0.0.1:11999", NULL, &tunnel) != SNAPRELAY_OK) return 2;
  const int port = snaprelay_tunnel_port(tunnel);
  snaprelay_tunnel_close(tunnel);
  return port > 0 ? 0 : 3;
}
