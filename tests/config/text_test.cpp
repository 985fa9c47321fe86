#include "config/input/units.hpp"
#include "config/input/yaml.hpp"
#include "config/loading.hpp"

namespace snaprelay::config {
namespace {

std::string times(size_t count, std::string_view part) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += part;
  return text;
}

TEST(Units, AreReadAsPeopleWriteThem) {
  for (const char* text :
       {"1500ms", "1500 ms", "1.5s", "1.5 S", "1s500ms", "1500000us", "0.025min"}) {
    EXPECT_EQ(parse_duration(text), std::chrono::milliseconds(1500)) << text;
  }
  for (const char* text : {"2%", "2 %", "2.0%", "2 Percent"}) {
    EXPECT_DOUBLE_EQ(parse_percentage(text), 0.02) << text;
  }
  for (const char* text : {"65536", "64KiB", "64 kib", "64K", "65.536kB", "0.0625MiB"}) {
    EXPECT_EQ(parse_bytes(text), 65536U) << text;
  }
  for (const char* text : {"2Mbit/s", "2 mbit", "2000kbps", "2MBPS", "250kB/s", "2Mb/s"}) {
    EXPECT_DOUBLE_EQ(parse_rate(text), 2e6) << text;
  }
  EXPECT_EQ(parse_integer("010"), 10);
  EXPECT_EQ(parse_unsigned("18446744073709551615"), UINT64_MAX);
}

TEST(Units, RefuseWhatIsAmbiguousOrOutOfRange) {
  for (const char* text : {"", "20", "ms", "-1s", "1,5s", "1s1s", "1m30", "nans", "1e99s", "2%"}) {
    EXPECT_THROW(parse_duration(text), std::invalid_argument) << text;
  }
  for (const char* text : {"2", "101%", "-1%", "0,5%", "2ms"}) {
    EXPECT_THROW(parse_percentage(text), std::invalid_argument) << text;
  }
  for (const char* text : {"1.5", "1,200", "1e30", "3kbit"}) {
    EXPECT_THROW(parse_bytes(text), std::invalid_argument) << text;
  }
  EXPECT_THROW(parse_rate("512"), std::invalid_argument);
  EXPECT_THROW(parse_integer("9223372036854775808"), std::invalid_argument);
}

TEST(Addresses, RefuseWhatAResolverWouldMisread) {
  for (const char* text : {"7777", "host", "host:0", "host:65536", "::1:7", "[::1]", "10.1:7",
                           "010.0.0.1:7", "256.0.0.1:7", "udp://host:7", "a b:7"}) {
    EXPECT_THROW(HostPort::parse(text), std::invalid_argument) << text;
  }
  EXPECT_EQ(HostPort::parse("[2001:DB8:0::1]:7").text(), "[2001:db8::1]:7");
  EXPECT_EQ(HostPort::parse("*:7").text(), ":7");
}

TEST(Addresses, ANetworkHoldsOnlyItsOwnFamily) {
  const auto holds = [](const char* network, const char* ip) {
    return Cidr::parse(network).contains(Cidr::parse(ip).network);
  };
  EXPECT_TRUE(holds("127.16.0.0/12", "127.31.255.255"));
  EXPECT_FALSE(holds("127.16.0.0/12", "127.32.0.0"));
  EXPECT_TRUE(holds("10.0.0.0/8", "::ffff:10.0.0.1"));
  EXPECT_FALSE(holds("::/0", "10.0.0.1"));
  EXPECT_FALSE(holds("0.0.0.0/0", "::1"));
}

/// ASCII text as editors may save it.
std::vector<std::string> saved_forms(const std::string& text) {
  std::string crlf;
  for (const char c : text) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  std::string little;
  std::string big;
  for (const char c : crlf) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  return {crlf, "\xef\xbb\xbf" + text, "\xff\xfe" + little, "\xfe\xff" + big, little, big};
}

TEST(Encodings, ChangeNeitherValuesNorPositions) {
  for (const std::string& form : saved_forms(with_route("mtu: 999"))) {
    EXPECT_EQ(loaded(form).routes.at(0).link.mtu, 999U);
  }
  for (const std::string& form : saved_forms(with_route("mut: 999"))) {
    EXPECT_TRUE(refused(form, "6:5", "mean \"mtu\""));
  }
  EXPECT_EQ(normalise_text(std::string("\xff\xfe\xe9\x00\x3d\xd8\x00\xde", 8)), "\u00e9\U0001f600");
  // UTF-16 with half a surrogate pair, a lone carriage return, a no-break space and an odd end.
  EXPECT_EQ(normalise_text(std::string("\xff\xfe\x3d\xd8#\0\r\0\xa0\0z\0\n", 13)), "#\n z");
}

TEST(Syntax, ErrorsPointAtTheCauseNotWhereTheParserGaveUp) {
  EXPECT_TRUE(refused("routes:\n\t- name: a\n", "2:1", "tab"));
  EXPECT_TRUE(refused("log:\n  level: \"info\nworkers: 1\n", "2:10", "quote is not closed"));
  EXPECT_TRUE(refused("log: {level: info\nworkers: 1\n", "1:6", "bracket is not closed"));
  EXPECT_TRUE(refused("metrics:\n  listen: [::1]:9777\n", "2:11", "quotes"));
  EXPECT_TRUE(refused("log:\n  level: info\n   format: json\n", "3:10", "indentation"));
  EXPECT_TRUE(refused(with_route("impair: {delay:5ms}"), "6:14", "space after the colon"));
  EXPECT_TRUE(refused(with_route("") + "---\nworkers: 1\n", "8:1", "second document"));
  EXPECT_TRUE(refused("```yaml\n" + with_route("") + "```\n", "1:1", "Markdown fence"));
  EXPECT_TRUE(refused(",", "1:1", "stray"));
  EXPECT_TRUE(refused("\177ELF\2\1", "1:5", "text file"));
}

TEST(Limits, BoundSizeAndDepth) {
  EXPECT_TRUE(refused(times(yaml::kMaxFileBytes + 1, "#"), "1:1", "512KiB"));
  EXPECT_TRUE(refused(times(100'000, "["), "", "nested deeper"));
  EXPECT_TRUE(refused(times(100'000, "- "), "1:65", "nested deeper"));
  EXPECT_NE(complaint_of([] { read_file("/dev/zero", 4096); }).find("limit of 4KiB"),
            std::string::npos);
}

TEST(Limits, CountAliasesAsIfExpanded) {
  std::string wide = "a0: &a0 x\n";
  std::string deep = wide;
  for (int i = 1; i < 40; ++i) {
    const std::string start = "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    const std::string previous = "*a" + std::to_string(i - 1) + ",";
    wide += start + times(9, previous) + "]\n";
    deep += start + previous + "]\n";
  }
  EXPECT_TRUE(refused(wide, "", "aliases expanded"));
  EXPECT_TRUE(refused(deep, "", "nested deeper"));
  EXPECT_TRUE(refused("- &a " + times(99'000, "x") + times(99, "\n- *a"), "", "aliases expanded"));
  EXPECT_TRUE(refused("a: &a [*a]", "1:8", "holds it"));
}

TEST(Limits, ALongKeyIsNotCopiedIntoEachValueBelowIt) {
  const yaml::Node root = yaml::parse("? " + times(50'000, "k") + "\n: [1]", "a.yaml");
  EXPECT_LT(root.entries().at(0).value.list().at(0).path().size(), 200U);
}

TEST(Printable, EscapesOnlyWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("Zoë 玩家 🎮"), "Zoë 玩家 🎮");
  EXPECT_EQ(printable("a\x1b[\n\x7f"), "a\\x1b[\\x0a\\x7f");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("\xc0\x9b \xe2\x80"), "\\xc0\\x9b \\xe2\\x80");
}

}  // namespace
}  // namespace snaprelay::config
