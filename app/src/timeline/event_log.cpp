#include "app/src/timeline/event_log.hpp"

#include <algorithm>
#include <bit>

#include "carom/io/scene.hpp"

namespace carom::app {
namespace {

double time_of(const EventLog::Entry& entry) { return entry.event.time; }

}  // namespace

void EventLog::add(std::uint64_t from, std::uint64_t to, std::span<const Event> events, double dt) {
    const std::scoped_lock lock(mutex_);
    if (from >= first_step_ && to <= last_step_) return;
    if (from != last_step_) {
        entries_.clear();
        first_step_ = from;
        dropped_ = 0;
        ++edition_;
    }

    for (const Event& event : events) {
        entries_.push_back({event, to == from + 1 ? to : std::clamp(steps_in(event.time, dt), from + 1, to)});
        if (entries_.size() <= capacity_) continue;
        first_step_ = entries_.front().step;
        entries_.pop_front();
        ++dropped_;
    }
    last_step_ = to;
}

void EventLog::forget_after(std::uint64_t step) {
    const std::scoped_lock lock(mutex_);
    last_step_ = std::min(last_step_, step);
    first_step_ = std::min(first_step_, step);
    const auto first = std::ranges::upper_bound(entries_, step, {}, &Entry::step);
    if (first != entries_.end()) ++edition_;
    entries_.erase(first, entries_.end());
}

bool EventLog::full() const {
    const std::scoped_lock lock(mutex_);
    return entries_.size() == capacity_;
}

bool EventLog::partial() const {
    const std::scoped_lock lock(mutex_);
    return first_step_ > 0 || entries_.size() == capacity_;
}

std::uint64_t EventLog::last_step() const {
    const std::scoped_lock lock(mutex_);
    return last_step_;
}

std::vector<Event> EventLog::sample(double from, double to, std::size_t most) const {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t first = dropped_ + (first_after(from) - entries_.begin());
    const std::uint64_t end = dropped_ + (first_after(to) - entries_.begin());
    const std::uint64_t paths = std::bit_ceil((end - first) / most + 1);
    std::vector<Event> chosen;
    for (std::uint64_t row = (first + paths - 1) / paths * paths; row < end; row += paths) {
        chosen.push_back(entries_[row - dropped_].event);
    }
    return chosen;
}

std::optional<Event> EventLog::next(const EventFilter& filter, double time) const {
    const std::scoped_lock lock(mutex_);
    for (auto entry = first_after(time); entry != entries_.end(); ++entry) {
        if (filter.matches(entry->event, {})) return entry->event;
    }
    return std::nullopt;
}

std::optional<Event> EventLog::previous(const EventFilter& filter, double time) const {
    const std::scoped_lock lock(mutex_);
    for (auto entry = std::reverse_iterator(first_from(time)); entry != entries_.rend(); ++entry) {
        if (filter.matches(entry->event, {})) return entry->event;
    }
    return std::nullopt;
}

bool EventLog::update(Matches& matches, std::size_t effort) const {
    const std::scoped_lock lock(mutex_);
    if (matches.edition != edition_) matches = {.filter = matches.filter, .edition = edition_};
    matches.rows.erase(matches.rows.begin(), std::ranges::lower_bound(matches.rows, dropped_));

    matches.searched = std::max(matches.searched, dropped_);
    const std::uint64_t end = dropped_ + entries_.size();
    for (; matches.searched < end && effort > 0; ++matches.searched, --effort) {
        if (matches.filter.matches(entries_[matches.searched - dropped_].event, {})) {
            matches.rows.push_back(matches.searched);
        }
    }
    return matches.searched == end;
}

std::optional<Event> EventLog::row(std::uint64_t number) const {
    const std::scoped_lock lock(mutex_);
    if (number < dropped_ || number - dropped_ >= entries_.size()) return std::nullopt;
    return entries_[number - dropped_].event;
}

std::uint64_t EventLog::row_at(double time) const {
    const std::scoped_lock lock(mutex_);
    return dropped_ + (first_from(time) - entries_.begin());
}

EventLog::Entries::const_iterator EventLog::first_from(double time) const {
    return std::ranges::lower_bound(entries_, time, {}, time_of);
}

EventLog::Entries::const_iterator EventLog::first_after(double time) const {
    return std::ranges::upper_bound(entries_, time, {}, time_of);
}

}  // namespace carom::app
