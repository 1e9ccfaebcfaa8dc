// A collider's triangles. The wireframe is drawn on the faces, so it needs no lines of its own.

uniform mat4 from_model;
uniform int first_paint;  // Negative unless each triangle has a colour of its own.

#ifdef VERTEX

layout(location = 0) in vec3 model_point;
layout(location = 1) in vec3 model_normal;

out vec3 point, smooth_normal, weights;
flat out int triangle;

void main() {
    point = (from_model * vec4(model_point, 1)).xyz;
    smooth_normal = normalize(mat3(from_model) * model_normal);
    weights = vec3(equal(ivec3(gl_VertexID % 3), ivec3(0, 1, 2)));
    triangle = gl_VertexID / 3;
    gl_Position = projection * vec4(point, 1);
}

#else

uniform vec4 colour;
uniform uint id;
uniform bool see_through, selected, wireframe;

uniform samplerBuffer paints;

in vec3 point, smooth_normal, weights;
flat in int triangle;

// How much of this pixel lies on a side of its triangle.
float wire() {
    vec3 pixels = weights / max(fwidth(weights), 1e-9);
    return clamp(0.5 + 0.6 * dot_size - min(pixels.x, min(pixels.y, pixels.z)), 0.0, 1.0);
}

void main() {
#ifdef PICTURE
    float line = wireframe ? wire() : 0.0;
    vec3 normal = normalize(gl_FrontFacing ? smooth_normal : -smooth_normal);
    vec3 paint = selected ? mix(colour.rgb, selection_colour, 0.4) : colour.rgb;
    if (first_paint >= 0) paint = texelFetch(paints, first_paint + triangle).rgb;
    if (see_through) {
        // Like glass, it shows most where it turns away from the eye.
        float grazing = pow(1.0 - abs(dot(normal, sight_line(point))), 3.0);
        float opacity = (colour.a + (selected ? 0.08 : 0.0)) * (1.0 + 1.5 * grazing);
        fragment = mix(vec4(shade(paint, point, normal, 0.3, 1.0), opacity), vec4(paint, 0.45), line);
    } else {
        fragment = vec4(shade(paint, point, normal, 0.08, sunlight(point, normal)) * (1.0 - 0.5 * line), 1);
    }
#elif defined(PICK)
    picked = uvec2(collider_kind, id);
#endif
    if (is_cut(point)) discard;
}

#endif
