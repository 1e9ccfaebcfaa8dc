#include "sim/src/measure/load_accumulator.hpp"

#include <algorithm>
#include <utility>

#include "sim/src/measure/impact_batch.hpp"
#include "sim/src/measure/tallies.hpp"

namespace carom::engine {

/// What a clerk has taken and not yet entered in the books.
class Clerk::Desk {
public:
    [[nodiscard]] bool is_open() const { return books_ != nullptr; }

    void open(Books& books, const Particles& particles, std::mutex& lock) {
        books_ = &books, particles_ = &particles, lock_ = &lock;
        pages_ = books.layout()->pages;
        slips_entered_ = 0;
    }

    [[nodiscard]] ParticleId id_at(std::uint32_t slot) const { return particles_->peek().id[slot]; }

    void add(const Load& load) {
        const Page& page = pages_[load.tag.collider];
        ExactTally& sums = sheets_[page.account];
        enter_load(
            load, page, particles_->peek(), [&](std::size_t place, double amount) { sums[place] += amount; },
            [&](const Slip& slip) {
                slips_[slip_count_++] = {Fixed::fit(slip.push), Fixed::fit(slip.amount), slip.place,
                                         page.triangle(load.tag.feature)};
            });
        if (slip_count_ >= enough_slips) enter_slips(slip_count_ >= most_slips);
    }

    void add_bounces(const Volley& volley) {
        with_simd([&](auto simd) { gather_strikes<simd()>(volley, strikes_); });
        if (strikes_.count >= Strikes::enough) enter_strikes();
    }

    void settle() {
        if (strikes_.count > 0) enter_strikes();
        enter_slips(true);
        if (std::exchange(has_own_map_, false)) books_->map().take_from(own_map_);
        close_tills();
        is_scattered_ = false;
        for (const auto& [account, purse] : purses_.all()) empty_purse(account, purse);
        purses_.clear();
        for (const auto& [account, sums] : sheets_.all()) books_->sums(account) += sums;
        sheets_.clear();
        books_ = nullptr;
    }

private:
    /// Slips go into the maps in batches, which hides the wait for their triangles and takes the lock seldom.
    static constexpr unsigned enough_slips = 256, most_slips = 2048;
    /// Threads that hit few triangles often would slow each other, so they take copies of maps up to this size.
    static constexpr std::size_t largest_own_map = 1 << 16;
    /// The first colliders that are struck have a till, while those take enough. Other strikes go one by one to purses.
    static constexpr unsigned most_tills = 2;

    void enter_strikes() {
        unsigned left = strikes_.count;
        bool all_alike = false;
        for (unsigned till = 0; till < till_count_ && left > 0; ++till) {
            const unsigned taken = fill_till(till);
            left -= taken, all_alike = taken == strikes_.count;
        }
        const bool tills_miss_most = till_count_ == most_tills && 4 * left > 3 * strikes_.count;
        for (unsigned index = 0; left > 0; ++index) {
            const auto collider = ColliderId(strikes_.collider[index]);
            if (std::ranges::count(std::span(till_owners_).first(till_count_), collider) > 0) continue;
            if (till_count_ < most_tills && !is_scattered_) {
                till_owners_[till_count_] = collider;
                left -= fill_till(till_count_++);
            } else {
                fill_purse(pages_[collider].account, index);
                --left;
            }
        }
        if (tills_miss_most) {
            close_tills();
            is_scattered_ = true;
        }
        const auto page_at = [&](unsigned index) { return pages_[ColliderId(strikes_.collider[index])]; };
        if (!all_alike) {
            if (books_->map().size() > 0) write_slips(page_at);
        } else if (const Page page = page_at(0); page.has_map()) {
            write_slips([&](unsigned /*index*/) { return page; });
        }
        strikes_.count = 0;
    }

    /// Keeps a sum of one column of the strikes, if the account's gauges ask for it.
    void keep(std::uint32_t account, std::size_t column, const Fixed& sum) {
        const Layout::Holder& holder = books_->layout()->holders[account];
        const std::size_t place = entry::impulse + column;
        if (place == entry::cutting ? holder.triangles > 0 : holder.gauges.load) sheets_[account][place] += sum;
    }

    unsigned fill_till(unsigned till) {
        return with_simd(
            [&](auto simd) { return sum_strikes<simd()>(strikes_, till_owners_[till], tills_[till], spilt_[till]); });
    }

