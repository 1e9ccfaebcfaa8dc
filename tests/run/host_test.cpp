#include <gtest/gtest.h>

#include <cfenv>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

#include "carom/parallel/workers.hpp"
#include "carom/run/meter.hpp"
#include "carom/run/run.hpp"

namespace carom {
namespace {

/// While it lives, the thread rounds upward and flushes denormals.
class OddFloatMode {
public:
    OddFloatMode() {
        std::fegetenv(&before_);
        std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
        _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
    }
    OddFloatMode(const OddFloatMode&) = delete;
    OddFloatMode& operator=(const OddFloatMode&) = delete;
    ~OddFloatMode() { std::fesetenv(&before_); }

private:
    std::fenv_t before_{};
};

bool rounds_upward() {
    const volatile double one = 1, tiny = 0x1p-60;
    return one + tiny > one;
}

bool flushes_denormals() {
    const volatile double least_normal = 0x1p-1022;
    return least_normal / 2 == 0;
}

/// Loads a bundled scene, takes some steps, and returns the bits of its state, its measurements and two queries.
std::vector<std::uint64_t> bits_of(const std::filesystem::path& file, unsigned threads) {
    Run run(read_scene(file), {.threads = threads, .keep_events = false});
    Series series(run.scene(), run.world());
    run.advance_to(30);
    std::vector<double> values = series.take_row(run.world());
    if (const auto touch = run.world().nearest({0.1, 0.2, 0.3})) values.push_back(touch->distance);
    if (const auto touch = run.world().sweep({0.01, 0.3, 0.02}, {0.1, -7, 0.3})) values.push_back(touch->distance);
    values.push_back(run.world().time());

    std::vector<std::uint64_t> bits{run.world().hash()};
    for (const double value : values) bits.push_back(std::bit_cast<std::uint64_t>(value));
    return bits;
}

TEST(Host, ItsFloatingPointModeChangesNoBitOfABundledScene) {
    int scenes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(CAROM_SOURCE_DIR "/scenes")) {
        if (entry.path().extension() != ".toml") continue;
        const std::vector<std::uint64_t> usual = bits_of(entry.path(), 1);
        const OddFloatMode odd;
        EXPECT_EQ(bits_of(entry.path(), 1 + scenes++ % 2), usual) << entry.path();
    }
    EXPECT_GT(scenes, 10);
}

TEST(Host, ItsFlushingOfDenormalsDoesNotStopASlowParticle) {
    World world({.dt = 0.5, .gravity = {}}, {.threads = 1});
    {
        const OddFloatMode odd;
        world.add_particle({.velocity = {0x1p-1030, 0, 0}});
        world.step();
    }
    EXPECT_EQ(world.particle(0).position.x, 0x1p-1031);
}

TEST(Host, GetsItsFloatingPointModeBackEvenAfterAnError) {
    World world({}, {.threads = 2});
    const OddFloatMode odd;
    const bool flushed = flushes_denormals();
    world.step();
    EXPECT_THROW(world.add_particle({.radius = -1}), Error);
    EXPECT_TRUE(rounds_upward());
    EXPECT_EQ(flushes_denormals(), flushed);
}

TEST(Host, WorkersRunInTheDefaultModeWhateverModeStartedThem) {
    const OddFloatMode odd;
    for (const unsigned threads : {1, 4}) {
        std::vector<int> is_odd(10'000, 1);
        Workers(threads).for_each(
            is_odd.size(), [&](std::size_t item) { is_odd[item] = int(rounds_upward() || flushes_denormals()); });
        EXPECT_EQ(std::ranges::count(is_odd, 1), 0);
    }
}

}  // namespace
}  // namespace carom
