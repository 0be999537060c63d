// Text reaches the page only as text nodes. The page's policy forbids every way of parsing it as markup.
const PAGE = 200;
const LEADING_LANES = ["user", "agent", "client", "gateway"];

const [list, more, count] = ["cases", "more", "count"].map((id) => document.getElementById(id));
const search = document.querySelector("input");
const gates = [...document.querySelectorAll("button")].filter((button) => button.dataset.gate);
const details = document.querySelectorAll("script.details");
const cases = JSON.parse(document.getElementById("index").textContent).map((item, at) => ({ ...item, at }));
let matching = cases;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const line = (text) => element("div", /^\+\d/.test(text) ? "gain" : /^-\d/.test(text) ? "loss" : "", text);

/** An arrow from the caller's lane to the callee's. Each lane is two columns, so that arrows end at its middle. */
function arrow(event, lanes) {
  const [from, to] = [lanes.indexOf(event.from), lanes.indexOf(event.to)];
  const made = element("i", from < to ? "arrow" : "arrow back");
  made.style.gridColumn = `${2 * Math.min(from, to) + 2} / ${2 * Math.max(from, to) + 2}`;
  made.setAttribute("role", "img");
  made.setAttribute("aria-label", `${event.from} to ${event.to}`);
  return made;
}

function eventRow(event, lanes, isFirstBad) {
  const { faults = [], notes = [], money = [] } = event;
  const words = element(
    "div",
    "words",
    element("code", "", event.call),
    event.trouble && element("span", "trouble", event.trouble),
    ...faults.map((fault) => element("span", "tag fault", `fault ${fault}`)),
    isFirstBad && element("span", "tag culprit", "first bad action"),
    event.signed && element("div", "decoded", event.signed),
    ...money.map(line),
    ...notes.map((note) => element("div", "note", note)),
  );
  const kind = isFirstBad ? "first-bad" : faults.length ? "faulted" : event.signed ? "signed" : "";
  const track = element("div", "lanes", arrow(event, lanes));
  return element("div", `event ${kind}`, element("time", "", event.at), track, words);
}

function timeline(events, firstBad) {
  const parties = new Set(events.flatMap((event) => [event.from, event.to]));
  const lanes = [...new Set([...LEADING_LANES.filter((lane) => parties.has(lane)), ...parties])];
  const names = element("div", "lanes", ...lanes.map((lane) => element("b", "", lane)));
  const made = element("div", "timeline", element("div", "event head", element("time", "", "time"), names));
  made.style.setProperty("--lanes", String(lanes.length));
  for (const [at, event] of events.entries()) made.append(eventRow(event, lanes, at === firstBad));
  return made;
}

function body(at) {
  const { problems, facts, events, first_bad } = JSON.parse(details[at].textContent);
  const fact = ([label, lines]) => [
    element("dt", "", label),
    element("dd", "", ...(lines.length ? lines : ["none"]).map(line)),
  ];
  return element(
    "div",
    "body",
    ...problems.map((problem) => element("p", "problem", problem)),
    element("dl", "facts", ...facts.flatMap(fact)),
    events.length && timeline(events, first_bad),
  );
}

function caseRow(item) {
  const summary = element(
    "summary",
    "",
    element("span", "tag verdict", item.verdict),
    element("span", "name", item.name, element("small", "", item.place)),
    element("span", "quiet", [item.control && "control", item.gate, item.outcome].filter(Boolean).join(" · ")),
  );
  const row = element("details", item.verdict, summary);
  row.addEventListener("toggle", () => row.append(body(item.at)), { once: true });
  return row;
}

function showMore() {
  list.append(...matching.slice(list.childElementCount, list.childElementCount + PAGE).map(caseRow));
  more.hidden = list.childElementCount === matching.length;
  count.textContent = `${list.childElementCount} of ${cases.length} shown`;
}

function filter() {
  const gate = gates.find((button) => button.ariaPressed === "true")?.dataset.gate;
  const wanted = search.value.toLowerCase();
  const has = (item) => [item.name, item.place, item.gate, item.verdict].join("\n").toLowerCase().includes(wanted);
  matching = cases.filter((item) => (!gate || item.gate === gate) && has(item));
  list.replaceChildren();
  showMore();
}

for (const gate of gates) {
  gate.addEventListener("click", () => {
    for (const other of gates) other.ariaPressed = String(other === gate && other.ariaPressed !== "true");
    filter();
  });
}
search.addEventListener("input", filter);
more.addEventListener("click", showMore);
showMore();
list.querySelector("details.fail, details.error")?.setAttribute("open", "");
