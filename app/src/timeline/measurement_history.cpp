#include "app/src/timeline/measurement_history.hpp"

#include "app/src/timeline/history.hpp"
#include "carom/run/stored_measurements.hpp"

namespace carom::app {
namespace {

constexpr std::size_t most_readings = 512;

}  // namespace

void MeasurementHistory::add_reading(const World& world) {
    const auto later = readings_.upper_bound(world.steps());
    readings_[world.steps()] = meter_.read(world, later != readings_.begin() ? &std::prev(later)->second : nullptr);
    table_.reset();
}

void MeasurementHistory::read(const Recording& recording) {
    if (meter_.quantities().empty()) return;
    for (const std::uint64_t step : steps_to_sample(recording, recording.checkpoint_steps(), most_readings))
        add_reading(world_to_measure(recording, step));
}

void MeasurementHistory::watch(const World& world) {
    const std::uint64_t step = world.steps();
    if (meter_.quantities().empty() || step % spacing_ != 0 || readings_.contains(step)) return;
    add_reading(world);

    if (readings_.size() <= most_readings) return;
    spacing_ *= 2;
    std::erase_if(readings_, [&](const auto& entry) { return entry.first % spacing_ != 0; });
}

void MeasurementHistory::forget_after(std::uint64_t step) {
    readings_.erase(readings_.upper_bound(step), readings_.end());
    table_.reset();
}

const std::shared_ptr<const MeasurementHistory::Table>& MeasurementHistory::table() {
    if (table_) return table_;
    Table table;
    const Reading* before = nullptr;
    for (const auto& [step, reading] : readings_) {
        table.steps.push_back(step);
        table.rows.push_back(meter_.values(before != nullptr ? *before : reading, reading));
        before = &reading;
    }
    return table_ = std::make_shared<const Table>(std::move(table));
}

}  // namespace carom::app
