#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include "base/bytes.hpp"

// Statistics as a profile holds them: field by field, little-endian, whatever their layout in
// memory. A struct takes part through a function `fields(archive, value)` that lists its members,
// so that one list serves for writing and for reading.
namespace snaprelay::codec::serial {

/// Walks values down to their integers, which `Derived::integer` writes or reads.
template <typename Derived>
class Archive {
 public:
  template <typename... Values>
  void operator()(Values&... values) {
    (visit(values), ...);
  }

 private:
  template <typename Value>
  void visit(Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      static_cast<Derived*>(this)->integer(value);
    } else if constexpr (requires { value.begin(); }) {
      for (auto& item : value) visit(item);
    } else {
      fields(*static_cast<Derived*>(this), value);
    }
  }
};

class FieldWriter : public Archive<FieldWriter> {
 public:
  explicit FieldWriter(Buffer& out) : out_(out), start_(out.size()) {}

  template <typename Integer>
  void integer(Integer value) {
    Writer(out_).fixed(static_cast<uint64_t>(value), sizeof value);
  }

  /// Zeros up to a multiple of `size_bytes` from the start.
  void align(size_t size_bytes) {
    while ((out_.size() - start_) % size_bytes != 0) out_.push_back(0);
  }

 private:
  Buffer& out_;
  size_t start_;
};

/// Past the end it gives zeros, and ok() turns false.
class FieldReader : public Archive<FieldReader> {
 public:
  explicit FieldReader(Bytes in) : in_(in), size_bytes_(in.size()) {}

  template <typename Integer>
  void integer(Integer& value) {
    value = static_cast<Integer>(in_.fixed(sizeof value));
  }

  void align(size_t size_bytes) { in_.raw((size_bytes - offset() % size_bytes) % size_bytes); }

  size_t offset() const { return size_bytes_ - in_.remaining(); }
  size_t remaining() const { return in_.remaining(); }
  bool ok() const { return in_.ok(); }

 private:
  Reader in_;
  size_t size_bytes_;
};

}  // namespace snaprelay::codec::serial
