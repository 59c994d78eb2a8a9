"use strict";
const NEWER_CHECK_MS = 30000;
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function setUpTable(box) {
  const body = box.querySelector("tbody");
  const search = box.querySelector("input");
  const [more, status] = box.querySelector(".more").children;
  const heads = [...box.querySelectorAll("thead th")];
  const rows = [...body.rows];
  const texts = new Map(rows.map((row) => [row, folded(row.cells[0].textContent + " " + row.cells[1].textContent)]));
  let expanded = false;

  function show() {
    const wanted = folded(search?.value.trim() ?? "");
    const found = rows.filter((row) => texts.get(row).includes(wanted));
    const first = Number(box.dataset.first);
    const short = found.length <= first + 3;
    const shown = new Set(expanded || short ? found : found.slice(0, first));
    for (const row of rows) row.hidden = !shown.has(row);
    more.hidden = short;
    more.textContent = expanded ? "Show fewer" : `Show all ${found.length}`;
    more.setAttribute("aria-expanded", expanded);
    status.textContent = wanted ? `${found.length} found` : "";
  }

  function sortBy(head) {
    const numeric = head.classList.contains("number");
    const order = head.getAttribute("aria-sort");
    const rising = order ? order === "descending" : !numeric;
    const key = ({ cells }) => cells[head.cellIndex].dataset.sort ?? cells[head.cellIndex].textContent;
    const compare = numeric ? (a, b) => a - b : collator.compare;
    rows.sort((a, b) => compare(key(a), key(b)) * (rising ? 1 : -1));
    for (const other of heads) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", rising ? "ascending" : "descending");
    body.append(...rows);
    show();
  }

  for (const head of heads) head.addEventListener("click", () => sortBy(head));
  search?.addEventListener("input", show);
  more.addEventListener("click", () => {
    expanded = !expanded;
    show();
  });
  show();
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Int16Array(await new Response(stream).arrayBuffer());
}

function describe(seats, lines, final) {
  const chance = seats.filter((held, draw) => held >= lines[draw]).length / seats.length;
  seats.sort();
  const [low, median, high] = [0.05, 0.5, 0.95].map((part) => seats[Math.ceil(part * seats.length) - 1]);
  const together = `${median} seat${median === 1 ? "" : "s"} together`;
  if (final) return [chance ? "A majority" : "No majority", `, with ${together}.`];
  const odds = chance < 0.01 ? "<1%" : chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`;
  return [`${odds} chance of a majority`, `, with ${together}${low < high ? ` (likely range ${low} to ${high})` : ""}.`];
}

function setUpBuilder(builder) {
  const boxes = [...builder.querySelectorAll("input")];
  const bars = builder.querySelectorAll(".meter span");
  const output = builder.querySelector("output");
  const [draws, unchosen] = [Number(builder.dataset.draws), output.textContent];
  const unpacked = unpack(builder.dataset.seats);

  builder.addEventListener("change", async () => {
    const table = await unpacked;
    const seats = new Int16Array(draws);
    boxes.forEach((box, party) => {
      bars[party].style.width = box.checked ? `${100 * bars[party].dataset.share}%` : "0";
      if (box.checked) for (let draw = 0; draw < draws; draw++) seats[draw] += table[party * draws + draw];
    });
    if (!boxes.some((box) => box.checked)) return output.replaceChildren(unchosen);
    const [verdict, detail] = describe(seats, table.subarray(boxes.length * draws), "final" in builder.dataset);
    output.replaceChildren(Object.assign(document.createElement("b"), { textContent: verdict }), detail);
  });
}

function offerNewer(notice) {
  const button = notice.firstElementChild;
  button.addEventListener("click", () => location.reload());
  setInterval(async () => {
    if (document.hidden || !button.hidden) return;
    const response = await fetch(location.href, { cache: "no-cache" }).catch(() => null);
    if (response?.ok && response.headers.get("X-Forecast") !== notice.dataset.forecast) button.hidden = false;
  }, NEWER_CHECK_MS);
}

document.documentElement.classList.add("live");
document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll("#builder").forEach(setUpBuilder);
document.querySelectorAll("#newer").forEach(offerNewer);
// The page that embeds this one cannot measure it.
if (parent !== window) {
  const report = () => parent.postMessage({ type: "seatcast:height", height: document.body.offsetHeight }, "*");
  new ResizeObserver(report).observe(document.body);
}
