#include "sim/src/measure/load_accumulator.hpp"

#include <algorithm>
#include <utility>

#include "sim/src/measure/impact_batch.hpp"
#include "sim/src/measure/tallies.hpp"

namespace carom::engine {

/// What a clerk has taken and not yet entered in the books.
class LoadAccumulator::Scratch {
public:
    [[nodiscard]] bool is_open() const { return tallies_ != nullptr; }

    void open(Tallies& tallies, const Particles& particles, std::mutex& lock) {
        tallies_ = &tallies, particles_ = &particles, lock_ = &lock;
        locations_ = tallies.layout()->locations;
        triangle_loads_added_ = 0;
    }

    [[nodiscard]] ParticleId id_at(std::uint32_t slot) const { return particles_->peek().id[slot]; }

    void add(const Load& load) {
        const TallyLocation& location = locations_[load.tag.collider];
        ExactTally& sums = sums_by_tally_[location.tally];
        add_load_terms(
            load, location, particles_->peek(), [&](std::size_t place, double amount) { sums[place] += amount; },
            [&](const TriangleLoad& triangle_load) {
                triangle_loads_[triangle_load_count_++] = {ExactSum::fit(triangle_load.push),
                                                           ExactSum::fit(triangle_load.amount), triangle_load.place,
                                                           location.triangle(load.tag.feature)};
            });
        if (triangle_load_count_ >= enough_triangle_loads)
            flush_triangle_loads(triangle_load_count_ >= most_triangle_loads);
    }

    void add_impacts(Callback<ImpactBatch&> gather) {
        gather(impacts_);
        if (impacts_.count >= ImpactBatch::enough) flush_impacts();
    }

    void flush() {
        if (impacts_.count > 0) flush_impacts();
        flush_triangle_loads(true);
        if (std::exchange(has_own_map_, false)) tallies_->map().take_from(own_map_);
        flush_all_lane_sums();
        is_scattered_ = false;
        for (const auto& [tally, packed] : packed_sums_.all()) flush_packed_sums(tally, packed);
        packed_sums_.clear();
        for (const auto& [tally, sums] : sums_by_tally_.all()) tallies_->sums(tally) += sums;
        sums_by_tally_.clear();
        tallies_ = nullptr;
    }

private:
    /// Slips go into the maps in batches, which hides the wait for their triangles and takes the lock seldom.
    static constexpr unsigned enough_triangle_loads = 256, most_triangle_loads = 2048;
    /// Threads that hit few triangles often would slow each other, so they take copies of maps up to this size.
    static constexpr std::size_t largest_own_map = 1 << 16;
    /// The first colliders that are struck have a till, while those take enough. Other strikes go one by one to purses.
    static constexpr unsigned most_lane_sums = 2;

    void flush_impacts() {
        unsigned left = impacts_.count;
        bool all_alike = false;
        for (unsigned lane_sums = 0; lane_sums < lane_sums_count_ && left > 0; ++lane_sums) {
            const unsigned taken = add_to_lane_sums(lane_sums);
            left -= taken, all_alike = taken == impacts_.count;
        }
        const bool lane_sums_miss_most = lane_sums_count_ == most_lane_sums && 4 * left > 3 * impacts_.count;
        for (unsigned index = 0; left > 0; ++index) {
            const auto collider = ColliderId(impacts_.collider[index]);
            if (std::ranges::count(std::span(lane_sums_owners_).first(lane_sums_count_), collider) > 0) continue;
            if (lane_sums_count_ < most_lane_sums && !is_scattered_) {
                lane_sums_owners_[lane_sums_count_] = collider;
                left -= add_to_lane_sums(lane_sums_count_++);
            } else {
                add_to_packed_sums(locations_[collider].tally, index);
                --left;
            }
        }
        if (lane_sums_miss_most) {
            flush_all_lane_sums();
            is_scattered_ = true;
        }
        const auto location_at = [&](unsigned index) { return locations_[ColliderId(impacts_.collider[index])]; };
        if (!all_alike) {
            if (tallies_->map().size() > 0) queue_triangle_loads(location_at);
        } else if (const TallyLocation location = location_at(0); location.has_map()) {
            queue_triangle_loads([&](unsigned /*index*/) { return location; });
        }
        impacts_.count = 0;
    }

    /// Keeps a sum of one column of the strikes, if the account's gauges ask for it.
    void keep(std::uint32_t tally, std::size_t column, const ExactSum& sum) {
        const TallyLayout::GaugedCollider& gauged = tallies_->layout()->gauged_colliders[tally];
        const std::size_t place = entry::impulse + column;
        if (place == entry::cutting ? gauged.triangles > 0 : gauged.gauges.load) sums_by_tally_[tally][place] += sum;
    }

    unsigned add_to_lane_sums(unsigned lane_sums) {
        return with_simd([&](auto simd) {
            return sum_impacts<simd()>(impacts_, lane_sums_owners_[lane_sums], all_lane_sums_[lane_sums],
                                       overflow_[lane_sums]);
        });
    }

