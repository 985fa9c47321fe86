#include "client/arguments.hpp"

#include "base/text.hpp"
#include "link/token.hpp"

namespace snaprelay::client {
namespace {

using std::chrono::microseconds;

/// No delay that a game would choose comes near 10 s, so more is a mistake of units.
constexpr int64_t kLongestSettingUs = 10'000'000;
/// A hundred ticks of buffer, for the same reason.
constexpr int64_t kMaxBufferPercent = 10'000;
/// Less could not hold the largest frame; more is a mistake of units.
constexpr size_t kMinReferenceLimitBytes = 64 << 10;
constexpr size_t kMaxReferenceLimitBytes = 1 << 30;
/// The difference of two such times still fits 64 bits.
constexpr int64_t kLargestTimeUs = int64_t{1} << 61;
/// About 70 years, which leaves room for sums of nanoseconds.
constexpr int64_t kLongestRunUs = int64_t{1} << 51;
/// The link takes the instant 0 for "long ago".
constexpr int64_t kFirstInstantUs = 3'600'000'000;

#ifdef SNAPRELAY_SODIUM
constexpr bool kCanEncrypt = true;
#else
constexpr bool kCanEncrypt = false;
#endif

template <typename Number>
Number require_in_range(Number value, std::type_identity_t<Number> min,
                        std::type_identity_t<Number> max) {
  require(value >= min && value <= max);
  return value;
}

Duration read_duration(int64_t value_us) {
  return microseconds(require_in_range(value_us, 0, kLongestSettingUs));
}

link::Key read_key(std::string_view text) {
  link::Key key{};
  require(from_hex(trimmed(text), key), SNAPRELAY_ERROR_KEY);
  require(kCanEncrypt, SNAPRELAY_ERROR_NO_ENCRYPTION);
  return key;
}

}  // namespace

Bytes read_bytes(const void* data, size_t size_bytes, size_t limit_bytes) {
  require(data || size_bytes == 0);
  require(size_bytes <= limit_bytes, SNAPRELAY_ERROR_TOO_LARGE);
  return {static_cast<const uint8_t*>(data), size_bytes};
}

link::Settings read_link_settings(const snaprelay_options& options) {
  link::Settings settings;
  if (options.server_key) settings.server_key = read_key(options.server_key);
  if (options.second_server_key) {
    (options.server_key ? settings.second_server_key : settings.server_key) =
        read_key(options.second_server_key);
  }
  if (options.token) {
    static_assert(SNAPRELAY_MAX_TOKEN_BYTES == link::kMaxTokenBytes);
    const std::string_view token = trimmed(options.token);
    require(settings.server_key && !token.empty() && token.size() <= link::kMaxTokenBytes,
            SNAPRELAY_ERROR_TOKEN);
    settings.token = std::make_shared<link::Token>(std::string(token));
  }
  if (options.mtu != 0) settings.mtu = require_in_range(options.mtu, link::kMinMtu, kMaxFrameBytes);
  if (options.reference_limit_bytes != 0) {
    settings.reference_limit_bytes = require_in_range(
        options.reference_limit_bytes, kMinReferenceLimitBytes, kMaxReferenceLimitBytes);
  }
  return settings;
}

playout::Prediction read_prediction(const snaprelay_prediction& prediction) {
  require(prediction.step != nullptr);
  require((prediction.flags & ~uint64_t{SNAPRELAY_PREDICT_WORLD}) == 0,
          SNAPRELAY_ERROR_UNSUPPORTED);
  return {.step =
              [step = prediction.step, user = prediction.user](std::span<uint8_t> snapshot,
                                                               size_t own, Bytes input) {
                step(user, snapshot.data(), snapshot.size(), snapshot.data() + own, input.data(),
                     input.size());
              },
          .player = prediction.player,
          .whole_world = prediction.flags != 0,
          .input_interval = read_duration(prediction.input_interval_us)};
}

playout::Settings with_setting(playout::Settings settings, int setting, int64_t value) {
  using playout::Strategy;
  static_assert(Strategy{SNAPRELAY_LATEST} == Strategy::latest &&
                Strategy{SNAPRELAY_INTERPOLATE} == Strategy::interpolate &&
                Strategy{SNAPRELAY_EXTRAPOLATE} == Strategy::extrapolate &&
                Strategy{SNAPRELAY_HYBRID} == Strategy::hybrid);
  switch (setting) {
    case SNAPRELAY_SET_PRESET: {
      const bool quick = require_in_range(value, 0, SNAPRELAY_PRESET_LOW_LATENCY) != 0;
      playout::Settings preset = quick ? playout::low_latency_settings() : playout::Settings{};
      preset.strategy = settings.strategy;
      preset.kind = settings.kind;
      return preset;
    }
    case SNAPRELAY_SET_STRATEGY:
      settings.strategy = static_cast<Strategy>(require_in_range(value, 0, SNAPRELAY_HYBRID));
      return settings;
    case SNAPRELAY_SET_DELAY_US:
      settings.fixed_delay.reset();
      if (value != SNAPRELAY_ADAPTIVE) settings.fixed_delay = read_duration(value);
      return settings;
    case SNAPRELAY_SET_BUFFER_PERCENT:
      settings.buffer_ticks =
          static_cast<double>(require_in_range(value, 0, kMaxBufferPercent)) / 100;
      return settings;
    case SNAPRELAY_SET_HOLD:
      settings.hold = require_in_range(value, 0, 1) != 0;
      return settings;
    case SNAPRELAY_SET_MAX_EXTRAPOLATION_US:
      settings.max_extrapolation = read_duration(value);
      return settings;
    case SNAPRELAY_SET_CORRECTION_US:
      settings.correction_time = read_duration(value);
      return settings;
    default:
      throw Failure(SNAPRELAY_ERROR_UNSUPPORTED);
  }
}

Instant CallerClock::at(int64_t now_us) { return latest_ = std::max(latest_, peek(now_us)); }

Instant CallerClock::peek(int64_t now_us) {
  require_in_range(now_us, -kLargestTimeUs, kLargestTimeUs);
  if (!origin_us_) origin_us_ = now_us - kFirstInstantUs;
  return Instant(
      microseconds(require_in_range(now_us - *origin_us_, -kLongestRunUs, kLongestRunUs)));
}

int64_t CallerClock::to_caller(Instant instant) const {
  if (instant == kNever) return INT64_MAX;
  const Duration since_origin = std::max(instant, latest_).time_since_epoch();
  return origin_us_.value_or(0) + std::chrono::ceil<microseconds>(since_origin).count();
}

}  // namespace snaprelay::client
