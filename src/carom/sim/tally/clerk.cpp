#include "carom/sim/tally/clerk.hpp"

#include <utility>

#include "carom/sim/tally/strikes.hpp"

namespace carom::engine {

void Clerk::open(Books& books, const Particles& particles, std::mutex& lock) {
    if (books_ != nullptr) *this = {};  // A step has thrown, and what it left may point anywhere.
    books_ = &books;
    particles_ = &particles;
    lock_ = &lock;
    sums_.assign(books.accounts().colliders.size(), {});
    constexpr std::size_t largest_own = 1 << 14;
    own_maps_.resize(books.mapped_triangles() <= largest_own ? books.mapped_triangles() : 0);
    is_touched_.resize(own_maps_.size());
}

inline void Clerk::add_slip(const Tag& tag, const Slip& slip) {
    TriangleSums* target = books_->triangle(tag);

    if (!own_maps_.empty()) {
        const Books::Page& page = books_->page(tag.collider);
        const std::uint32_t index = page.first_triangle + std::uint32_t(tag.feature) - page.first_feature;
        if (std::exchange(is_touched_[index], 1) == 0) touched_.emplace_back(target, index);
        target = &own_maps_[index];
    }
    __builtin_prefetch(&target->front());
    __builtin_prefetch(&(*target)[triangle_entry::cutting].fraction);
    auto& [waits_for, waiting] = slips_.emplace_back();
    waits_for = target, waiting.push = slip.push, waiting.amount = slip.amount, waiting.place = slip.place;
}

void Clerk::add(const Load& load) {
    if (load.kind == Load::Kind::doze) return dozes_.push_back({particles_->peek().id[load.slot], load.time});
    const Books::Page& page = books_->page(load.tag.collider);
    const Tariff& tariff = books_->tariff();
    const auto to_account = adding_to(sums_[page.account]);
    Fixed mass;
    if (Tariff::arrives(load)) {
        const ParticlesView particles = particles_->peek();
        mass = tariff.enter_arrival(load, particles.mass[load.slot], particles.born[load.slot], to_account);
    }
    if (page.gauges.load) tariff.enter_impulse(load, to_account);

    if (!books_->has_map(load.tag.collider)) return;
    if (slips_.size() >= Strikes::enough) enter_slips();
    tariff.enter_wear(load, mass, to_account, [&](const Slip& slip) { add_slip(load.tag, slip); });
}

void Clerk::add_bounces(const Stage& stage, const Volley& volley) {
    if (!strikes_) strikes_ = std::make_shared<Strikes>();
    with_simd([&](auto simd) { gather_strikes<simd()>(stage, volley, *strikes_); });
    if (strikes_->count >= Strikes::enough) enter_strikes();
}

void Clerk::enter_strikes() {
    enter_slips();
    Strikes& strikes = *strikes_;
    with_simd([&](auto simd) { weigh_strikes<simd()>(strikes, books_->per_mass()); });
    const auto add_columns = [&](ColliderId collider, const auto& sum_of) {
        const Books::Page& page = books_->page(collider);
        Sums& sums = sums_[page.account];
        if (books_->has_map(collider)) sums[entry::cutting] += sum_of(strikes.cutting);
        if (!page.gauges.load) return;
        for (int axis = 0; axis < 3; ++axis) {
            sums[entry::impulse + axis] += sum_of(strikes.impulse[axis]);
            sums[entry::moment + axis] += sum_of(strikes.moment[axis]);
        }
        sums[entry::push] += sum_of(strikes.push);
    };

    // A pass over all the strikes pays for the first few colliders. Any others' are added one by one.
    std::array<ColliderId, 4> summed{no_index, no_index, no_index, no_index};
    for (unsigned index = 0, passes = 0; index < strikes.count; ++index) {
        const Tag tag{ColliderId(strikes.collider[index]), std::int32_t(strikes.feature[index])};
        bool known = false;
        for (const ColliderId other : summed) known |= other == tag.collider;
        if (!known && passes == summed.size()) {
            add_columns(tag.collider, [&](const Strikes::Column& column) { return Fixed::of(column[index]); });
        } else if (!known) {
            summed[passes++] = tag.collider;
            add_columns(tag.collider, [&](const Strikes::Column& column) {
                return with_simd([&](auto simd) { return sum_strikes<simd()>(strikes, column, tag.collider); });
            });
        }
        if (books_->has_map(tag.collider))
            add_slip(tag, {Fixed::of(strikes.push[index]), Fixed::of(strikes.cutting[index]), triangle_entry::cutting});
    }
    strikes.count = 0;
}

void Clerk::enter_slips() {
    std::unique_lock guard(*lock_, std::defer_lock);
    if (own_maps_.empty() && !slips_.empty()) guard.lock();
    for (const auto& [target, slip] : slips_) slip.enter(adding_to(*target));
    slips_.clear();
}

void Clerk::settle(std::vector<Doze>& dozes) {
    if (strikes_) enter_strikes();
    enter_slips();
    for (const auto& [target, index] : touched_) {
        add_times(*target, std::exchange(own_maps_[index], {}), 1);
        is_touched_[index] = 0;
    }
    touched_.clear();
    for (std::size_t account = 0; account < sums_.size(); ++account)
        add_times(books_->sums(account), sums_[account], 1);

    dozes.insert(dozes.end(), dozes_.begin(), dozes_.end());
    dozes_.clear();
    books_ = nullptr;
}

}  // namespace carom::engine
