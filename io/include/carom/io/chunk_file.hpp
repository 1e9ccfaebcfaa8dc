#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/io/output_file.hpp"

struct ZSTD_CCtx_s;  // NOLINT(readability-identifier-naming)

// The container of a recording: a header, then compressed chunks, each under a checksum. See docs/recordings.md.
namespace carom {

enum class ChunkKind : std::uint32_t { scene = 1, mesh, scenery, checkpoint, frame, events, action, hashes, end };

struct Chunk {
    ChunkKind kind{};
    std::uint64_t first_step = 0, last_step = 0;
    std::uint64_t offset = 0;  ///< Of its header.
    std::uint64_t size = 0;    ///< Of its payload, compressed.
    std::uint64_t checksum = 0;
};

inline constexpr std::string_view recording_signature{
    "\x89"
    "CAROM\r\n"};

/// Turns payloads into what a chunk stores.
class Compressor {
public:
    /// The threads share only a payload of several megabytes.
    explicit Compressor(unsigned threads);

    /// The result lasts until the next call.
    [[nodiscard]] std::string_view compress(std::string_view payload);

private:
    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
    std::string buffer_;
    unsigned threads_;
};

class ChunkWriter {
public:
    /// The caller flushes and commits the file, which must outlive the writer.
    ChunkWriter(OutputFile& file, std::uint32_t format, unsigned threads = 1);

    void write(ChunkKind kind, std::uint64_t first_step, std::uint64_t last_step, std::string_view payload);
    /// `packed` comes from a `Compressor`.
    void write_compressed(ChunkKind kind, std::uint64_t first_step, std::uint64_t last_step, std::string_view packed);

private:
    void send(std::string_view bytes);

    OutputFile* file_;
    Compressor compressor_;
    std::uint64_t offset_ = 0;
};

/// Many threads may read at once.
class ChunkReader {
public:
    /// Checks the file's header and those of all whole chunks. Throws `InputError`.
    explicit ChunkReader(std::filesystem::path path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::uint32_t format() const { return format_; }
    /// A last chunk that was cut short, by the end of the file or by zeros, is left out.
    [[nodiscard]] std::span<const Chunk> chunks() const { return chunks_; }

    [[nodiscard]] std::string read(const Chunk& chunk) const;
    /// The payload as stored, after a test of its checksum.
    [[nodiscard]] std::string read_compressed(const Chunk& chunk) const;
    [[noreturn]] void fail_as_damaged(std::uint64_t offset, std::string_view cause) const;

private:
    void read_file_header(std::uint64_t file_size);
    [[nodiscard]] std::uint64_t start_of_zero_tail(std::uint64_t file_size) const;
    [[nodiscard]] std::string bytes_at(std::uint64_t offset, std::uint64_t count) const;

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
    std::uint32_t format_ = 0;
    std::vector<Chunk> chunks_;
};

}  // namespace carom
