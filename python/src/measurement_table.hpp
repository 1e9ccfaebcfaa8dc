#pragma once

#include <string>
#include <utility>
#include <vector>

#include "carom/run/meter.hpp"

namespace carom::python {

/// Each quantity's name, with its value over all the rows of a series.
[[nodiscard]] inline std::vector<std::pair<std::string, double>> named_overall(const Series& series) {
    std::vector<std::pair<std::string, double>> named;
    for (const double value : series.overall()) named.emplace_back(series.quantities()[named.size()].name, value);
    return named;
}

/// A run's measurements in memory: the rows that `--measurements` would write. Reading it adds none.
class MeasurementTable {
public:
    /// With `keeps_samples`, it also keeps the sums behind each row, so that the shares of a split run can be joined.
    MeasurementTable(const Scene& scene, const World& world, bool keeps_samples = false)
        : series_(scene, world), keeps_samples_(keeps_samples) {
        add_row(world);
    }

    /// The run must not pass this step without a call of `observe`.
    [[nodiscard]] std::uint64_t next_step() const {
        return series_.quantities().empty() ? endless : series_.next_step();
    }

    void observe(const World& world) {
        if (world.steps() == next_step()) add_row(world);
    }

    /// Row after row, a time and then each quantity. The last row reaches the present.
    [[nodiscard]] std::vector<double> cells(const World& world) const {
        MeasurementTable closed = *this;
        if (series_.last_step() != world.steps()) closed.add_row(world);
        return std::move(closed.cells_);
    }

    /// Each quantity over the whole run so far.
    [[nodiscard]] std::vector<std::pair<std::string, double>> overall(const World& world) const {
        Series closed = series_;
        if (closed.last_step() != world.steps()) closed.take_row(world);
        return named_overall(closed);
    }

    /// The sample of each row, if they are kept. The last reaches the present.
    [[nodiscard]] std::vector<MeterSample> samples(const World& world) const {
        std::vector<MeterSample> all = samples_;
        if (series_.last_step() != world.steps()) all.push_back(series_.meter().sample(world));
        return all;
    }

private:
    void add_row(const World& world) {
        MeterSample sample = series_.meter().sample(world);
        const std::vector<double> values = series_.take_row(sample);
        if (keeps_samples_) samples_.push_back(std::move(sample));
        cells_.push_back(world.time());
        cells_.insert(cells_.end(), values.begin(), values.end());
    }

    Series series_;
    std::vector<double> cells_;
    bool keeps_samples_;
    std::vector<MeterSample> samples_;
};

}  // namespace carom::python
