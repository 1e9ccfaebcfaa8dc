#pragma once

#include "parallel/src/memory.hpp"
#include "sim/src/toi/path_segment.hpp"

namespace carom::engine {

/// Appends to a segment's reports.
class SegmentLog {
public:
    SegmentLog(PathSegment& segment, Pool<PendingReport>& pool, bool keeps_events)
        : segment_(segment), pool_(pool), tail_(&segment.reports), keeps_events_(keeps_events) {}

    template <typename Report>
    void operator()(const Report& report) {
        if constexpr (std::is_same_v<Report, Event>) {
            if (report.kind == EventKind::impact && !keeps_events_) {
                ++segment_.impacts;
                return;
            }
        }
        segment_.has_reports = true;
        *tail_ = &pool_.add([&] { return PendingReport{report}; });
        tail_ = &(*tail_)->next;
    }

private:
    PathSegment& segment_;
    Pool<PendingReport>& pool_;
    PendingReport** tail_;
    bool keeps_events_;
};

}  // namespace carom::engine
