#include "carom/sim/tally/clerk.hpp"

namespace carom::engine {

void Clerk::open(Books& books, const Particles& particles, std::mutex& lock) {
    books_ = &books;
    particles_ = &particles;
    lock_ = &lock;
    sums_.assign(books.accounts().colliders.size(), {});
    slips_.clear();
    dozes_.clear();
}

void Clerk::add(const Load& load) {
    if (load.kind == Load::Kind::doze) return dozes_.push_back({particles_->view().id[load.slot], load.time});
    const Books::Page& page = books_->page(load.tag.collider);
    const bool lasting = load.kind == Load::Kind::lasting, arrives = !lasting && load.kind != Load::Kind::bounce;
    const Fixed mass = arrives ? add_arrival(load, sums_[page.account]) : Fixed{};
    if (page.gauges.load) books_->add_impulse(sums_[page.account], load);

    TriangleSums* triangle = books_->triangle(load.tag);
    if (triangle == nullptr) return;
    __builtin_prefetch(&triangle->front());
    __builtin_prefetch(&triangle->back());
    const Fixed wear = books_->massive(load.wear);
    sums_[page.account][lasting ? entry::sliding : entry::cutting] += wear;
    slips_.push_back({triangle, books_->massive(load.push), wear, mass, lasting});
    if (slips_.size() == 128) enter_slips();
}

Fixed Clerk::add_arrival(const Load& load, Sums& sums) const {
    const ParticlesView particles = particles_->view();
    const double sign = load.kind == Load::Kind::backward ? -1 : 1, age = load.time - particles.born[load.slot];
    const Fixed mass = books_->massive(sign * particles.mass[load.slot]);
    sums[entry::arrivals] += Fixed::of(1);
    sums[entry::count] += Fixed::of(sign);
    sums[entry::mass] += mass;
    sums[entry::age] += Fixed::of(age);
    sums[entry::age_squared] += Fixed::of(square(age));
    return mass;
}

void Clerk::enter_slips() {
    const std::scoped_lock guard(*lock_);
    for (const Slip& slip : slips_) {
        TriangleSums& sums = *slip.target;
        sums[triangle_entry::hits].whole += slip.lasting ? 0 : 1;
        sums[triangle_entry::mass] += slip.mass;
        sums[triangle_entry::push] += slip.push;
        sums[slip.lasting ? triangle_entry::sliding : triangle_entry::cutting] += slip.wear;
    }
    slips_.clear();
}

void Clerk::settle(std::vector<Doze>& dozes) {
    enter_slips();
    for (std::size_t account = 0; account < sums_.size(); ++account)
        add_times(books_->sums(account), sums_[account], 1);
    sums_.assign(sums_.size(), {});
    dozes.insert(dozes.end(), dozes_.begin(), dozes_.end());
    dozes_.clear();
}

}  // namespace carom::engine
