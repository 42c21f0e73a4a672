// A camera that orbits a target.

import {
  add,
  basis,
  clamp,
  length,
  multiply,
  normalise,
  perspective,
  scale,
  subtract,
  transform,
  viewFrom,
} from "#maths";

/** @import { Vector } from "#maths" */
/** @typedef {{ eye: Vector, target: Vector, fieldOfView: number }} Shot */
/** @typedef {ReturnType<typeof viewOf>} View */

/** Radians. */
const FIELD_OF_VIEW = 0.7;
const FIRST_YAW = 0.55;
const FIRST_PITCH = 0.42;
const STEEPEST = 1.55;
/** In distances from the eye to its target. */
const NEAR = 0.02;
/** A ball around a scene is mostly empty, so the first view is a little nearer than one that holds it all. */
const FRAMING = 0.85;
/** Metres. */
const DISTANCES = [0.01, 1e5];

export class Camera {
  target = [0, 0, 0];
  yaw = FIRST_YAW;
  pitch = FIRST_PITCH;
  distance = 10;

  /**
   * Stands where these balls just fit.
   * @param {{ position: Vector, radius: number }[]} balls
   */
  frame(balls) {
    const finite = balls.filter(({ position }) => position.every(Number.isFinite));
    [this.yaw, this.pitch] = [FIRST_YAW, FIRST_PITCH];
    if (finite.length === 0) return;
    /** @type {(side: number, axis: number) => number} */
    const edge = (side, axis) =>
      side * finite.reduce((most, ball) => Math.max(most, side * ball.position[axis] + ball.radius), -Infinity);
    this.target = [0, 1, 2].map((axis) => (edge(-1, axis) + edge(1, axis)) / 2);
    const reach = finite.reduce(
      (most, ball) => Math.max(most, length(subtract(ball.position, this.target)) + ball.radius),
      0,
    );
    this.distance = (FRAMING * reach) / Math.tan(FIELD_OF_VIEW / 2);
    this.zoom(1);
  }

  /**
   * @param {number} across In radians.
   * @param {number} down
   */
  orbit(across, down) {
    this.yaw -= across;
    this.pitch = clamp(this.pitch + down, -STEEPEST, STEEPEST);
  }

  /**
   * @param {number} across In heights of the view.
   * @param {number} down
   */
  pan(across, down) {
    const [[right, up], height] = [basis(this.#back()), 2 * this.distance * Math.tan(FIELD_OF_VIEW / 2)];
    this.target = add(this.target, subtract(scale(up, down * height), scale(right, across * height)));
  }

  /** @param {number} factor */
  zoom(factor) {
    this.distance = clamp(this.distance * factor, DISTANCES[0], DISTANCES[1]);
  }

  /** @param {Shot} shot */
  standAs({ eye, target }) {
    const [x, y, z] = subtract(eye, target);
    Object.assign(this, {
      target,
      yaw: Math.atan2(x, z),
      pitch: Math.atan2(y, Math.hypot(x, z)),
      distance: Math.hypot(x, y, z),
    });
  }

  /** @returns {Shot} */
  shot() {
    return {
      eye: add(this.target, scale(this.#back(), this.distance)),
      target: this.target,
      fieldOfView: FIELD_OF_VIEW,
    };
  }

  #back() {
    const level = Math.cos(this.pitch);
    return [Math.sin(this.yaw) * level, Math.sin(this.pitch), Math.cos(this.yaw) * level];
  }
}

/**
 * @param {Shot} shot
 * @param {HTMLElement} canvas
 */
export function viewOf({ eye, target, fieldOfView }, { clientWidth: width, clientHeight: height }) {
  const distance = Math.max(length(subtract(eye, target)), DISTANCES[0]);
  const [right, up, back] = basis(normalise(subtract(eye, target)));
  const toClip = multiply(perspective(fieldOfView, width / height, NEAR * distance), viewFrom(eye, [right, up, back]));
  const spread = scale([width / height, 1], Math.tan(fieldOfView / 2));
  /**
   * Where a point is on the canvas, in CSS pixels, unless it is behind the eye.
   * @param {Vector} point
   */
  const project = (point) => {
    const [x, y, , depth] = transform(toClip, [...point, 1]);
    return depth > 0 ? [((1 + x / depth) * width) / 2, ((1 - y / depth) * height) / 2] : undefined;
  };
  const uniforms = { toClip, eye, target, right, up, back, spread, range: distance, viewport: [width, height] };
  return { target, distance, toClip, project, uniforms };
}
