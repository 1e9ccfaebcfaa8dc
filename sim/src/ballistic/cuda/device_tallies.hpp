#pragma once

#include "sim/src/ballistic/cuda/device_colliders.hpp"
#include "sim/src/measure/tallies.hpp"

namespace carom::engine::cuda {

/// Where a device sums the loads of one launch. Between launches, all its sums are zero.
class DeviceTallies {
public:
    /// Lays the sums out to match the books.
    [[nodiscard]] DeviceTalliesView open(Executor& executor, const Tallies& tallies);
    /// Forgets what a launch has summed.
    void discard(Executor& executor);
    /// Adds the sums to the books. Only those that are not zero travel.
    void collect(Executor& executor, Tallies& tallies);

private:
    std::shared_ptr<const TallyLayout> layout_;  ///< The one that the device has.
    UploadBuffer locations_;
    DeviceTalliesView view_;
    std::size_t size_ = 0;  ///< How many sums are in use.
    Array<ExactSum> sums_;
    Array<CollectJob::Entry> entries_;
    Array<std::uint64_t> entry_count_;
};

}  // namespace carom::engine::cuda
