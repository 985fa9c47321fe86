#include "demo/bot.hpp"

#include <cmath>

namespace snaprelay::demo {
namespace {

void predict_step(std::span<uint8_t> snapshot, size_t /*own_offset_bytes*/, Bytes bytes) {
  std::optional<World> world = unpack<World>(snapshot);
  const std::optional<Input> input = unpack<Input>(bytes);
  if (!world || !input) return;
  apply_input(*world, *input);
  std::memcpy(snapshot.data(), &*world, sizeof *world);
}

}  // namespace

std::vector<Style> strategy_styles() {
  using playout::Strategy;
  return {{"latest", {.strategy = Strategy::latest}},
          {"interpolate", {.strategy = Strategy::interpolate}},
          {"extrapolate", {.strategy = Strategy::extrapolate}},
          {"hybrid", {.strategy = Strategy::hybrid}}};
}

Style low_latency_style() { return {"low_latency", playout::low_latency_settings()}; }

Bot::Bot(size_t side, const std::vector<Style>& styles, Duration replay_length)
    : side_(side), replay_length_(replay_length) {
  for (const Style& style : styles) {
    courts_.push_back({style.name, playout::Playout(style.settings)});
    courts_.back().playout.set_prediction(
        {.step = predict_step, .player = intended_.paddles[side].player});
  }
}

void Bot::set_schema(const std::shared_ptr<const schema::Schema>& schema) {
  for (Court& court : courts_) court.playout.set_schema(schema);
}

void Bot::receive(Bytes frame, const playout::Delivery& delivery, Instant now) {
  for (Court& court : courts_) court.playout.push(frame, delivery, now);
}

void Bot::draw(Instant now, Duration game_time) {
  judging_ = first_picture_at_ && game_time - *first_picture_at_ >= kWarmUp;
  for (Court& court : courts_) {
    const std::optional<playout::Sample> sample = court.playout.sample(now);
    const std::optional<World> world = sample ? unpack<World>(sample->frame) : std::nullopt;
    if (!world) continue;
    first_picture_at_ = first_picture_at_.value_or(game_time);
    seen_ball_ = world->ball;
    if (!judging_) continue;
    const double lag_px = std::abs(world->paddles[side_].y - intended_.paddles[side_].y);
    const Verdict verdict = court.meter.add(game_time, *world, lag_px);
    if (replay_length_ == Duration{}) continue;
    court.pictures.push_back({game_time, *world, verdict});
    while (game_time - court.pictures.front().at > replay_length_) court.pictures.pop_front();
  }
}

Input Bot::play() {
  const Paddle& own = intended_.paddles[side_];
  const Input input{own.player, own.last_input + 1, seen_ball_.y};
  apply_input(intended_, input);
  for (Court& court : courts_) court.playout.add_input(input.number, pack(input));
  return input;
}

}  // namespace snaprelay::demo
