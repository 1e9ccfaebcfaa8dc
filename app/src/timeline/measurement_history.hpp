#pragma once

#include <map>
#include <memory>

#include "carom/io/recording.hpp"
#include "carom/run/meter.hpp"

namespace carom::app {

/// A scene's measurements, as far as its run has been seen. The longer the run, the farther apart the rows are.
class MeasurementHistory {
public:
    struct Table {
        std::vector<std::uint64_t> steps{};
        std::vector<std::vector<double>> rows{};  ///< One for each step, in the order of `quantities_of`.
    };

    explicit MeasurementHistory(const Scene& scene) : meter_(scene), spacing_(sample_steps(scene)) {}

    /// Takes a reading if one is due. The steps may come in any order.
    void watch(const World& world);
    /// Takes its readings from the stored snapshots.
    void read(const Recording& recording);
    void forget_after(std::uint64_t step);

    [[nodiscard]] const std::shared_ptr<const Table>& table();

private:
    void add_reading(const World& world);

    Meter meter_;
    std::uint64_t spacing_;
    std::map<std::uint64_t, Reading> readings_;
    std::shared_ptr<const Table> table_;  ///< Null while it is out of date.
};

}  // namespace carom::app
