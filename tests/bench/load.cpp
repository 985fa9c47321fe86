#include "load.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iomanip>
#include <iostream>

namespace snaprelay::bench {
namespace {

using std::chrono::milliseconds;

constexpr uint32_t kServer = UINT32_MAX;
constexpr size_t kHelloBytes = sizeof(uint32_t);
constexpr uint32_t kJoinsAtOnce = 100;

Duration to_duration(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

Duration read_clock(clockid_t clock) {
  timespec now{};
  checked(clock_gettime(clock, &now), "clock_gettime");
  return to_duration(now);
}

bool receive(int socket, Buffer& buffer, Arrival& arrival) {
  alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(timespec))> control{};
  iovec vector{buffer.data(), buffer.size()};
  msghdr message{&arrival.source, sizeof arrival.source, &vector, 1,
                 control.data(),  control.size()};
  const ssize_t size = recvmsg(socket, &message, 0);
  if (size < 0) return false;
  timespec stamp{};
  std::memcpy(&stamp, control.data() + CMSG_LEN(0), sizeof stamp);
  arrival.bytes = Bytes(buffer).first(size);
  arrival.at = to_duration(stamp);
  return true;
}

Options parse_options(std::span<char*> arguments) {
  std::map<std::string, std::string> given;
  Options options;
  for (const std::string argument : arguments) {
    const size_t equals = argument.find('=');
    const std::string key = argument.substr(0, equals);
    given[key] = argument.substr(equals + 1);
    if (key.starts_with("pid_")) options.processes[key.substr(4)] = std::stoi(given[key]);
  }
  const auto number = [&](const std::string& key) {
    if (!given.contains(key)) throw std::invalid_argument("missing argument " + key + "=NUMBER");
    return std::stod(given[key]);
  };
  options.server_port = static_cast<uint16_t>(number("server_port"));
  options.entry_port = static_cast<uint16_t>(number("entry_port"));
  options.clients = static_cast<uint32_t>(number("clients"));
  options.rate_hz = number("rate_hz");
  options.warm_up = from_seconds(number("warm_up_seconds"));
  options.length = from_seconds(number("seconds"));
  if (given["pattern"] == "burst") options.pattern = Pattern::burst;
  if (given["pattern"] == "saturate") options.pattern = Pattern::saturate;
  options.spin = given["spin"] == "1";
  options.inputs = given["inputs"] != "0";
  options.trace = given["trace"];
  return options;
}

}  // namespace

Duration wall_clock() { return read_clock(CLOCK_REALTIME); }

Load::Load(const Options& options)
    : options_(options),
      epoll_(checked(epoll_create1(0), "epoll_create1")),
      server_(listening_socket(options.server_port)),
      sources_(options.clients) {
  prctl(PR_SET_TIMERSLACK, 1);
  set_option(server_, SO_TIMESTAMPNS, 1);
  watch(epoll_, server_, kServer);
  for (uint32_t client = 0; client < options.clients; ++client) {
    clients_.push_back(connected_socket(options.entry_port));
    set_option(clients_.back(), SO_TIMESTAMPNS, 1);
    watch(epoll_, clients_.back(), client);
  }
  play_ = [this](uint32_t tag, const Arrival& arrival) {
    if (tag != kServer) return on_client(tag, arrival);
    if (arrival.bytes.size() != kHelloBytes) on_server(arrival);
  };
}

Report Load::run() {
  join();
  start_ = wall_clock();
  play_until(start_ + options_.warm_up);

  const Report cpu_before = cpu_seconds();
  const Duration opened = wall_clock();
  measuring_ = true;
  play_until(start_ + options_.warm_up + options_.length);
  measuring_ = false;
  Report report = cpu_seconds();
  for (auto& [name, seconds] : report) seconds -= cpu_before.at(name);
  report["seconds"] = to_seconds(wall_clock() - opened);

  // What is still on its way is not lost.
  finished_ = true;
  while (poll(milliseconds(100), play_)) {
  }
  fill(report);
  return report;
}

void Load::join() {
  uint32_t joined = 0;
  const Handler greet = [&](uint32_t, const Arrival& arrival) {
    sockaddr_in& source = sources_.at(Reader(arrival.bytes).u32());
    joined += source.sin_port == 0 ? 1 : 0;
    source = arrival.source;
  };
  const Duration give_up = wall_clock() + std::chrono::seconds(30);
  while (joined < options_.clients) {
    if (wall_clock() > give_up) throw std::runtime_error("not every client reached the server");
    uint32_t expected = joined;
    const uint32_t most = joined + kJoinsAtOnce;
    for (uint32_t client = 0; client < options_.clients && expected < most; ++client) {
      if (sources_[client].sin_port != 0) continue;
      Buffer hello;
      Writer(hello).u32(client);
      send_up(client, hello);
      ++expected;
    }
    const Duration retry = wall_clock() + milliseconds(100);
    while (joined < expected && wall_clock() < retry) poll(milliseconds(1), greet);
  }
}

void Load::play_until(Duration end) {
  const uint32_t clients = options_.clients;
  for (;;) {
    const uint64_t slot = options_.pattern == Pattern::spread ? turn_ : turn_ - turn_ % clients;
    const Duration due =
        start_ + from_seconds(static_cast<double>(slot) / clients / options_.rate_hz);
    const Duration now = wall_clock();
    if (due >= end && now >= end) return;
    if (due > now) {
      poll(options_.spin ? Duration{} : std::min(due, end) - now, play_);
      continue;
    }
    on_tick(turn_++ % clients);
    // A generator that has fallen behind must still read.
    if (turn_ % clients == 0) poll({}, play_);
  }
}

bool Load::poll(Duration timeout, const Handler& handle) {
  std::array<epoll_event, 1024> events;
  const timespec wait{timeout.count() / 1'000'000'000, timeout.count() % 1'000'000'000};
  const int ready = epoll_pwait2(epoll_, events.data(), events.size(), &wait, nullptr);
  Arrival arrival;
  for (int i = 0; i < ready; ++i) {
    const uint32_t tag = events[i].data.u32;
    const int socket = tag == kServer ? server_ : clients_[tag];
    for (uint32_t left = tag == kServer ? options_.clients : 1; left > 0; --left) {
      if (!receive(socket, buffer_, arrival)) break;
      handle(tag, arrival);
    }
  }
  return ready > 0;
}

void Load::send_up(uint32_t client, Bytes bytes) const {
  send(clients_[client], bytes.data(), bytes.size(), 0);
}

void Load::send_down(uint32_t client, Bytes bytes) const {
  const auto* target = reinterpret_cast<const sockaddr*>(&sources_.at(client));
  sendto(server_, bytes.data(), bytes.size(), 0, target, sizeof(sockaddr_in));
}

Report Load::cpu_seconds() const {
  Report report;
  for (const auto& [name, pid] : options_.processes) {
    clockid_t clock{};
    if (clock_getcpuclockid(pid, &clock) != 0) throw std::runtime_error(name + " is not running");
    report[name + "_cpu_seconds"] = to_seconds(read_clock(clock));
  }
  return report;
}

}  // namespace snaprelay::bench

/// Takes KEY=VALUE arguments and prints one JSON object.
int main(int argc, char** argv) try {
  namespace bench = snaprelay::bench;
  const bench::Options options = bench::parse_options({argv + 1, argv + argc});
  const bench::Report report =
      options.trace.empty() ? bench::run_echo_load(options) : bench::run_trace_load(options);
  char separator = '{';
  for (const auto& [name, value] : report) {
    std::cout << separator << '"' << name << "\": " << std::setprecision(10) << value;
    separator = ',';
  }
  std::cout << "}\n";
} catch (const std::exception& error) {
  std::cerr << "bench_load: " << error.what() << '\n';
  return 1;
}
