// The scene's own camera shots.

/** @import { LayerMaker, Moment } from "#moment" */

/** @param {Moment} moment */
function update(moment) {
  const table = moment.frame.table("camera");
  if (table.rows === 0) return;
  moment.shot = {
    eye: table.vector("eye", 0),
    target: table.vector("target", 0),
    fieldOfView: table.number("field_of_view", 0),
  };
}

/** @type {LayerMaker} */
export default function (_, recording) {
  return recording.has("camera") ? [{ name: "camera_shots", on: true, movesCamera: true, update }] : [];
}