    void empty_till(unsigned till) {
        for (std::size_t column = 0; column < Strikes::entries; ++column) {
            Fixed& sum = spilt_[till][column];
            for (const Till::Lanes& lanes : tills_[till].sums[column]) sum.add_all(lanes.data(), lanes.size());
            keep(pages_[till_owners_[till]].account, column, sum);
        }
        tills_[till] = {}, spilt_[till] = {};
    }

    void close_tills() {
        for (; till_count_ > 0; --till_count_) empty_till(till_count_ - 1);
    }

    void fill_purse(std::uint32_t account, unsigned strike) {
        Purse& purse = purses_[account];
        if (with_simd([&](auto simd) { return take_strike<simd()>(strikes_, strike, purse); })) return;
        empty_purse(account, purse);
        purse = {};
        for (std::size_t column = 0; column < Strikes::entries; ++column)
            purse.high[column] = strikes_.amounts[column][strike];
    }

    void empty_purse(std::uint32_t account, const Purse& purse) {
        for (std::size_t column = 0; column < Strikes::entries; ++column) {
            Fixed sum;
            for (const double term : {purse.high[column], purse.low[column]}) sum.add(term);
            keep(account, column, sum);
        }
    }

    template <typename PageAt>
    void write_slips(const PageAt& page_at) {
        const Strikes::Column& push = strikes_.amounts[entry::push - entry::impulse];
        const Strikes::Column& cutting = strikes_.amounts[entry::cutting - entry::impulse];
        unsigned count = slip_count_;
        for (unsigned index = 0, end = strikes_.count; index < end; ++index) {
            const Page page = page_at(index);
            // Writing one for every strike spares a branch that no processor could predict.
            slips_[count] = {push[index], cutting[index], triangle_entry::cutting,
                             page.triangle(std::int32_t(strikes_.feature[index]))};
            count += unsigned(page.has_map());
        }
        slip_count_ = count;
        if (count >= enough_slips) enter_slips(count >= most_slips);
    }

    /// Unless it `must`, it keeps them for later if another thread is at the maps.
    void enter_slips(bool must) {
        if (slip_count_ == 0) return;
        std::unique_lock guard(*lock_, std::defer_lock);
        if (!has_own_map_ && !guard.try_lock()) {
            has_company_ = true;
            if (!must) return;
            guard.lock();
        }
        (has_own_map_ ? own_map_ : books_->map()).add(std::span(slips_).first(slip_count_));
        slips_entered_ += std::exchange(slip_count_, 0);

        // By now, adding up a whole copy costs little beside the slips.
        const std::size_t triangles = books_->map().size();
        if (!has_company_ || has_own_map_ || triangles > largest_own_map || slips_entered_ < 4 * triangles) return;
        if (own_map_.size() != triangles) own_map_ = MapSums(triangles);
        has_own_map_ = true;
    }

    Books* books_ = nullptr;
    const Particles* particles_ = nullptr;
    std::mutex* lock_ = nullptr;
    std::span<const Page> pages_;
    Sheets<ExactTally> sheets_;

    Strikes strikes_;
    unsigned till_count_ = 0;
    bool is_scattered_ = false;  ///< Whether so many colliders are struck that tills cost more than they save.
    std::array<ColliderId, most_tills> till_owners_{};
    std::array<Till, most_tills> tills_{};
    std::array<std::array<Fixed, Strikes::entries>, most_tills> spilt_{};
    Sheets<Purse> purses_;

    unsigned slip_count_ = 0;
    std::array<Slip, most_slips + Strikes::capacity> slips_{};
    std::size_t slips_entered_ = 0;
    bool has_company_ = false, has_own_map_ = false;
    MapSums own_map_;
};

void Clerk::open(Books& books, const Particles& particles, std::mutex& lock) {
    // If it is still open, a step has thrown, and what that left may point anywhere.
    if (!desk_ || desk_->is_open()) desk_ = std::make_shared<Desk>();
    dozes_.clear();
    desk_->open(books, particles, lock);
}

void Clerk::add(const Load& load) {
    if (load.kind == Load::Kind::doze) return dozes_.push_back({desk_->id_at(load.slot), load.time});
    desk_->add(load);
}

void Clerk::add_bounces(const Volley& volley) { desk_->add_bounces(volley); }

void Clerk::settle(std::vector<Doze>& dozes) {
    desk_->settle();
    dozes.insert(dozes.end(), dozes_.begin(), dozes_.end());
    dozes_.clear();
}

}  // namespace carom::engine
