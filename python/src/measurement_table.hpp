#pragma once

#include <string>
#include <utility>
#include <vector>

#include "carom/run/meter.hpp"

namespace carom::python {

/// A run's measurements in memory: the rows that `--measurements` would write. Reading it adds none.
class MeasurementTable {
public:
    MeasurementTable(const Scene& scene, const World& world) : series_(scene, world) { add_row(world); }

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
        std::vector<std::pair<std::string, double>> named;
        for (const double value : closed.overall()) named.emplace_back(closed.quantities()[named.size()].name, value);
        return named;
    }

private:
    void add_row(const World& world) {
        const std::vector<double> values = series_.take_row(world);
        cells_.push_back(world.time());
        cells_.insert(cells_.end(), values.begin(), values.end());
    }

    Series series_;
    std::vector<double> cells_;
};

}  // namespace carom::python
