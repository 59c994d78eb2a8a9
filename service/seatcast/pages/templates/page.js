"use strict";
const language = document.documentElement.lang;
const collator = new Intl.Collator(language, { numeric: true });
const numbers = new Intl.NumberFormat(language, { numberingSystem: "latn" });
const plurals = new Intl.PluralRules(language);
const dialog = document.querySelector("dialog");
const notice = document.querySelector("#newer button");
const embedded = document.body.classList.contains("embedded");
// A saved page, or a frame in a strict sandbox, cannot ask the service for anything.
const connected = origin !== "null" && location.protocol.startsWith("http");
const MOST_ZOOM = 8;
// What the reader has chosen, which outlives each update.
const state = history.state ?? { tables: {}, coalition: [], zoom: 1, card: null };

const current = () => document.getElementById("page");
const filled = (text, values) => text.replace(/\{(\w+)\}/g, (blank, name) => values[name] ?? blank);
const words = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f'’]/g, "").replace(/ß/g, "ss").replace(/&/g, " and ").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

function part(html, selector) {
  // Without its head, whose style the page's policy might refuse.
  const template = document.createElement("template");
  template.innerHTML = html.slice(html.indexOf("<body"), html.lastIndexOf("<script>"));
  return template.content.querySelector(selector);
}

function setUpTable(box) {
  const table = box.querySelector("table");
  const search = box.querySelector("input");
  const [more, status] = box.querySelector(".more").children;
  const heads = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  const chosen = (state.tables[table.id] ??= { search: "", expanded: false, column: null, rising: false });
  const text = (node) => [...node.querySelectorAll("a, bdi, small")].map((one) => one.textContent).join(" ");

  // 0 for a name that is the whole of what was typed, and more for each looser match.
  function distance(row, wanted) {
    const name = (row.name ??= words(row.querySelector("a, bdi").textContent));
    const all = (row.all ??= words(`${text(row)} ${row.dataset.also ?? ""}`));
    const starts = (known) => wanted.every((word) => known.some((one) => one.startsWith(word)));
    const joined = wanted.join("");
    return [name.join("") === joined, starts(name), name.join("").includes(joined), starts(all)].indexOf(true);
  }

  function sort() {
    const key = ({ cells }) => cells[chosen.column].dataset.sort ?? cells[chosen.column].textContent;
    const compare = heads[chosen.column].classList.contains("text") ? collator.compare : (a, b) => a - b;
    rows.sort((a, b) => compare(key(a), key(b)) * (chosen.rising ? 1 : -1));
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[chosen.column].setAttribute("aria-sort", chosen.rising ? "ascending" : "descending");
  }

  function show() {
    const wanted = words(chosen.search);
    const distances = new Map(rows.map((row) => [row, wanted.length ? distance(row, wanted) : 0]));
    const found = rows.filter((row) => distances.get(row) >= 0).sort((a, b) => distances.get(a) - distances.get(b));
    const first = Number(box.dataset.first);
    const short = found.length <= first + 2;
    const shown = new Set(chosen.expanded || short ? found : found.slice(0, first));
    for (const row of rows) row.hidden = !shown.has(row);
    table.tBodies[0].prepend(...shown);
    const count = numbers.format(found.length);
    more.hidden = short;
    more.textContent = chosen.expanded ? box.dataset.fewer : filled(box.dataset.all, { count });
    more.setAttribute("aria-expanded", chosen.expanded);
    status.textContent = wanted.length ? filled(box.dataset.found, { count }) : "";
  }

  heads.forEach((head, column) =>
    head.addEventListener("click", () => {
      chosen.rising = chosen.column === column ? !chosen.rising : head.classList.contains("text");
      chosen.column = column;
      sort();
      show();
    }),
  );
  if (search) search.value = chosen.search;
  search?.addEventListener("input", () => {
    chosen.search = search.value;
    show();
  });
  more.addEventListener("click", () => {
    chosen.expanded = !chosen.expanded;
    show();
  });
  if (heads[chosen.column]) sort();
  show();
}

