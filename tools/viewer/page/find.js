// The box that finds a thing by its name.

import { byId } from "#dom";

/** @import { Viewer } from "#viewer" */

/** @type {(name: string) => string} */
const folded = (name) => name.normalize().toLowerCase().replaceAll(/\s/g, "");

/**
 * The name as typed, or else one that differs in case and spaces, whole or after its owner's, or else the first
 * that holds the text.
 * @type {(names: string[], text: string) => string | undefined}
 */
const match = (names, text) =>
  names.find((name) => name === text) ??
  names.find((name) => folded(name) === folded(text)) ??
  names.find((name) => folded(name).endsWith(`/${folded(text)}`)) ??
  names.find((name) => folded(name).includes(folded(text)));

/** @param {Viewer} viewer */
export function mountFind(viewer) {
  const [box, answer] = [byId("find", HTMLInputElement), byId("found", HTMLOutputElement)];
  const names = () => [...new Set(viewer.moment?.things.map((thing) => thing.name))];
  const joints = () => viewer.moment?.joints().map((joint) => joint.name) ?? [];
  function find() {
    if (folded(box.value) === "") return;
    const name = match([...names(), ...joints()], box.value);
    answer.value = name === undefined ? "Not found at this step" : "";
    if (name === undefined) return;
    viewer.takeCamera();
    viewer.isFollowing = true;
    void viewer.select(name);
    box.blur();
  }
  box.onfocus = () => {
    const list = byId("names", HTMLElement);
    list.replaceChildren();
    for (const name of names()) list.append(new Option(name));
  };
  box.oninput = () => (answer.value = "");
  box.onchange = find;
  // The same text again is no change.
  box.onkeydown = ({ key }) => void (key === "Enter" && find());
}
