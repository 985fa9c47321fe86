#include "cli/output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "config/input/error.hpp"

namespace snaprelay::cli {

namespace fs = std::filesystem;

void OutputFile::fail(int error) const {
  throw config::Error({path_}, "cannot write the " + what_ + ": " + std::strerror(error));
}

OutputFile::OutputFile(std::string path, std::string what, const std::string& option,
                       const Arguments& arguments)
    : path_(std::move(path)), what_(std::move(what)) {
  std::error_code ignored;
  for (const char* name : {"file", "schema", "profile"}) {
    for (const std::string& input : arguments.list(name)) {
      if (fs::equivalent(input, path_, ignored)) {
        throw config::Error({path_},
                            "this is an input; give " + option + " another name for the " + what_);
      }
    }
  }
  if (fs::is_directory(path_, ignored)) fail(EISDIR);
  if (fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) return;
  const fs::path folder = fs::path(path_).parent_path() / ".";
  if (access(folder.c_str(), W_OK) != 0) fail(errno);
}

void OutputFile::write(Bytes bytes) const {
  std::error_code error;
  const fs::file_status old = fs::status(path_, error);
  const bool replaces = fs::is_regular_file(old);
  const bool direct = fs::exists(old) && !replaces;
  const std::string target = replaces ? fs::canonical(path_).string() : path_;
  const std::string draft = direct ? path_ : target + "." + std::to_string(getpid()) + ".tmp";
  FILE* file = std::fopen(draft.c_str(), direct ? "wbe" : "wbxe");
  if (file == nullptr) fail(errno);
  if (replaces) fs::permissions(draft, old.permissions(), error);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       std::fflush(file) == 0 && (direct || fsync(fileno(file)) == 0);
  if (std::fclose(file) == 0 && written &&
      (direct || std::rename(draft.c_str(), target.c_str()) == 0)) {
    return;
  }
  const int cause = errno;
  if (!direct) fs::remove(draft, error);
  fail(cause);
}

}  // namespace snaprelay::cli
