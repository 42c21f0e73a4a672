// The state of what is selected.

import { byId, element } from "#dom";
import { contactsIn, DEEPEST } from "#layers/contacts";

/** @import { Moment } from "#moment" */
/** @import { Viewer } from "#viewer" */
/** @typedef {[string, string | number | number[]][]} Lines */

const DECIMALS = 4;
const CONTACTS = "Contacts";
/** By heading and key, since a graph's parameter may have any name. @type {Record<string, string>} */
const UNITS = {
  "Body position": "m",
  "Body rotation": "xyzw",
  "Body velocity": "m/s",
  "Body spin": "rad/s",
  "Body mass": "kg",
  "Joint position": "m",
  "Character position": "m",
  "Character rotation": "xyzw",
};

/** @type {(value: string | number | number[]) => string} */
function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join(", ");
  return typeof value === "string" ? value : String(Number(value.toFixed(DECIMALS)));
}

/** @type {(moment: Moment, name: string) => Map<string, Lines>} */
function stateOf(moment, name) {
  const { frame } = moment;
  const headings = moment.named(name).flatMap((thing) => Object.entries(thing.describe()));
  const groups = new Map(headings.map(([heading, lines]) => [heading, Object.entries(lines)]));
  const table = frame.table("properties");
  for (let row = 0; row < table.rows; row++) {
    if (table.text("owner", row) !== name) continue;
    const [group, value] = [table.text("group", row), table.number("value", row)];
    groups.set(group, [...(groups.get(group) ?? []), [table.text("key", row), Number.isNaN(value) ? "" : value]]);
  }
  const isWhole = frame.table("touching").step === frame.step;
  const contacts = contactsIn(frame, isWhole ? "touching" : DEEPEST).flatMap(({ names, depth }) => {
    const own = names.findIndex((body) => body === name || body.startsWith(`${name}/`));
    return own < 0 ? [] : [/** @type {Lines[0]} */ ([names[1 - own], depth])];
  });
  if (!isWhole && groups.has("Body")) contacts.push(["Steps with debug layers list all.", ""]);
  if (contacts.length > 0) groups.set(CONTACTS, contacts);
  return groups;
}

/** @type {(heading: string, key: string, value: Lines[0][1]) => string} */
const unitOf = (heading, key, value) =>
  heading === CONTACTS && value !== "" ? "mm deep" : (UNITS[`${heading} ${key}`] ?? "");

/** @param {Viewer} viewer */
export function mountInspector(viewer) {
  const follow = byId("follow", HTMLInputElement);
  follow.onchange = () => {
    viewer.isFollowing = follow.checked;
    return viewer.redraw();
  };
  viewer.listeners.push((moment) => {
    const { selected } = viewer;
    byId("inspector", HTMLElement).hidden = selected === undefined;
    if (selected === undefined) return;
    follow.checked = viewer.isFollowing;
    byId("selected", HTMLElement).textContent = selected;
    const groups = [...stateOf(moment, selected)].flatMap(([heading, lines]) => [
      element("h3", {}, heading),
      element(
        "dl",
        {},
        ...lines.flatMap(([key, value]) => [
          element("dt", {}, key),
          element("dd", {}, shown(value)),
          element("dd", { className: "unit" }, unitOf(heading, key, value)),
        ]),
      ),
    ]);
    byId("state", HTMLElement).replaceChildren(...(groups.length > 0 ? groups : ["It is not shown at this step."]));
  });
}
