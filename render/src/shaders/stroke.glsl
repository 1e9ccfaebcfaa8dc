// A line of a fixed width on the screen, with round ends. One of no length is a dot.

#ifdef VERTEX

layout(location = 0) in vec3 from;
layout(location = 1) in vec3 to;
layout(location = 2) in float width;
layout(location = 3) in vec4 paint;

noperspective out vec2 place;  // In pixels, along and across the line from its start.
flat out vec2 size;            // The length and the half width.
flat out vec4 colour;

// Cuts a line back to what lies behind a plane, and returns whether any of it is left.
bool trim(inout vec3 a, inout vec3 b, vec4 plane) {
    float from = dot(plane, vec4(a, 1)), to = dot(plane, vec4(b, 1));
    vec3 crossing = mix(a, b, from / (from - to));
    if (from > 0.0) a = crossing;
    if (to > 0.0) b = crossing;
    return min(from, to) <= 0.0;
}

// A line that lies on a surface would flicker, so it is drawn a few pixels nearer.
vec3 project(vec3 point) {
    vec4 projected = projection * vec4(point - sight_line(point) * 3.0 * dot_size * pixel_at(point), 1);
    return projected.xyz / projected.w;
}

void main() {
    vec3 a = (from_frame * vec4(from, 1)).xyz, b = (from_frame * vec4(to, 1)).xyz;
    bool hidden = !trim(a, b, clip) || !(orthographic || trim(a, b, vec4(0, 0, 1, 0.02)));
    vec3 start = project(a), end = project(b);

    vec2 span = (end.xy - start.xy) * viewport * 0.5;
    size = vec2(length(span), 0.5 * width * dot_size);
    vec2 along = size.x > 1e-3 ? span / size.x : vec2(1, 0);
    vec2 side = corner(gl_VertexID);
    vec2 margin = side * (size.y + 1.0);
    vec2 shift = along * margin.x + vec2(-along.y, along.x) * margin.y;

    place = margin + vec2(side.x > 0.0 ? size.x : 0.0, 0);
    colour = paint;
    gl_Position = hidden ? vec4(0, 0, 2, 1) : vec4((side.x > 0.0 ? end : start) + vec3(2.0 * shift / viewport, 0), 1);
}

#else

noperspective in vec2 place;
flat in vec2 size;
flat in vec4 colour;

void main() {
    float off = length(place - vec2(clamp(place.x, 0.0, size.x), 0));
    fragment = vec4(colour.rgb, colour.a * clamp(0.5 + size.y - off, 0.0, 1.0));
}

#endif
