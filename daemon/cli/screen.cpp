#include "cli/screen.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/table.hpp"

namespace snaprelay::cli {
namespace {

/// For a terminal that does not tell its size.
constexpr winsize kAssumedWindow = {24, 80};

/// A signal handler needs it, so it cannot be a member.
termios usual_terminal_mode{};

/// A job in the background would be stopped for touching the terminal.
bool in_foreground() {
  const pid_t group = tcgetpgrp(STDIN_FILENO);
  return group <= 0 || group == getpgrp();
}

void restore_terminal() {
  if (in_foreground()) tcsetattr(STDIN_FILENO, TCSANOW, &usual_terminal_mode);
}

void restore_terminal_and_end(int signal) {
  restore_terminal();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

Screen::Screen()
    : reads_keys_(in_foreground() && tcgetattr(STDIN_FILENO, &usual_terminal_mode) == 0) {
  if (!reads_keys_) return;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    std::signal(signal, restore_terminal_and_end);
  read_keys_at_once();
}

Screen::~Screen() {
  if (reads_keys_) restore_terminal();
}

ScreenSize Screen::size() {
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row == 0 || window.ws_col == 0) {
    window = kAssumedWindow;
  }
  return {window.ws_row - 1U, window.ws_col};
}

void Screen::repaint(const std::vector<std::string>& lines) {
  const ScreenSize room = size();
  std::string picture = "\x1b[H";
  for (size_t i = 0; i < std::min(lines.size(), room.rows); ++i) {
    picture += "\x1b[K" + clip(lines[i], room.columns) + '\n';
  }
  fmt::print("{}\x1b[J", picture);
}

void Screen::read_keys_at_once() {
  termios mode = usual_terminal_mode;
  mode.c_lflag &= ~(ICANON | ECHO);
  mode.c_cc[VMIN] = 1;
  tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

bool Screen::wait(Duration time) {
  using std::chrono::steady_clock;
  const Instant until = steady_clock::now() + time;
  for (Duration left = time; left > Duration::zero(); left = until - steady_clock::now()) {
    const bool listens = reads_keys_ && in_foreground();
    // After Ctrl-Z and fg, the mode is the shell's again.
    if (listens) read_keys_at_once();
    pollfd keys{listens ? STDIN_FILENO : -1, POLLIN, 0};
    const auto left_ms = std::chrono::ceil<std::chrono::milliseconds>(left).count();
    if (poll(&keys, 1, static_cast<int>(std::min<int64_t>(left_ms, INT32_MAX))) <= 0) continue;
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q') return false;
  }
  return true;
}

}  // namespace snaprelay::cli
