#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "carom/math/scalar.hpp"

namespace carom {

/// A Kulisch accumulator: a fixed-point number with 256 bits on each side of the point, which holds any product of a
/// mass and two speeds or lengths. It sums doubles exactly, so the result does not depend on their order.
class ExactSum {
public:
    /// Flushes a magnitude under about 1e-61 to zero, and clamps one over 1e63, so that all of the value's bits fit.
    template <typename Real>
    [[nodiscard]] CAROM_HOST_DEVICE static Real fit(Real value) {
        return select(abs(value) < Real(0x1p-204), Real(0.0), min(max(value, Real(-0x1p210)), Real(0x1p210)));
    }

    /// Adds a value that has been through `fit`, or a sum or difference of such values. `add_word(word, amount)` adds
    /// to a word and returns its old value. It may be atomic, because each caller propagates its own carries.
    template <typename AddWord>
    CAROM_HOST_DEVICE void add(double value, const AddWord& add_word) {
        const auto bits = __builtin_bit_cast(std::int64_t, value);
        int place = int(bits >> 52 & 0x7ff) - 1075 + point;
        std::int64_t digits = (bits & (leading_digit - 1)) | leading_digit;
        if (place < 0) {
            if (place < -52) return;
            digits >>= -place, place = 0;
        }
        digits = (digits ^ (bits >> 63)) - (bits >> 63);

        unsigned word = unsigned(place) / 64;
        const unsigned shift = unsigned(place) % 64;
        const std::uint64_t low = std::uint64_t(digits) << shift;
        std::int64_t rest = (digits >> 1 >> (63 - shift)) + std::int64_t(add_word(words_[word], low) > ~low);
        while (++word < size) {
            rest = (rest >> 63) + std::int64_t(add_word(words_[word], std::uint64_t(rest)) > ~std::uint64_t(rest));
            if (rest == 0) break;
        }
    }

    void add(double value) {
        add(value, [](std::uint64_t& word, std::uint64_t amount) { return (word += amount) - amount; });
    }
    void add_all(std::span<const double> values);
    /// Applies `fit`, so it takes any value.
    ExactSum& operator+=(double value) { return add(fit(value)), *this; }
    ExactSum& operator+=(const ExactSum& other);
    [[nodiscard]] ExactSum operator-(const ExactSum& other) const;
    [[nodiscard]] ExactSum times(std::uint64_t factor) const;

    /// The nearest double.
    [[nodiscard]] double value() const;
    /// Calls `visit` with the nearest double, with the nearest to what is left, and so on until nothing is.
    template <typename Visit>
    void visit_terms(const Visit& visit) const {
        for (ExactSum rest = *this; !rest.is_zero();) {
            const double term = rest.value();
            visit(term);
            rest.add(-term);
        }
    }

    [[nodiscard]] constexpr bool is_zero() const {
        std::uint64_t bits = 0;
        for (const std::uint64_t word : words_) bits |= word;
        return bits == 0;
    }
    bool operator==(const ExactSum&) const = default;

private:
    static constexpr unsigned size = 8;
    static constexpr int point = 256;
    static constexpr std::int64_t leading_digit = std::int64_t{1} << 52;

    std::array<std::uint64_t, size> words_{};  ///< In two's complement, with the lowest word first.
};

}  // namespace carom
