#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "app/src/player/player.hpp"

namespace carom::app {

/// Runs a player on a thread of its own. The window posts tasks and takes updates, so a slow step never blocks it.
class Worker {
public:
    using Task = std::function<void(Player&)>;

    struct Update {
        PlayerState state;
        std::vector<std::string> notices;
        std::uint64_t tasks_done = 0;
    };

    /// `announce` is called on the worker's thread whenever there is an update.
    Worker(std::unique_ptr<Player> player, std::function<void()> announce);

    /// Returns the number of tasks posted so far. An `Error` from a task becomes a notice.
    std::uint64_t post(Task task);
    /// The next update is not made until this one has been taken. If an exception ended the thread, this throws it.
    [[nodiscard]] std::optional<Update> take_update();

private:
    void serve(const std::stop_token& stop);
    bool run_tasks();
    bool publish();

    std::unique_ptr<Player> player_;
    std::function<void()> announce_;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<Task> tasks_;
    std::optional<Update> update_;
    std::exception_ptr failure_;
    std::uint64_t posted_ = 0, done_ = 0;

    std::jthread thread_;  // Last, so that it starts after the others and ends before them.
};

}  // namespace carom::app
