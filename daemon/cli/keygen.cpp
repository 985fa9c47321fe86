#include <fcntl.h>
#include <unistd.h>

#include <iostream>
#include <system_error>

#include "cli/commands.hpp"
#include "config/input/files.hpp"
#include "config/keys.hpp"
#include "link/acceptor.hpp"
#include "net/descriptor.hpp"
#include "net/entropy.hpp"

namespace snaprelay::cli {
namespace {

void create_secret_file(const std::string& path, const std::string& text) {
  const net::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.get() < 0 && errno == EEXIST) {
    throw config::Error({path},
                        "exists, and a key is never overwritten; --show prints its public key");
  }
  if (file.get() < 0)
    throw std::system_error(errno, std::generic_category(), "cannot create " + path);
  errno = ENOSPC;  // A short write sets none.
  if (write(file.get(), text.data(), text.size()) != std::ssize(text) || fsync(file.get()) != 0) {
    const int error = errno;
    unlink(path.c_str());
    throw std::system_error(error, std::generic_category(), "cannot write " + path);
  }
}

link::Key stored_secret_key(const std::string& path) {
  const auto key = config::parse_key_file(config::read_file(path, config::kMaxKeyFileBytes));
  if (!key) throw config::Error({path}, "not a secret key from `snaprelay keygen`");
  return *key;
}

int generate_key(const Arguments& arguments) {
  if (arguments.has("output") == arguments.has("file")) {
    throw std::runtime_error("name one file for the secret key: snaprelay keygen FILE");
  }
  const std::string path = arguments.text("output", arguments.text("file"));
  const bool show = arguments.has("show");
  const link::Key secret_key = show ? stored_secret_key(path) : net::entropy<link::Key>();
  const link::Key public_key = link::public_key_of(secret_key);
  if (!show) {
    create_secret_file(path, config::format_key_file(secret_key, public_key));
    std::cerr << "Wrote the secret key to " << printable(path)
              << ". Give clients this public key:\n";
  }
  std::cout << config::format_key(public_key) << '\n';
  return 0;
}

}  // namespace

Command keygen_command() {
  return {
      .name = "keygen",
      .summary = "Make a key pair for an encrypted link",
      .options = {{"file", "FILE", "The secret key's file; made with mode 0600, never replaced"},
                  {"-o,--output", "FILE", "The same as FILE"},
                  {"--show", "", "Print the public key of an existing file"}},
      .footer =
          "Only the public key goes to standard output. Name the file in an encode "
          "route's secret_key_file,\nand give the public key to clients: snaprelay-connect's "
          "--key, or the server_key of\na library or a decode route.",
      .run = generate_key};
}

}  // namespace snaprelay::cli
