#pragma once

#include <array>
#include <vector>

#include "base/time.hpp"

namespace snaprelay::session {

/// The order in which one thread serves the sessions that have a backlog.
///
/// Sessions of like cost form a group, and groups get equal time, so that a crowd of costly ones
/// cannot hold up a cheap one. Within a group, whoever was served longest ago is next. A plain
/// queue would favour the same players at every tick: those to whom the server sends first.
class FairQueue {
 public:
  enum class Group : uint8_t { small, large, newcomer };

  /// Remove it before it is destroyed.
  class Member {
   public:
    bool queued() const { return queued_; }

   private:
    friend class FairQueue;
    /// Counts services, over the whole queue.
    uint64_t served_as_ = 0;
    Group group_{};
    bool queued_ = false;
  };

  /// For a session that has been given `frames_handled`, and whose next one has this size.
  static Group group_for(uint64_t frames_handled, size_t frame_bytes);

  void add(Member& member, Group group);
  /// It need not be queued.
  void remove(Member& member);
  /// Takes out the one to serve; null if there is none.
  Member* pop();
  /// What serving the one popped last took.
  void charge(Duration spent);
  bool empty() const { return size_ == 0; }

 private:
  struct Entry {
    uint64_t served_as;
    Member* member;

    /// The heap's top is its greatest.
    bool operator<(const Entry& other) const { return served_as > other.served_as; }
  };
  struct Line {
    std::vector<Entry> heap;
    Duration used{};
  };

  Line& line(Group group) { return lines_[static_cast<size_t>(group)]; }

  std::array<Line, 3> lines_;
  Group popped_{};
  /// The time that the group popped last had used by then. An idle group saves up none.
  Duration floor_{};
  uint64_t services_ = 0;
  size_t size_ = 0;
};

}  // namespace snaprelay::session
