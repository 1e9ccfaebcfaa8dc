#include "app/src/player/worker.hpp"

namespace carom::app {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 300ms;
constexpr auto shortest_frame = 7ms;
/// A seek shows the moments that it passes only if it takes longer than this.
constexpr auto patience = 200ms;

}  // namespace

Worker::Worker(std::unique_ptr<Player> player, std::function<void()> announce)
    : player_(std::move(player)),
      announce_(std::move(announce)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

std::uint64_t Worker::post(Order order) {
    const std::scoped_lock lock(mutex_);
    orders_.push_back(std::move(order));
    changed_.notify_one();
    return ++posted_;
}

std::optional<Worker::News> Worker::take_news() {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    if (news_) changed_.notify_one();
    return std::exchange(news_, std::nullopt);
}

void Worker::serve(const std::stop_token& stop) try {
    bool unseen = true;  // Whether anything has changed since the last picture.
    Clock::time_point polled = Clock::now(), settled = polled;
    while (!stop.stop_requested()) {
        const Clock::time_point began = Clock::now();
        unseen |= carry_out_orders();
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
        changed_.wait_for(lock, stop, poll_interval, [&] { return !orders_.empty() || (wanted && !news_); });
        changed_.wait_until(lock, stop, began + shortest_frame, [&] { return !orders_.empty(); });
        settled = Clock::now();
    }
} catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    announce_();
}

bool Worker::carry_out_orders() {
    std::vector<Order> orders;
    {
        const std::scoped_lock lock(mutex_);
        orders.swap(orders_);
    }
    for (const Order& order : orders) {
        try {
            order(*player_);
        } catch (const std::exception& error) {
            player_->tell(error.what());
        }
        ++done_;
    }
    return !orders.empty();
}

bool Worker::publish() {
    std::unique_lock lock(mutex_);
    if (news_) return false;
    lock.unlock();
    News news{player_->picture(), player_->take_notices(), done_};
    lock.lock();
    news_ = std::move(news);
    lock.unlock();
    announce_();
    return true;
}

}  // namespace carom::app
