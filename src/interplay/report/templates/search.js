"use strict";

const MOST_MATCHES = 200;
const section = document.getElementById("verdicts");
const [box, statusLine, body] = ["input", "[role=status]", "tbody"].map((part) => section.querySelector(part));
const opening = { rows: [...body.rows], status: statusLine.textContent };
let unpacked;

async function unpack() {
  const bytes = Uint8Array.from(atob(section.dataset.packed), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const [kept, names, verdicts, importances, types, missing] = await new Response(stream).json();
  return names.map((name, index) => ({
    isKept: kept[index],
    name: name.toLowerCase(),
    text: [name, verdicts[index], types[index]].join("\n").toLowerCase(),
    cells: [index + 1, name, verdicts[index], importances[index], types[index], missing[index]],
  }));
}

function draw(column) {
  const row = document.createElement("tr");
  row.classList.toggle("kept", column.isKept);
  for (const cell of column.cells) row.insertCell().textContent = cell;
  return row;
}

function show(rows, status) {
  body.replaceChildren(...rows);
  statusLine.textContent = status;
}

async function search() {
  const columns = await (unpacked ??= unpack());
  const query = box.value.trim().toLowerCase();
  if (!query) return show(opening.rows, opening.status);
  // An exact name comes first, or "x1" would drown among "x10" to "x19999".
  const matches = columns.filter((column) => column.text.includes(query));
  matches.sort((a, b) => (b.name === query) - (a.name === query));
  const count = matches.length === 1 ? "1 column matches" : `${matches.length.toLocaleString("en")} columns match`;
  const cut = matches.length > MOST_MATCHES ? `; the first ${MOST_MATCHES} are shown` : "";
  show(matches.slice(0, MOST_MATCHES).map(draw), count + cut);
}

box.addEventListener("input", search);
box.hidden = false;
