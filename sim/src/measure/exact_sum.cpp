#include "carom/sim/exact_sum.hpp"

#include <bit>

#include "carom/sim/exact_tally.hpp"

namespace carom {

using TwoWords = __uint128_t;

void ExactSum::add_all(std::span<const double> values) {
    for (const double value : values) add(value);
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
    TwoWords carry = 0;
    for (unsigned word = 0; word < size; ++word, carry >>= 64)
        words_[word] = std::uint64_t(carry += TwoWords{words_[word]} + other.words_[word]);
    return *this;
}

ExactSum ExactSum::operator-(const ExactSum& other) const {
    ExactSum difference;
    TwoWords carry = 1;
    for (unsigned word = 0; word < size; ++word, carry >>= 64)
        difference.words_[word] = std::uint64_t(carry += TwoWords{words_[word]} + ~other.words_[word]);
    return difference;
}

ExactSum ExactSum::times(std::uint64_t factor) const {
    ExactSum product;
    TwoWords carry = 0;
    for (unsigned word = 0; word < size; ++word, carry >>= 64)
        product.words_[word] = std::uint64_t(carry += TwoWords{words_[word]} * factor);
    return product;
}

double ExactSum::value() const {
    if (is_zero()) return 0;
    const bool negative = std::int64_t(words_.back()) < 0;
    const auto words = (negative ? ExactSum{} - *this : *this).words_;
    unsigned top = size - 1;
    while (words[top] == 0) --top;

    // The leading 64 bits round as the whole number does if their last is a sticky bit, set if any later bit is.
    const int gap = std::countl_zero(words[top]);
    const TwoWords leading = (TwoWords{words[top]} << 64 | (top > 0 ? words[top - 1] : 0)) << gap;
    bool more = std::uint64_t(leading) != 0;
    for (unsigned word = 0; word + 1 < top; ++word) more |= words[word] != 0;
    const auto scale = std::bit_cast<double>(std::uint64_t(1023 + 64 * int(top) - gap - point) << 52);
    return double(std::uint64_t(leading >> 64) | std::uint64_t(more)) * (negative ? -scale : scale);
}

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
