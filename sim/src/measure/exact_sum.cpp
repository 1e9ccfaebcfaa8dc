#include "carom/sim/exact_sum.hpp"

#include <bit>

namespace carom {
namespace {

using TwoWords = __uint128_t;

}  // namespace

void ExactSum::add_all(const double* values, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) add(values[index]);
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

    // The leading 64 bits round as the whole does, if their last one tells whether any other follows.
    const int gap = std::countl_zero(words[top]);
    const TwoWords leading = (TwoWords{words[top]} << 64 | (top > 0 ? words[top - 1] : 0)) << gap;
    bool more = std::uint64_t(leading) != 0;
    for (unsigned word = 0; word + 1 < top; ++word) more |= words[word] != 0;
    const auto scale = std::bit_cast<double>(std::uint64_t(1023 + 64 * int(top) - gap - point) << 52);
    return double(std::uint64_t(leading >> 64) | std::uint64_t(more)) * (negative ? -scale : scale);
}

}  // namespace carom
