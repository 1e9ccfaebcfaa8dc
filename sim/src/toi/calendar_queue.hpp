#pragma once

#include <algorithm>
#include <vector>

#include "sim/src/toi/path_segment.hpp"

namespace carom::engine {

/// Predicted events, in buckets of equal time (Brown, "Calendar Queues", 1988). A slab rolls back whatever it takes out
/// of order, so a rough order will do, and is much cheaper than a heap.
class CalendarQueue {
public:
    void open(double start, double end, std::size_t buckets) {
        buckets_.resize(buckets);
        for (std::vector<ToiEvent>& bucket : buckets_) bucket.clear();
        start_ = start;
        per_time_ = double(buckets) / (end - start);
        earliest_ = buckets;
    }

    void add(const ToiEvent& event) {
        const auto bucket = std::size_t(clamp((event.time - start_) * per_time_, 0.0, double(buckets_.size() - 1)));
        buckets_[bucket].push_back(event);
        earliest_ = std::min(earliest_, bucket);
    }

    /// Replaces `batch` by the earliest bucket. Returns false if there is none left.
    bool take(std::vector<ToiEvent>& batch) {
        while (earliest_ < buckets_.size() && buckets_[earliest_].empty()) ++earliest_;
        if (earliest_ == buckets_.size()) return false;
        batch.assign(buckets_[earliest_].begin(), buckets_[earliest_].end());
        buckets_[earliest_].clear();
        return true;
    }

private:
    std::vector<std::vector<ToiEvent>> buckets_;
    double start_ = 0, per_time_ = 0;
    std::size_t earliest_ = 0;
};

}  // namespace carom::engine
