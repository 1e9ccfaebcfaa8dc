#pragma once

#include <glad/gl.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "carom/math/transform.hpp"
#include "carom/render/camera.hpp"
#include "carom/render/palette.hpp"

// Types that own OpenGL's objects. Each must be destroyed before its context is.
namespace carom::render::gl {

/// Loads the OpenGL functions of the current context. Returns false if it is older than OpenGL 3.3.
[[nodiscard]] bool load(GLADloadfunc find);

template <auto& Create, auto& Destroy>
class Object {
public:
    Object() { Create(1, &name_); }
    Object(Object&& other) noexcept : name_(std::exchange(other.name_, 0)) {}
    Object& operator=(Object&& other) noexcept {
        std::swap(name_, other.name_);
        return *this;
    }
    ~Object() { Destroy(1, &name_); }

    [[nodiscard]] GLuint name() const { return name_; }

private:
    GLuint name_ = 0;
};

using Buffer = Object<glGenBuffers, glDeleteBuffers>;
using Texture = Object<glGenTextures, glDeleteTextures>;
using VertexArray = Object<glGenVertexArrays, glDeleteVertexArrays>;
using Framebuffer = Object<glGenFramebuffers, glDeleteFramebuffers>;
using Renderbuffer = Object<glGenRenderbuffers, glDeleteRenderbuffers>;

/// One field of the structs that a vertex shader reads.
struct Attribute {
    std::size_t offset = 0;
    GLint count = 1;
    GLenum type = GL_FLOAT;
    bool normalized = false;
};

/// An array of structs on the graphics card, with one struct for each vertex or for each instanced square.
class Array {
public:
    enum class Each : std::uint8_t { vertex, square };

    Array(Each each, std::size_t stride, std::span<const Attribute> attributes);

    void upload(std::span<const std::byte> bytes);
    /// Returns the number of draw calls made: one, or none if the array is empty.
    [[nodiscard]] int draw() const;
    /// Draws these vertices once for each struct of `instances`, whose attributes follow their own.
    [[nodiscard]] int draw_for_each(const Array& instances) const;

private:
    /// Adds the attributes to the vertex array that is bound, from location `first` on.
    void bind_attributes(GLuint first) const;

    std::vector<Attribute> attributes_;
    VertexArray layout_;
    Buffer buffer_;
    Each each_;
    std::size_t stride_, count_ = 0, capacity_ = 0;
};

/// Both stages of a shader, which share one source.
class Program {
public:
    /// The source is compiled with a macro named `pass` defined, such as PICTURE.
    Program(const char* source, const char* pass);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program() { glDeleteProgram(name_); }

    void use() const { glUseProgram(name_); }
    void set(const char* uniform, bool value) const { glUniform1i(find(uniform), GLint(value)); }
    void set(const char* uniform, int value) const { glUniform1i(find(uniform), value); }
    void set(const char* uniform, std::uint32_t value) const { glUniform1ui(find(uniform), value); }
    void set(const char* uniform, double value) const { glUniform1f(find(uniform), float(value)); }
    void set(const char* uniform, Rgba value) const;
    void set(const char* uniform, const Transformd& value) const;

private:
    [[nodiscard]] GLint find(const char* uniform) const { return glGetUniformLocation(name_, uniform); }

    GLuint name_;
};

/// A colour and a depth buffer to draw into.
class Target {
public:
    /// Makes this the target of drawing. Its buffers are allocated again if the size or the format has changed.
    void bind(Size size, GLenum format, int samples = 0);
    [[nodiscard]] GLuint name() const { return framebuffer_.name(); }

private:
    Framebuffer framebuffer_;
    Renderbuffer colour_, depth_;
    Size size_{0, 0};
    int samples_ = 0;
};

[[nodiscard]] std::array<float, 16> matrix(const Transformd& transform);
[[nodiscard]] std::array<float, 4> floats(Rgba colour);

}  // namespace carom::render::gl
