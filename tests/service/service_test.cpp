#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "service/admin.hpp"
#include "service/restart/parcel.hpp"

namespace snaprelay::service {
namespace {

using namespace std::chrono_literals;

/// The descriptors are event counters that hold 1, 2, 3 and so on.
net::Descriptor numbered_parcel(int count) {
  std::vector<net::Descriptor> owners;
  std::vector<int> descriptors;
  for (int i = 1; i <= count; ++i) descriptors.push_back(owners.emplace_back(eventfd(i, 0)).get());
  return pack_parcel(as_bytes("state"), descriptors);
}

void expect_numbered(const ParcelContents& contents) {
  EXPECT_EQ(as_text(contents.state), "state");
  eventfd_t expected = 0;
  for (const net::Descriptor& descriptor : contents.descriptors) {
    eventfd_t number = 0;
    eventfd_read(descriptor.get(), &number);
    ASSERT_EQ(number, ++expected);
  }
}

TEST(Parcel, KeepsDescriptorsOpenAndInOrder) {
  for (const int count : {0, 1, 253, 254, 700}) {
    const ParcelContents contents = unpack_parcel(numbered_parcel(count).get());
    EXPECT_EQ(contents.descriptors.size(), static_cast<size_t>(count));
    expect_numbered(contents);
  }
}

TEST(Parcel, ACopyThatTheStoreKeptIsEmptyAfterwards) {
  const net::Descriptor parcel = numbered_parcel(3);
  const net::Descriptor stored(dup(parcel.get()));
  unpack_parcel(parcel.get());
  EXPECT_THROW(unpack_parcel(stored.get()), std::runtime_error);
}

TEST(Parcel, ALowerDescriptorLimitIsNamed) {
  const net::Descriptor parcel = numbered_parcel(600);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit low{300, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &low);
  std::string fault;
  try {
    unpack_parcel(parcel.get());
  } catch (const std::runtime_error& error) {
    fault = error.what();
  }
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_NE(fault.find("LimitNOFILE"), std::string::npos);
}

TEST(AdminRequest, ReadsWhatItWroteAndSkipsWhatItDoesNotKnow) {
  const AdminRequest request{"impair", "arena", {"delay=40ms"}, 1500ms};
  EXPECT_EQ(AdminRequest::parse(request.line()), request);
  EXPECT_EQ(AdminRequest::parse(R"({"command":"status","later":[1]})").command, "status");
}

TEST(AdminRequest, RefusesWhatItCannotRead) {
  for (const char* line :
       {"", "[]", "{}", R"({"command":1})", R"({"command":"a","version":2})",
        R"({"command":"a","words":[1]})", R"({"command":"a","timeout_seconds":1e300})"}) {
    EXPECT_THROW(AdminRequest::parse(line), std::invalid_argument) << line;
  }
}

}  // namespace
}  // namespace snaprelay::service
