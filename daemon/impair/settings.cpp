#include "impair/settings.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace snaprelay::impair {
namespace {

const Conditions kClean;

std::string figure(double value, const char* unit) {
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%g%s", value, unit);
  return text.data();
}

std::string percent_text(double chance) { return figure(chance * 100, "%"); }

std::string time_text(Duration duration) {
  const double count = to_seconds(duration);
  return count < 1 ? figure(count * 1000, "ms") : figure(count, "s");
}

std::string spell_text(const Spell& spell) {
  return "for " + time_text(spell.length) + " every " + time_text(spell.every);
}

std::string jitter_text(const Conditions& conditions) {
  std::string text = "jitter " + time_text(conditions.jitter);
  if (conditions.distribution == Distribution::normal) text += " normal";
  if (conditions.distribution == Distribution::pareto) text += " pareto";
  if (conditions.correlation > 0) text += " correlated " + percent_text(conditions.correlation);
  return conditions.reorder ? text : text + " in order";
}

std::string conditions_text(const Conditions& c) {
  std::string text;
  const auto add = [&](bool present, const std::string& part) {
    if (present) text += (text.empty() ? "" : ", ") + part;
  };
  add(c.delay > Duration{}, "delay " + time_text(c.delay));
  add(c.jitter > Duration{}, jitter_text(c));
  add(c.mean_loss() > 0,
      "loss " + percent_text(c.mean_loss()) + (c.burst.enter > 0 ? " with bursts" : ""));
  add(c.duplicate > 0, "duplicate " + percent_text(c.duplicate));
  add(c.corrupt > 0, "corrupt " + percent_text(c.corrupt));
  add(c.rate_bits_per_second > 0, "rate " + figure(c.rate_bits_per_second / 1000, "kbit/s"));
  add(c.spike.every > Duration{},
      "spike of " + time_text(c.spike_delay) + " " + spell_text(c.spike));
  add(c.blackout.every > Duration{}, "blackout " + spell_text(c.blackout));
  return text.empty() ? "clean" : text;
}

std::string step_text(const Step& step) {
  if (step.to_client == step.to_server) return "each way: " + conditions_text(step.to_client);
  return "to_client: " + conditions_text(step.to_client) +
         "; to_server: " + conditions_text(step.to_server);
}

}  // namespace

bool Conditions::active() const {
  return delay > Duration{} || jitter > Duration{} || mean_loss() > 0 || duplicate > 0 ||
         corrupt > 0 || rate_bits_per_second > 0 || spike.every > Duration{} ||
         blackout.every > Duration{};
}

double Conditions::mean_loss() const {
  if (burst.enter <= 0) return loss;
  const double in_burst = burst.enter / (burst.enter + burst.leave);
  return in_burst * burst.loss + (1 - in_burst) * loss;
}

bool Settings::active() const {
  return active(Direction::to_client) || active(Direction::to_server);
}

bool Settings::active(Direction direction) const {
  return std::any_of(steps.begin(), steps.end(),
                     [&](const Step& step) { return step.towards(direction).active(); });
}

const Conditions& Settings::at(Direction direction, Duration elapsed) const {
  if (steps.empty()) return kClean;
  if (repeat) {
    Duration round{};
    for (const Step& step : steps) round += step.length;
    if (round > Duration{}) elapsed %= round;
  }
  for (const Step& step : steps) {
    if (elapsed < step.length) return step.towards(direction);
    elapsed -= step.length;
  }
  return steps.back().towards(direction);
}

std::string describe(const Settings& settings) {
  if (!settings.active()) return "off";
  std::string text = step_text(settings.steps.front());
  if (settings.steps.size() > 1) {
    text = std::string(settings.repeat ? "a repeating" : "a") + " sequence of " +
           std::to_string(settings.steps.size()) + " steps, first " + text;
  }
  return settings.seed ? text + "; seed " + std::to_string(*settings.seed) : text;
}

}  // namespace snaprelay::impair
