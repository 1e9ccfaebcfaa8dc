#include "app/src/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "carom/io/scene.hpp"

namespace carom::app {
namespace {

constexpr const char* clear_line = "\r\033[K";

std::atomic<bool> interrupt_seen{false};

std::string in_round_units(double seconds) {
    if (seconds < 100) return fmt::format("{:.0f} s", seconds);
    if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
    return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressBar::ProgressBar(std::uint64_t first_step, std::uint64_t last_step, double dt)
    : first_step_(first_step), last_step_(last_step), dt_(dt), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
    if (drawn_) std::fputs(clear_line, stderr);
}

void ProgressBar::show(std::uint64_t step) {
    if (!on_terminal_ || step <= first_step_) return;
    const double elapsed = watch_.seconds();
    if (elapsed < next_draw_) return;
    next_draw_ = elapsed + 0.1;
    drawn_ = true;

    const double time = double(step) * dt_;
    if (last_step_ == endless) return fmt::print(stderr, "{}{:.4g} s simulated; Ctrl-C stops", clear_line, time);
    constexpr int width = 24;
    const double fraction = double(step - first_step_) / double(last_step_ - first_step_);
    fmt::print(stderr, "{}[{:<{}}] {:3.0f}%  {:.4g} of {:.4g} s  {} left", clear_line,
               std::string(std::size_t(fraction * width), '#'), width, 100 * fraction, time, double(last_step_) * dt_,
               in_round_units(elapsed * (1 - fraction) / fraction));
}

void catch_interrupts() {
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) { interrupt_seen = true; };
    action.sa_flags = SA_RESTART;
    // `timeout` and batch systems may send their signal more than once.
    sigaction(SIGTERM, &action, nullptr);
    action.sa_flags |= int(SA_RESETHAND);
    sigaction(SIGINT, &action, nullptr);
}

bool interrupted() { return interrupt_seen; }

}  // namespace carom::app
