#pragma once

struct uv_loop_s;
struct uv_poll_s;

namespace snaprelay::net {

/// Tells a reader, on every turn of a libuv loop, that a descriptor has data or an error waiting.
/// Destroy it before the descriptor is closed; the reader may do that.
class Watch {
 public:
  class Reader {
   public:
    virtual void on_readable() = 0;
    /// Comes before on_readable(), if the socket has an error or something in its error queue.
    virtual void on_error() {}

   protected:
    ~Reader() = default;
  };

  /// The loop's `data` is its EventLoop, or null.
  Watch(uv_loop_s* loop, int fd, Reader& reader);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

 private:
  /// libuv needs it until the loop's next turn, so it outlives us.
  uv_poll_s* handle_;
};

}  // namespace snaprelay::net
