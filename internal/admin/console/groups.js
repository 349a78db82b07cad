import { get } from "./api.js";
import { propose } from "./dialogs.js";
import { $, button, element, visible } from "./dom.js";
import { count, number, short } from "./format.js";
import { filter, filtersOf, forgetGroup } from "./list.js";
import { keepFresh } from "./live.js";
import { table } from "./table.js";
import { chosen } from "./view.js";

const restMilliseconds = 3000;
const shownAtMost = 10;

// With the count and the digest, the server refuses if the members are no longer those that were confirmed.
function command({ verb, path, meaning, done }, noun, group) {
  const { filters } = group;
  const subject = { Consumer: group.consumer, Topic: group.topic, Kind: group.kind, Key: filters.key, Producer: group.producer, Error: group.error };
  const selection = { ...filters, group: group.group, count: group.count, digest: group.digest };
  const question = { verb: `${verb} ${count(group.count, noun)}`, subject, meaning, done };
  const node = button(`${verb} ${number(group.count)}…`, () => propose(path, selection, question), verb.toLowerCase());
  node.value = JSON.stringify([group.digest, filters]); // a button that differs is drawn again
  return node;
}

function members(id, group) {
  const isChosen = chosen(`${id}.group`) === group.group;
  const node = button("List", () => filter(id, { state: "", group: isChosen ? "" : group.group }), "members");
  node.ariaPressed = String(isChosen);
  return node;
}

function where({ consumer, topic, kind, state }) {
  if (consumer) return [short(consumer), element("small", {}, short(topic))];
  return kind ? [short(kind), element("small", {}, state === "failing" ? "still being retried" : "failed for good")] : short(topic);
}

// errorGroups counts the failures of the list id by their error. Each of commands acts on a whole group.
export function errorGroups(id, { path, noun, commands }) {
  const parent = $(`#${id} .groups`);
  const rows = table(parent, {
    columns: {
      Count: (group) => element("strong", {}, number(group.count)),
      Where: where,
      "Same error": (group) => visible(group.count === 1 ? group.example : group.error, { limit: 300 }),
      Actions: (group) => [members(id, group), ...commands.map((each) => command(each, noun, group))],
    },
    identify: (group) => group.group,
  });
  keepFresh(async () => {
    const filters = filtersOf(id);
    delete filters.state;
    const asked = JSON.stringify(filters);
    const listed = chosen(`${id}.group`);
    try {
      const groups = await get(path, filters);
      if (listed && !groups.some(({ group }) => group === listed)) forgetGroup(id, listed);
      const rest = groups.length - shownAtMost;
      const remark = rest > 0 ? `And ${count(rest, "smaller group")}: filter to reach them.` : "";
      rows.show(groups.slice(0, shownAtMost).map((group) => ({ ...group, filters })), remark, asked);
    } catch (error) {
      rows.fail(error, asked);
    }
  }, restMilliseconds);
}