    void flush_lane_sums(unsigned lane_sums) {
        for (std::size_t column = 0; column < ImpactBatch::entries; ++column) {
            ExactSum& sum = overflow_[lane_sums][column];
            for (const LaneSums::Lanes& lanes : all_lane_sums_[lane_sums].sums[column])
                sum.add_all(lanes.data(), lanes.size());
            keep(locations_[lane_sums_owners_[lane_sums]].tally, column, sum);
        }
        all_lane_sums_[lane_sums] = {}, overflow_[lane_sums] = {};
    }

    void flush_all_lane_sums() {
        for (; lane_sums_count_ > 0; --lane_sums_count_) flush_lane_sums(lane_sums_count_ - 1);
    }

    void add_to_packed_sums(std::uint32_t tally, unsigned impact) {
        PackedSums& packed = packed_sums_[tally];
        if (with_simd([&](auto simd) { return sum_impact<simd()>(impacts_, impact, packed); })) return;
        flush_packed_sums(tally, packed);
        packed = {};
        for (std::size_t column = 0; column < ImpactBatch::entries; ++column)
            packed.high[column] = impacts_.amounts[column][impact];
    }

    void flush_packed_sums(std::uint32_t tally, const PackedSums& packed) {
        for (std::size_t column = 0; column < ImpactBatch::entries; ++column) {
            ExactSum sum;
            for (const double term : {packed.high[column], packed.low[column]}) sum.add(term);
            keep(tally, column, sum);
        }
    }

    template <typename PageAt>
    void queue_triangle_loads(const PageAt& location_at) {
        const ImpactBatch::Column& push = impacts_.amounts[entry::push - entry::impulse];
        const ImpactBatch::Column& cutting = impacts_.amounts[entry::cutting - entry::impulse];
        unsigned count = triangle_load_count_;
        for (unsigned index = 0, end = impacts_.count; index < end; ++index) {
            const TallyLocation location = location_at(index);
            // Writing one for every strike spares a branch that no processor could predict.
            triangle_loads_[count] = {push[index], cutting[index], triangle_entry::cutting,
                                      location.triangle(std::int32_t(impacts_.feature[index]))};
            count += unsigned(location.has_map());
        }
        triangle_load_count_ = count;
        if (count >= enough_triangle_loads) flush_triangle_loads(count >= most_triangle_loads);
    }

    /// Unless it `must`, it keeps them for later if another thread is at the maps.
    void flush_triangle_loads(bool must) {
        if (triangle_load_count_ == 0) return;
        std::unique_lock guard(*lock_, std::defer_lock);
        if (!has_own_map_ && !guard.try_lock()) {
            is_contended_ = true;
            if (!must) return;
            guard.lock();
        }
        (has_own_map_ ? own_map_ : tallies_->map()).add(std::span(triangle_loads_).first(triangle_load_count_));
        triangle_loads_added_ += std::exchange(triangle_load_count_, 0);

        // By now, adding up a whole copy costs little beside the slips.
        const std::size_t triangles = tallies_->map().size();
        if (!is_contended_ || has_own_map_ || triangles > largest_own_map || triangle_loads_added_ < 4 * triangles)
            return;
        if (own_map_.size() != triangles) own_map_ = MapSums(triangles);
        has_own_map_ = true;
    }

    Tallies* tallies_ = nullptr;
    const Particles* particles_ = nullptr;
    std::mutex* lock_ = nullptr;
    std::span<const TallyLocation> locations_;
    SparseSums<ExactTally> sums_by_tally_;

    ImpactBatch impacts_;
    unsigned lane_sums_count_ = 0;
    bool is_scattered_ = false;  ///< Whether so many colliders are struck that tills cost more than they save.
    std::array<ColliderId, most_lane_sums> lane_sums_owners_{};
    std::array<LaneSums, most_lane_sums> all_lane_sums_{};
    std::array<std::array<ExactSum, ImpactBatch::entries>, most_lane_sums> overflow_{};
    SparseSums<PackedSums> packed_sums_;

    unsigned triangle_load_count_ = 0;
    std::array<TriangleLoad, most_triangle_loads + ImpactBatch::capacity> triangle_loads_{};
    std::size_t triangle_loads_added_ = 0;
    bool is_contended_ = false, has_own_map_ = false;
    MapSums own_map_;
};

void LoadAccumulator::open(Tallies& tallies, const Particles& particles, std::mutex& lock) {
    // If it is still open, a step has thrown, and what that left may point anywhere.
    if (!scratch_ || scratch_->is_open()) scratch_ = std::make_shared<Scratch>();
    sleep_starts_.clear();
    scratch_->open(tallies, particles, lock);
}

void LoadAccumulator::add(const Load& load) {
    if (load.kind == Load::Kind::sleep_start) return sleep_starts_.push_back({scratch_->id_at(load.slot), load.time});
    scratch_->add(load);
}

void LoadAccumulator::add_impacts(Callback<ImpactBatch&> gather) { scratch_->add_impacts(gather); }

void LoadAccumulator::flush(std::vector<SleepStart>& sleep_starts) {
    scratch_->flush();
    sleep_starts.insert(sleep_starts.end(), sleep_starts_.begin(), sleep_starts_.end());
    sleep_starts_.clear();
}

}  // namespace carom::engine
