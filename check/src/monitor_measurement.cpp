#include <fmt/core.h>

#include <algorithm>

#include "carom/check/monitors.hpp"

namespace carom {

MeasurementMonitor::MeasurementMonitor(const ExpectedMeasurement& expected, const Run& run)
    : expected_(&expected),
      meter_(run.scene()),
      first_step_(steps_in(expected.after, run.world().settings().dt)),
      last_step_(steps_in(expected.before, run.world().settings().dt)) {
    if (expected.quantity >= meter_.quantities().size())
        throw Error("an expectation names a measurement that is not there");
}

std::optional<std::uint64_t> MeasurementMonitor::due_step() const {
    if (!first_) return first_step_;
    if (last_.step == last_step_) return std::nullopt;
    return std::min(meter_.next_step(last_.step), last_step_);
}

void MeasurementMonitor::observe(const Run& run) {
    if (due_step() != run.world().steps()) return;
    last_ = meter_.read(run.world(), first_ ? &last_ : nullptr);
    if (!first_) first_ = last_;
}

std::optional<Failure> MeasurementMonitor::verdict(const Run& run) const {
    const Quantity& quantity = meter_.quantities()[expected_->quantity];
    const World& world = run.world();
    if (!first_ || (due_step() && expected_->before < infinity)) {
        return Failure{.message = fmt::format("expected {} at {} s, but the run stopped at {:.9g} s", quantity.name,
                                              first_ ? expected_->before : expected_->after, world.time()),
                       .time = world.time()};
    }
    const Reading last = due_step() ? meter_.read(world, &last_) : last_;
    Mismatches mismatches;
    mismatches.check(quantity.name, expected_->value, meter_.values(*first_, last)[expected_->quantity], quantity.unit);
    if (mismatches.empty()) return std::nullopt;
    const double dt = world.settings().dt, time = double(last.step) * dt;
    return Failure{
        .message = fmt::format("from {:.9g} s to {:.9g} s: {}", double(first_->step) * dt, time, mismatches.text()),
        .time = time};
}

}  // namespace carom
