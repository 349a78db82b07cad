import { get } from "./api.js";
import { act, confirmed } from "./dialogs.js";
import { $, button, element, visible } from "./dom.js";
import { count, number, short } from "./format.js";
import { heldMeans } from "./held.js";
import { filter, filtersOf } from "./list.js";
import { keepFresh } from "./live.js";
import { table } from "./table.js";
import { chosen } from "./view.js";

const restMilliseconds = 3000;
const shownAtMost = 10;

// With the count and the digest, the server refuses if the members are no longer those that were confirmed.
function command({ verb, path, means, done }, noun, group) {
  const { filters } = group;
  const node = button(`${verb} ${number(group.count)}…`, async () => {
    const subject = { Consumer: group.consumer, Topic: group.topic, Kind: group.kind, Key: filters.key, Producer: group.producer, Error: group.error };
    const held = heldMeans[group.state]?.[verb.toLowerCase()];
    if (await confirmed({ verb: `${verb} ${count(group.count, noun)}`, subject, meaning: held ? `This holds for each of them. ${held}` : means })) {
      await act(path, { ...filters, group: group.group, count: group.count, digest: group.digest }, done);
    }
  }, verb.toLowerCase());
  node.value = JSON.stringify([group.digest, filters]); // a button that differs is drawn again
  return node;
}

function members(id, state, group) {
  const isChosen = chosen(`${id}.group`) === group.group;
  const node = button("List", () => filter(id, { state, group: isChosen ? "" : group.group }), "members");
  node.ariaPressed = String(isChosen);
  return node;
}

// errorGroups counts the failures of the list id by their error. Each of commands acts on a whole group.
// state is that of the members, unless the list shows them by default.
export function errorGroups(id, { path, state = "", noun, commands }) {
  const parent = $(`#${id} .groups`);
  const rows = table(parent, {
    columns: {
      Count: (group) => element("strong", {}, number(group.count)),
      Where: (group) => (group.consumer ? [short(group.consumer), element("small", {}, short(group.topic))] : short(group.kind ?? group.topic)),
      "Same error": (group) => visible(group.count === 1 ? group.example : group.error, { limit: 300 }),
      Actions: (group) => [members(id, state, group), ...commands.map((each) => command(each, noun, group))],
    },
    identify: (group) => group.group,
  });
  keepFresh(async () => {
    const filters = filtersOf(id);
    delete filters.state;
    const asked = JSON.stringify(filters);
    try {
      const groups = await get(path, filters);
      const rest = groups.length - shownAtMost;
      const remark = rest > 0 ? `And ${count(rest, "smaller group")}: filter to reach them.` : "";
      rows.show(groups.slice(0, shownAtMost).map((group) => ({ ...group, filters })), remark, asked);
    } catch (error) {
      rows.fail(error, asked);
    }
  }, restMilliseconds);
}
