#include "carom/sim/exact_tally.hpp"

namespace carom {

ExactTally& ExactTally::operator+=(const ExactTally& other) {
    for (std::size_t place = 0; place < entry::size; ++place) {
        if (!other[place].is_zero()) sums[place] += other[place];
    }
    return *this;
}

Tally ExactTally::rounded() const {
    const auto at = [&](std::size_t place) { return sums[place].value(); };
    const auto vector_at = [&](std::size_t place) { return Vec3d{at(place), at(place + 1), at(place + 2)}; };
    return {.arrivals = at(entry::arrivals),
            .count = at(entry::count),
            .mass = at(entry::mass),
            .age = at(entry::age),
            .age_squared = at(entry::age_squared),
            .impulse = vector_at(entry::impulse),
            .moment = vector_at(entry::moment),
            .push = at(entry::push),
            .cutting = at(entry::cutting),
            .sliding = max(at(entry::sliding), 0.0)};
}

Tally ExactTally::since(const ExactTally& earlier) const {
    ExactTally gained;
    for (std::size_t place = 0; place < entry::size; ++place) gained[place] = sums[place] - earlier[place];
    return gained.rounded();
}

ExactSurvey& ExactSurvey::operator+=(const ExactSurvey& other) {
    for (std::size_t place = 0; place < sums.size(); ++place) sums[place] += other.sums[place];
    return *this;
}

Survey ExactSurvey::rounded() const {
    const auto at = [&](std::size_t place) { return sums[place].value(); };
    return {at(0), at(1), at(2), {at(3), at(4), at(5)}, at(6), at(7)};
}

}  // namespace carom
