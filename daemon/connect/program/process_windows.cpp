#include <winsock2.h>
// They need the types of the header above, which includes windows.h.
#include <io.h>
#include <shellapi.h>

#include <atomic>
#include <cstdio>

#include "connect/program/process.hpp"

namespace snaprelay::connect {
namespace {

/// ERROR_ELEVATION_REQUIRED, which older headers lack.
constexpr DWORD kElevationRequired = 740;

std::atomic<bool> asked_to_stop = false;

// The console tells the game too. When the window closes, Windows ends the process as soon as this
// returns, so it leaves the main thread time to say goodbye.
BOOL WINAPI on_console_event(DWORD event) {
  constexpr DWORD kGoodbyeMs = 2000;
  asked_to_stop = true;
  if (event == CTRL_CLOSE_EVENT) Sleep(kGoodbyeMs);
  return TRUE;
}

std::string to_utf8(std::wstring_view wide) {
  // A UTF-16 unit takes at most three bytes.
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

std::wstring to_utf16(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                  wide.data(), static_cast<int>(wide.size())));
  return wide;
}

/// The inverse of CommandLineToArgvW(): backslashes are special only before a quote.
std::string quote_argument(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == word.npos) return word;
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

}  // namespace

// main() gets its words in the local code page, which cannot spell every folder's name.
std::vector<std::string> own_arguments(int count, char** /*words*/) {
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int i = 0; wide != nullptr && i < count; ++i) words.push_back(to_utf8(wide[i]));
  LocalFree(wide);
  return words;
}

std::optional<size_t> terminal_columns() {
  CONSOLE_SCREEN_BUFFER_INFO screen;
  if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen)) return std::nullopt;
  return screen.dwSize.X;
}

void write_to_stderr(const std::string& text) {
  const std::wstring wide = to_utf16(text);
  DWORD written = 0;
  if (!WriteConsoleW(GetStdHandle(STD_ERROR_HANDLE), wide.data(), wide.size(), &written, nullptr)) {
    std::fputs(text.c_str(), stderr);
    std::fflush(stderr);
  }
}

void hold_own_window() {
  DWORD only_process = 0;
  const HWND window = GetConsoleWindow();
  const bool own = GetConsoleProcessList(&only_process, 1) == 1 && terminal_columns() &&
                   _isatty(_fileno(stdin)) && window != nullptr && IsWindowVisible(window);
  if (!own) return;
  write_to_stderr("Press Enter to close this window.\n");
  std::getchar();
}

void catch_stop_requests() { SetConsoleCtrlHandler(on_console_event, TRUE); }

bool stop_requested() { return asked_to_stop; }

Game::Game(std::vector<std::string> command) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + quote_argument(word);
  std::wstring wide = to_utf16(line);
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(nullptr, wide.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                      &child)) {
    const DWORD error = GetLastError();
    if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND) {
      throw StartError("there is no such file", StartError::kNotFound);
    }
    throw StartError(error == kElevationRequired
                         ? "it must be run as administrator, and so must this program"
                         : "Windows error " + std::to_string(error),
                     StartError::kNotRunnable);
  }
  CloseHandle(child.hThread);
  process_ = reinterpret_cast<intptr_t>(child.hProcess);
}

std::optional<int> Game::wait(std::chrono::milliseconds timeout) const {
  const auto process = reinterpret_cast<HANDLE>(process_);
  DWORD status = 0;
  if (WaitForSingleObject(process, timeout.count()) != WAIT_OBJECT_0) return std::nullopt;
  GetExitCodeProcess(process, &status);
  return static_cast<int>(status);
}

}  // namespace snaprelay::connect