async function unpack({ seats, address }) {
  const packed = seats ? new Response(Uint8Array.from(atob(seats), (letter) => letter.charCodeAt(0))) : await fetch(address);
  return new Int16Array(await new Response(packed.body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

function describe(seats, chance, said, final) {
  seats.sort();
  const [low, median, high] = [0.05, 0.5, 0.95].map((part) => seats[Math.ceil(part * seats.length) - 1]);
  // Halves go to the even number, as they do on the server.
  const nearest = (100 * chance) % 2 === 0.5 ? Math.floor(100 * chance) : Math.round(100 * chance);
  const odds = said.chances[chance < 0.01 ? 0 : chance > 0.99 ? 100 : nearest];
  const verdict = final ? (chance ? said.majority : said.none) : filled(said.chance, { chance: odds });
  const together = filled(said.seats[plurals.select(median)] ?? said.seats.other, { count: numbers.format(median) });
  const values = { seats: together, low: numbers.format(low), high: numbers.format(high) };
  const [before, after = ""] = filled(low < high ? said.range : said.sure, values).split("{verdict}");
  return [before, Object.assign(document.createElement("b"), { textContent: verdict }), after];
}

function setUpBuilder(builder) {
  const boxes = [...builder.querySelectorAll("input")];
  const bars = builder.querySelectorAll(".meter span");
  const output = builder.querySelector("output");
  let unpacked;

  async function answer() {
    state.coalition = boxes.filter((box) => box.checked).map((box) => box.value);
    boxes.forEach((box, side) => (bars[side].style.width = box.checked ? `${100 * bars[side].dataset.share}%` : "0"));
    const typical = builder.querySelector(".typical");
    const count = numbers.format(boxes.reduce((sum, box, side) => sum + box.checked * bars[side].dataset.seats, 0));
    typical?.replaceChildren(state.coalition.length ? filled(typical.dataset.words, { count }) : typical.dataset.unchosen);
    const table = await (unpacked ??= unpack(builder.dataset).catch(() => (unpacked = null)));
    if (!table || !state.coalition.length) return output.replaceChildren(output.dataset[table ? "unchosen" : "failed"]);
    const draws = table.length / (boxes.length + 2);
    const row = (number) => table.subarray(number * draws, (number + 1) * draws);
    const [seats, sitting, casting] = [new Int16Array(draws), row(boxes.length), row(boxes.length + 1)];
    boxes.forEach((box, side) => box.checked && row(side).forEach((won, draw) => (seats[draw] += won)));
    const majorities = seats.filter((held, draw) => 2 * held + (boxes[casting[draw]]?.checked ?? 0) > sitting[draw]);
    output.replaceChildren(...describe(seats, majorities.length / draws, JSON.parse(builder.dataset.words), "final" in builder.dataset));
  }

  for (const box of boxes) box.checked = state.coalition.includes(box.value);
  builder.addEventListener("change", answer);
  if (state.coalition.length) answer();
}

function setUpReadout(readout) {
  const figure = readout.parentElement;
  const slider = figure.querySelector("input");
  const at = readout.dataset.at.split(" ").map(Number);
  const labels = readout.dataset.labels.split("\n");
  const figures = readout.dataset.figures.split("\n").map((line) => line.split("|"));
  const plots = [...figure.querySelectorAll(".plot")].map((plot) => {
    const cursor = plot.parentNode.appendChild(plot.cloneNode());
    Object.entries({ class: "cursor", width: 1, fill: "currentColor", opacity: 0.4 }).forEach(([name, value]) => cursor.setAttribute(name, value));
    return [plot, cursor];
  });

  // Room for the widest figure, so that the keys stay put as the reader moves along.
  const cells = readout.querySelectorAll("b");
  figures.forEach((line, number) => (cells[number].style.minWidth = `${Math.max(...line.map((text) => text.length)) + 0.2}ch`));

  function show(point) {
    slider.value = point;
    slider.setAttribute("aria-valuetext", labels[point]);
    readout.querySelector("output").textContent = labels[point];
    figures.forEach((line, number) => (cells[number].textContent = line[point]));
    for (const [plot, cursor] of plots) cursor.setAttribute("x", plot.x.baseVal.value + at[point] * plot.width.baseVal.value);
  }

  function follow(event) {
    const box = plots.map(([plot]) => plot.getBoundingClientRect()).find(({ width }) => width);
    const gaps = at.map((part) => Math.abs(box.left + part * box.width - event.clientX));
    show(gaps.indexOf(Math.min(...gaps)));
  }

  const drawing = figure.querySelector(".drawing");
  drawing.addEventListener("pointermove", follow);
  drawing.addEventListener("pointerdown", follow);
  drawing.addEventListener("mouseleave", () => show(at.length - 1));
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  show(at.length - 1);
}

function setUpMap(map) {
  const frame = map.querySelector(".drawing");

  function zoomTo(zoom, [x, y] = [0.5, 0.5]) {
    Object.assign(state, { zoom, centre: [x, y] });
    for (const drawing of frame.children) drawing.style.width = `${100 * zoom}%`;
    const { width, height } = [...frame.querySelectorAll("svg")].find((svg) => svg.clientWidth).viewBox.baseVal;
    frame.style.aspectRatio = zoom > 1 ? width / height : "";
    frame.classList.toggle("zoomed", zoom > 1);
    zoom > 1 ? (frame.tabIndex = 0) : frame.removeAttribute("tabindex");
    frame.scrollTo(x * frame.scrollWidth - frame.clientWidth / 2, y * frame.scrollHeight - frame.clientHeight / 2);
  }

  frame.addEventListener("scroll", () => {
    state.centre = [(frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth, (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight];
  });
  map.addEventListener("click", (event) => {
    const { place, zoom } = event.target.dataset;
    if (place) openCard(map.dataset.places.split(" ")[place], event);
    if (zoom) zoomTo(Math.min(Math.max(state.zoom * zoom, 1), MOST_ZOOM), state.centre);
  });
  if (state.zoom > 1) zoomTo(state.zoom, state.centre);
}

async function openCard(address, event) {
  const alone = new URL(address, location.href);
  if (embedded) alone.searchParams.set("only", "card");
  // The card must be of the forecast that the page shows, which may no longer be the latest.
  const same = address.replace(/\/elections\/[^/]+(?=\/districts\/)/, `/forecasts/${current().dataset.forecast}`);
  const response = connected ? await fetch(same).catch(() => null) : null;
  if (!response?.ok) return event ? location.assign(alone) : dialog.close();
  const card = part(await response.text(), "#card");
  for (const shared of card.querySelectorAll("details a, details code")) shared.textContent = shared.textContent.replace(same.split("/districts/")[0], address.split("/districts/")[0]);
  card.querySelector("details a").href = state.card = address;
  dialog.lastElementChild.replaceChildren(card);
  if (!dialog.open) dialog.showModal();
  // A frame is as tall as its content, so its middle may be far off the screen.
  if (embedded && event) dialog.style.marginTop = `${Math.max(Math.min(event.clientY - 150, innerHeight - dialog.offsetHeight), 0)}px`;
}

function setUp() {
  const page = current();
  page.querySelectorAll(".table").forEach(setUpTable);
  page.querySelectorAll("#builder").forEach(setUpBuilder);
  page.querySelectorAll(".readout").forEach(setUpReadout);
  page.querySelectorAll("#map").forEach(setUpMap);
  if (state.card) openCard(state.card);
  keepChecking();
}

function take(html, design) {
  if (design !== document.body.dataset.design) {
    history.replaceState(state, "");
    return location.reload();
  }
  const focusable = () => [...current().querySelectorAll("input")];
  const { id, value, selectionStart, selectionEnd } = focusable().find((one) => one === document.activeElement) ?? {};
  const top = scrollY;
  current().replaceWith(part(html, "#page"));
  document.title = part(`<body>${html.match(/<title>.*?<\/title>/s)[0]}<script>`, "title").textContent;
  setUp();
  const focused = focusable().find((one) => one.id === id && one.value === value);
  focused?.focus({ preventScroll: true });
  if (focused?.type === "search") focused.setSelectionRange(selectionStart, selectionEnd);
  scrollTo(0, top);
}

function tell(text, then) {
  Object.assign(notice, { textContent: text ?? "", hidden: !text });
  notice.onclick = () => {
    notice.hidden = true;
    then?.();
  };
}

let lastSeen;
async function check() {
  const response = await fetch(location.href, { cache: "no-cache" });
  const version = response.headers.get("ETag") ?? response.status;
  if (version === lastSeen || !(response.ok || [401, 404].includes(response.status))) return;
  const html = await response.text();
  lastSeen = version;
  const [shown, next] = [current().dataset, part(html, "#page").dataset];
  const update = () => take(html, response.headers.get("X-Design"));
  const words = notice.parentElement.dataset;
  if (next.forecast === shown.forecast) return next.version === shown.version ? tell() : update();
  const newer = Number(next.requestedAt) > Number(shown.requestedAt);
  if (newer && !("night" in next) && !embedded) return tell(words.newer, update);
  tell(newer || !next.forecast || !shown.forecast ? null : words.withdrawn);
  update();
}

let timer;
function keepChecking() {
  clearTimeout(timer);
  const { checkSeconds } = current().dataset;
  if (!connected || !checkSeconds) return;
  timer = setTimeout(async () => {
    if (!document.hidden) await check().catch(() => null);
    keepChecking();
  }, 1000 * checkSeconds);
}

document.documentElement.classList.add("live");
document.addEventListener("click", (event) => {
  const link = event.target.closest("a.place");
  if (link && !event.metaKey && !event.ctrlKey && (connected || embedded)) {
    event.preventDefault();
    openCard(link.getAttribute("href"), event);
  }
  if (event.target === dialog) dialog.close();
  if (event.target.matches("nav [href='#districts']")) setTimeout(() => document.querySelector("#districts input")?.focus({ preventScroll: true }));
});
dialog.addEventListener("close", () => (state.card = null));
setUp();
// The page that embeds this one cannot measure it.
if (parent !== window) {
  const report = () => parent.postMessage({ type: "seatcast:height", height: document.body.offsetHeight }, "*");
  new ResizeObserver(report).observe(document.body);
}
