#include "sim/src/measure/load_accumulator.hpp"

#include <algorithm>
#include <utility>

namespace carom::engine {

/// At the first length, the queue is flushed if the lock is free. At the second, the thread waits for the lock.
constexpr unsigned enough_queued = 256, most_queued = 2048;

void LoadAccumulator::open(Tallies& tallies, const Particles& particles, std::mutex& lock) {
    if (tallies_ != nullptr) *this = {};  // A step has thrown, and what it left may refer to colliders that have gone.
    tallies_ = &tallies, particles_ = &particles, lock_ = &lock;
    locations_ = tallies.layout()->locations;
    queue_.resize(most_queued + ImpactBatch::capacity);
    flushed_ = 0;
}

void LoadAccumulator::add(const Load& load) {
    const ParticlesView particles = particles_->peek();
    if (load.kind == Load::Kind::sleep_start) return sleep_starts_.push_back({particles.id[load.slot], load.time});
    const TallyLocation& location = locations_[load.tag.collider];
    ExactTally& sums = sums_[load.tag.collider];
    const auto add_term = [&](std::size_t place, double amount) { sums[place] += amount; };
    add_load_terms(load, location, particles, add_term, [&](const TriangleLoad& on) {
        queue_[queued_++] = {ExactSum::fit(on.push), ExactSum::fit(on.amount), on.place, on.triangle};
    });
    if (queued_ >= enough_queued) flush_queue(queued_ >= most_queued);
}

void LoadAccumulator::flush(std::vector<SleepStart>& sleep_starts) {
    if (impacts_.count > 0) flush_impacts();
    if (queued_ > 0) flush_queue(true);
    if (std::exchange(has_own_map_, false)) tallies_->map().take_from(own_map_);
    flush_lane_sums();
    is_scattered_ = false;
    for (const auto& [collider, packed] : packed_sums_.all()) flush_packed(collider, packed);
    packed_sums_.clear();
    for (const auto& [collider, sums] : sums_.all()) tallies_->sums(collider) += sums;
    sums_.clear();
    sleep_starts.insert(sleep_starts.end(), sleep_starts_.begin(), sleep_starts_.end());
    sleep_starts_.clear();
    tallies_ = nullptr;
}

void LoadAccumulator::flush_impacts() {
    const auto add_to = [&](LaneSums& sums) {
        return with_simd([&](auto simd) { return sum_impacts<simd()>(impacts_, sums); });
    };
    unsigned left = impacts_.count;
    bool one_collider = false;
    for (unsigned index = 0; index < lane_sums_used_ && left > 0; ++index) {
        const unsigned added = add_to(lane_sums_[index]);
        left -= added, one_collider = added == impacts_.count;
    }
    const bool mostly_missed = lane_sums_used_ == lane_sums_.size() && 4 * left > 3 * impacts_.count;
    for (unsigned index = 0; left > 0; ++index) {
        const auto collider = ColliderId(impacts_.collider[index]);
        if (std::ranges::count(std::span(lane_sums_).first(lane_sums_used_), collider, &LaneSums::collider) > 0)
            continue;
        if (lane_sums_used_ < lane_sums_.size() && !is_scattered_) {
            lane_sums_[lane_sums_used_].collider = collider;
            left -= add_to(lane_sums_[lane_sums_used_++]);
        } else {
            add_packed(collider, index);
            --left;
        }
    }
    if (mostly_missed) {
        flush_lane_sums();
        is_scattered_ = true;
    }
    const auto location_at = [&](unsigned index) { return locations_[ColliderId(impacts_.collider[index])]; };
    if (!one_collider) {
        if (tallies_->map().size() > 0) queue_impacts(location_at);
    } else if (const TallyLocation location = location_at(0); location.has_map()) {
        queue_impacts([&](unsigned /*index*/) { return location; });
    }
    impacts_.count = 0;
}

void LoadAccumulator::flush_lane_sums() {
    for (LaneSums& used : std::span(lane_sums_).first(std::exchange(lane_sums_used_, 0))) {
        for (std::size_t column = 0; column < ImpactBatch::entries; ++column) {
            for (const LaneSums::Lanes& lanes : used.sums[column]) used.overflow[column].add_all(lanes);
            add_column(used.collider, column, used.overflow[column]);
        }
        used = {};
    }
}

void LoadAccumulator::add_packed(ColliderId collider, unsigned impact) {
    PackedSums& packed = packed_sums_[collider];
    if (with_simd([&](auto simd) { return sum_impact<simd()>(impacts_, impact, packed); })) return;
    flush_packed(collider, std::exchange(packed, {}));
    for (std::size_t column = 0; column < ImpactBatch::entries; ++column)
        packed.high[column] = impacts_.amounts[column][impact];
}

void LoadAccumulator::flush_packed(ColliderId collider, const PackedSums& packed) {
    for (std::size_t column = 0; column < ImpactBatch::entries; ++column) {
        ExactSum sum;
        for (const double term : {packed.high[column], packed.low[column]}) sum.add(term);
        add_column(collider, column, sum);
    }
}

/// Adds the sum of one column of the impacts, if the collider's gauges ask for it.
void LoadAccumulator::add_column(ColliderId collider, std::size_t column, const ExactSum& sum) {
    const TallyLocation& location = locations_[collider];
    const std::size_t place = entry::impulse + column;
    if (place == entry::cutting ? location.has_map() : location.gauges.load) sums_[collider][place] += sum;
}

/// Queues a triangle's load for each impact on a collider that has a map.
template <typename LocationAt>
void LoadAccumulator::queue_impacts(const LocationAt& location_at) {
    const ImpactBatch::Column& push = impacts_.amounts[entry::push - entry::impulse];
    const ImpactBatch::Column& cutting = impacts_.amounts[entry::cutting - entry::impulse];
    unsigned count = queued_;
    for (unsigned index = 0, end = impacts_.count; index < end; ++index) {
        const TallyLocation location = location_at(index);
        // Writing every load, and counting only some, avoids a branch that cannot be predicted.
        queue_[count] = {push[index], cutting[index], triangle_entry::cutting,
                         location.triangle(std::int32_t(impacts_.feature[index]))};
        count += unsigned(location.has_map());
    }
    queued_ = count;
    if (count >= enough_queued) flush_queue(count >= most_queued);
}

/// Adds the queue to the maps. If another thread has the lock and `wait` is false, it does nothing.
void LoadAccumulator::flush_queue(bool wait) {
    std::unique_lock guard(*lock_, std::defer_lock);
    if (!has_own_map_ && !guard.try_lock()) {
        is_contended_ = true;
        if (!wait) return;
        guard.lock();
    }
    (has_own_map_ ? own_map_ : tallies_->map()).add(std::span(queue_).first(queued_));
    flushed_ += std::exchange(queued_, 0);

    // Threads that contend for small maps each take a copy, once merging it costs little beside their other work.
    constexpr std::size_t largest_own_map = 1 << 16;
    const std::size_t triangles = tallies_->map().size();
    if (!is_contended_ || has_own_map_ || triangles > largest_own_map || flushed_ < 4 * triangles) return;
    if (own_map_.size() != triangles) own_map_ = MapSums(triangles);
    has_own_map_ = true;
}

}  // namespace carom::engine
