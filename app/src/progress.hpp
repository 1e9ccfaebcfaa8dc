#pragma once

#include <chrono>
#include <cstdint>

namespace carom::app {

class Stopwatch {
public:
    [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

/// A bar with the time left, on standard error if that is a terminal. It clears itself away.
class ProgressBar {
public:
    ProgressBar(std::uint64_t first_step, std::uint64_t last_step, double dt);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void show(std::uint64_t step);

private:
    std::uint64_t first_step_, last_step_;
    double dt_;
    bool on_terminal_;
    bool drawn_ = false;
    Stopwatch watch_;
    double next_draw_ = 0.5;  ///< A short run needs no bar.
};

/// From now on, the first Ctrl-C or termination signal only sets `interrupted`. A second Ctrl-C ends the program.
void catch_interrupts();
[[nodiscard]] bool interrupted();

}  // namespace carom::app
