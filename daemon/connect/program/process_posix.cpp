#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <thread>

#include "connect/program/process.hpp"

// NOLINTNEXTLINE(readability-redundant-declaration): only glibc declares it.
extern "C" char** environ;

namespace snaprelay::connect {
namespace {

/// A shell reports a death by a signal as this plus the signal's number.
constexpr int kSignalStatusBase = 128;
/// For a terminal that does not know its size.
constexpr size_t kUsualColumns = 80;

std::atomic<bool> asked_to_stop = false;
std::atomic<int> signal_for_game = 0;

void on_stop_signal(int number, siginfo_t* origin, void* /*context*/) {
  asked_to_stop = true;
  // Ctrl-C comes from no process, and the terminal has sent it to the game as well.
  if (number != SIGINT || origin->si_pid != 0) signal_for_game = number;
}

}  // namespace

std::vector<std::string> own_arguments(int count, char** words) { return {words, words + count}; }

std::optional<size_t> terminal_columns() {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col != 0 ? size.ws_col : kUsualColumns;
}

void write_to_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

void hold_own_window() {}

void catch_stop_requests() {
  struct sigaction action {};
  action.sa_sigaction = on_stop_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // Under nohup a hang-up stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A launcher that stops reading must not end the match. The game would inherit SIG_IGN.
  action.sa_sigaction = [](int, siginfo_t*, void*) {};
  sigaction(SIGPIPE, &action, nullptr);
  // A launcher may have left it ignored, and then the game's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
}

bool stop_requested() { return asked_to_stop; }

Game::Game(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ);
  if (error != 0) {
    throw StartError(std::system_category().message(error),
                     error == ENOENT ? StartError::kNotFound : StartError::kNotRunnable);
  }
  process_ = child;
}

std::optional<int> Game::wait(std::chrono::milliseconds timeout) const {
  const auto child = static_cast<pid_t>(process_);
  std::this_thread::sleep_for(timeout);
  if (const int number = signal_for_game.exchange(0)) kill(child, number);
  int status = 0;
  if (waitpid(child, &status, WNOHANG) != child) return std::nullopt;
  return WIFSIGNALED(status) ? kSignalStatusBase + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace snaprelay::connect
