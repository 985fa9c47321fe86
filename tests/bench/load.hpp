#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/time.hpp"
#include "sockets.hpp"

// The load generator plays every client and the game server on one thread.
namespace snaprelay::bench {

enum class Pattern : uint8_t {
  /// Evenly over the tick.
  spread,
  /// All at the start of the tick.
  burst,
  /// A client's next frame leaves when its last one has arrived. Traces only.
  saturate,
};

struct Options {
  uint16_t server_port = 0;
  /// Where the clients send.
  uint16_t entry_port = 0;
  uint32_t clients = 0;
  double rate_hz = 0;
  Pattern pattern = Pattern::spread;
  Duration warm_up{};
  Duration length{};
  /// Whether the generator has a core to itself, and so need never sleep.
  bool spin = false;
  /// The processes whose CPU time is wanted, by the name to report it under.
  std::map<std::string, pid_t> processes;
  /// An uncompressed .trace for the server to play; without one it echoes.
  std::string trace;
  bool inputs = true;
};

using Report = std::map<std::string, double>;

/// On the clock of the kernel's receive stamps.
Duration wall_clock();

struct Arrival {
  Bytes bytes;
  sockaddr_in source{};
  /// When it reached the socket, however much later the generator read it.
  Duration at{};
};

/// The sockets, the schedule and the measuring window. A subclass says what is sent.
class Load {
 public:
  explicit Load(const Options& options);
  virtual ~Load() = default;
  Report run();

 protected:
  virtual void on_tick(uint32_t client) = 0;
  virtual void on_server(const Arrival& arrival) = 0;
  virtual void on_client(uint32_t client, const Arrival& arrival) = 0;
  virtual void fill(Report& report) = 0;

  void send_up(uint32_t client, Bytes bytes) const;
  void send_down(uint32_t client, Bytes bytes) const;
  const Options& options() const { return options_; }
  bool measuring() const { return measuring_; }
  bool finished() const { return finished_; }

 private:
  using Handler = std::function<void(uint32_t, const Arrival&)>;

  void join();
  void play_until(Duration end);
  /// Whether anything arrived.
  bool poll(Duration timeout, const Handler& handle);
  Report cpu_seconds() const;

  Options options_;
  int epoll_;
  int server_;
  std::vector<int> clients_;
  /// Each client as the server sees it.
  std::vector<sockaddr_in> sources_;
  Buffer buffer_ = Buffer(65536);
  Handler play_;
  Duration start_{};
  uint64_t turn_ = 0;
  bool measuring_ = false;
  bool finished_ = false;
};

Report run_echo_load(const Options& options);
Report run_trace_load(const Options& options);

}  // namespace snaprelay::bench
