#include "app/src/player/worker.hpp"

namespace carom::app {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 300ms;
constexpr auto shortest_frame = 7ms;
/// A seek shows the times that it passes through only if it takes longer than this.
constexpr auto patience = 200ms;

}  // namespace

Worker::Worker(std::unique_ptr<Player> player, std::function<void()> announce)
    : player_(std::move(player)),
      announce_(std::move(announce)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

std::uint64_t Worker::post(Task task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    changed_.notify_one();
    return ++posted_;
}

std::optional<Worker::Update> Worker::take_update() {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    if (update_) changed_.notify_one();
    return std::exchange(update_, std::nullopt);
}

void Worker::serve(const std::stop_token& stop) try {
    bool unseen = true;  // Whether anything has changed since the last update.
    Clock::time_point polled = Clock::now(), settled = polled;
    while (!stop.stop_requested()) {
        const Clock::time_point began = Clock::now();
        unseen |= run_tasks();
        if (began - polled >= poll_interval) {
            unseen |= player_->poll();
            polled = began;
        }

        unseen |= player_->busy();
        const bool caught_up = !unseen || player_->work(Clock::now());
        if (caught_up) settled = Clock::now();
        if (unseen && (caught_up || player_->playing() || Clock::now() - settled > patience)) unseen = !publish();
        if (!caught_up) continue;

        std::unique_lock lock(mutex_);
        const bool wanted = unseen || player_->busy();
        changed_.wait_for(lock, stop, poll_interval, [&] { return !tasks_.empty() || (wanted && !update_); });
        changed_.wait_until(lock, stop, began + shortest_frame, [&] { return !tasks_.empty(); });
        settled = Clock::now();
    }
} catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    announce_();
}

bool Worker::run_tasks() {
    std::vector<Task> tasks;
    {
        const std::scoped_lock lock(mutex_);
        tasks.swap(tasks_);
    }
    for (const Task& task : tasks) {
        try {
            task(*player_);
        } catch (const std::exception& error) {
            player_->notify(error.what());
        }
        ++done_;
    }
    return !tasks.empty();
}

bool Worker::publish() {
    std::unique_lock lock(mutex_);
    if (update_) return false;
    lock.unlock();
    Update update{player_->state(), player_->take_notices(), done_};
    lock.lock();
    update_ = std::move(update);
    lock.unlock();
    announce_();
    return true;
}

}  // namespace carom::app
