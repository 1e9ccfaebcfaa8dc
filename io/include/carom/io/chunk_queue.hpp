#pragma once

#include <functional>

#include "carom/io/chunk_file.hpp"
#include "carom/io/codec.hpp"
#include "carom/parallel/workers.hpp"

namespace carom {

/// Writes chunks in their order, but gathers those that can wait, to encode and compress them side by side.
class ChunkQueue {
public:
    /// The caller flushes and commits the file, which must outlive the queue.
    ChunkQueue(OutputFile& file, std::uint32_t format, const Workers& workers);

    /// Writes the chunks that wait, and then this one.
    void write(ChunkKind kind, std::uint64_t first_step, std::uint64_t last_step, std::string_view payload);

    /// `value` holds no mesh, and about `items` particles or events.
    template <typename Value>
    void write_soon(ChunkKind kind, std::uint64_t first_step, std::uint64_t last_step, Value value, std::size_t items) {
        add({kind, first_step, last_step, [value = std::move(value)](Encoder& encoder) { encoder.put(value); }}, items);
    }

private:
    struct Waiting {
        ChunkKind kind;
        std::uint64_t first_step, last_step;
        std::function<void(Encoder&)> encode;
    };

    struct Packed {
        ChunkKind kind{};
        std::uint64_t first_step = 0, last_step = 0;
        std::string bytes;
    };

    struct alignas(128) ThreadState {
        Encoder encoder;
        Compressor compressor{1};
    };

    void add(Waiting chunk, std::size_t items);
    void pack_waiting();
    void write_packed();
    void write_waiting();

    ChunkWriter file_;
    Workers workers_;
    std::vector<ThreadState> thread_states_;  ///< One a thread.
    std::vector<Waiting> waiting_;
    std::vector<Packed> packed_;  ///< They come before those that wait.
    std::size_t waiting_items_ = 0;
};

}  // namespace carom
