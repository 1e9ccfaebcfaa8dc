// A ball is drawn as an impostor: one square that faces the eye. Each of its pixels casts a ray at the true sphere, and
// takes the depth at which it hits.

#ifdef VERTEX

layout(location = 0) in vec4 sphere;
layout(location = 1) in vec4 turn;
layout(location = 2) in vec4 paint;
layout(location = 3) in uint particle;

uniform bool see_through;  // Whether this pass draws the translucent balls or the opaque ones.

out vec3 offset;  // From the centre, in radii.
flat out vec4 ball, ball_turn, colour;
flat out float pixels;  // The radius in pixels.
flat out uint id;

#ifdef PICTURE
const float least_radius = 1.6;  // In interface points, so that a point stays visible.
#elif defined(PICK)
const float least_radius = 4.0;
#else
const float least_radius = 0.0;
#endif

void main() {
    vec3 centre = (from_frame * vec4(sphere.xyz, 1)).xyz;
    float pixel = pixel_at(centre);
    float radius = max(sphere.w * ball_scale * length(from_frame[0].xyz), least_radius * dot_size * pixel);

    // In perspective the square must cover the cone of sight lines that graze the ball, and a pixel more to blend.
    float grazing = orthographic ? 0.0 : radius * radius / dot(centre, centre);
    vec2 reach = corner(gl_VertexID) * (inversesqrt(1.0 - grazing) + pixel / radius);
    vec3 ahead = sight_line(centre);
    vec3 right = normalize(cross(ahead, vec3(0, 1, 0)));
    offset = right * reach.x + cross(right, ahead) * reach.y;

    bool hidden = is_cut(centre) || pixel <= 0.0 || radius == 0.0 || grazing >= 1.0;
    hidden = hidden || paint.a == 0.0 || (paint.a < 1.0) != see_through;
    gl_Position = hidden ? vec4(0, 0, 2, 1) : projection * vec4(centre + offset * radius, 1);
    ball = vec4(centre, radius);
    ball_turn = turn;
    colour = paint;
    pixels = radius / pixel;
    id = particle;
}

#else

in vec3 offset;
flat in vec4 ball, ball_turn, colour;
flat in float pixels;
flat in uint id;

// Darkens every other octant of the ball, which shows a turn about any axis.
float spin_mark(vec3 normal) {
    if (dot(ball_turn, ball_turn) < 0.5) return 0.95;
    vec3 own = normalize(normal * mat3(from_frame));
    own += 2.0 * cross(ball_turn.xyz, cross(ball_turn.xyz, own) - ball_turn.w * own);
    vec3 side = clamp(own * pixels, -1.0, 1.0);
    return 1.0 - 0.1 * smoothstep(3.0, 8.0, pixels) * (1.0 + side.x * side.y * side.z);
}

void main() {
    vec3 ray = sight_line(ball.xyz + offset * ball.w);
    vec3 closest = offset - ray * dot(offset, ray);
    float miss = length(closest);
    float coverage = clamp(0.5 + (1.0 - miss) * pixels, 0.0, 1.0);
    if (coverage < 0.1) discard;

    vec3 normal = normalize(closest - ray * sqrt(max(1.0 - miss * miss, 0.0)));
    vec3 point = ball.xyz + normal * ball.w;
    gl_FragDepth = depth_of(point);

#ifdef PICTURE
    vec3 lit = shade(colour.rgb * spin_mark(normal), point, normal, 0.35, sunlight(point, normal));
    // A ball of a few pixels is drawn flat, as shading would only make it dim.
    fragment = vec4(mix(colour.rgb, lit, smoothstep(0.5, 3.0, pixels / dot_size)), coverage * colour.a);
#elif defined(PICK)
    picked = uvec2(particle_kind, id);
#endif
}

#endif
