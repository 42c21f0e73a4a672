// Recordings as glTF: Khronos' validator accepts them, and they play as the run went.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import validator from "gltf-validator";
import { DATA, execute, greatestDistance, GROUND, ROOT, scratch, sinew, writeJson } from "./support.js";

const GLB = scratch("baked.glb");
const JSON_START = 20;

async function bake(scene, ...flags) {
  sinew("run", scene, "--record", GLB, ...flags);
  const bytes = readFileSync(GLB);
  const { issues } = await validator.validateBytes(new Uint8Array(bytes), { maxIssues: 0 });
  assert.deepEqual(issues.messages.filter(({ severity }) => severity === 0).slice(0, 5), []);
  return JSON.parse(bytes.subarray(JSON_START, JSON_START + bytes.readUInt32LE(12)));
}

const poseAt = (step) => JSON.parse(sinew("pose", GLB, "--clip", 0, "--time", step / 60, "--vertices", "--json"));

test("large, empty and still scenes are valid", async () => {
  await bake("thousand", "--steps", 70);
  await bake(join(ROOT, "sim/tests/everything.toml"));
  await bake(writeJson("empty", {}));
  await bake("pyramid", "--steps", 0);
});

test("bodies are where the trace has them, and a removed one vanishes", async () => {
  const box = (name, x) => ({
    name,
    position: [x, 2, 0],
    velocity: [1, 0, 0],
    shape: { type: "box", half_extents: [0.2, 0.3, 0.4] },
  });
  const scene = writeJson("boxes", {
    bodies: [GROUND, box("kept", 0), box("gone", 3)],
    actions: [{ step: 100, target: "gone", remove: true }],
  });
  const { nodes } = await bake(scene, "--steps", 140, "--trace", scratch("trace.csv"));
  const [kept, gone] = ["kept", "gone"].map((name) => nodes.findIndex((node) => node.name === name));
  for (const step of [0, 30, 64, 99, 100, 140]) {
    const [pose, rows] = [poseAt(step), readFileSync(scratch("trace.csv"), "utf8").split("\n")];
    const traced = rows
      .find((row) => row.startsWith(`${step},kept,`))
      .split(",")
      .slice(2, 5)
      .map(Number);
    assert.ok(greatestDistance(pose.nodes[kept], traced) < 1e-5);
    const corners = pose.meshes.find((mesh) => mesh.node === gone).positions;
    assert.equal(
      greatestDistance(
        corners.flat(),
        corners.flatMap(() => pose.nodes[gone]),
      ) < 1e-3,
      step >= 100,
    );
  }
});

test("characters keep their textures, and are skinned as in the run", async () => {
  const files = ["CesiumMan.glb", "Knight.glb", "RobotExpressive.glb", "AnimatedMorphCube.glb", "CesiumMan.glb"];
  const characters = files.map((file, index) => ({
    file: join(DATA, "gltf", file),
    clip: 0,
    position: [4 * index, 0, 0],
    scale: 1.5,
    turn_rate: 1,
    skin: true,
  }));
  const scene = writeJson("characters", { characters });
  const { images } = await bake(scene, "--steps", 80);
  assert.equal(images.length, 2);

  // The two list their vertices in different orders, which sorting along each axis undoes.
  const sorted = (points) => {
    const axes = [0, 1, 2].map((axis) => Float64Array.from(points, (point) => point[axis]).sort());
    return points.flatMap((_, at) => axes.map((numbers) => numbers[at]));
  };
  const run = JSON.parse(execute("examples/cpu_positions", scene, 70)).parts.flat();
  assert.ok(greatestDistance(sorted(poseAt(70).meshes.flatMap((mesh) => mesh.positions)), sorted(run)) < 1e-3);
});
