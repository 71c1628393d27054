// Nothing here moves a button that can be pressed: new cards go last, and a finished one keeps its place and size.
// Whenever cards do appear or move, their buttons stay off for a moment.

const POLL_MS = 500;
const ARMING_MS = 800;
const MOST_CARDS = 50;
const LONG_VALUE = 600;

const status = document.querySelector("#status");
const clear = document.querySelector("#clear");
/** By approval id: `{ element, finished, timer }`. */
const cards = new Map();

/** Out of the address bar, and into storage that only this tab and port can read. A cookie would go to every port. */
function keepSecret() {
  if (location.hash.length > 1) sessionStorage.setItem("secret", location.hash.slice(1));
  history.replaceState(null, "", "/");
}

async function request(method, path) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("secret")}` };
  const response = await fetch(path, { method, headers }).catch(() => {
    throw new Error("callgate does not answer; is it still running?");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

function append(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function addArgument(list, { name, value, doubted }) {
  const row = append(list, "div");
  row.classList.toggle("doubted", doubted);
  const term = append(row, "dt");
  append(term, "bdi", name);
  if (doubted) append(term, "strong", "no trusted source");
  const long = value.length > LONG_VALUE;
  if (long) append(term, "small", `${value.length.toLocaleString()} characters: scroll to read them all`);
  append(row, "dd", value).classList.toggle("long", long);
}

function addCard(call) {
  const element = document.querySelector("#card").content.firstElementChild.cloneNode(true);
  const card = { element, finished: false };
  const until = new Date(call.expiresAt).toLocaleTimeString();
  const details = `Tool ${call.tool} · session ${call.session} · id ${call.id.slice(0, 8)} · until ${until}`;
  element.querySelector("h2").textContent = call.title;
  for (const argument of call.arguments) addArgument(element.querySelector("dl"), argument);
  element.querySelector(".reasons").textContent = call.reasons.join("\n");
  element.querySelector(".details").textContent = details;
  element.querySelector(".approve").onclick = () => answer(card, `/calls/${call.id}/approve`, "Approved");
  element.querySelector(".reject").onclick = () => answer(card, `/calls/${call.id}/reject`, "Rejected");
  if ([...cards.values()].every(({ finished }) => finished)) clearFinished();
  cards.set(call.id, card);
  document.querySelector("main").append(element);
  arm(card);
}

function enable(card, enabled) {
  clearTimeout(card.timer);
  for (const button of card.element.querySelectorAll("button")) button.disabled = !enabled;
}

function arm(card) {
  enable(card, false);
  if (!card.finished) card.timer = setTimeout(enable, ARMING_MS, card, true);
}

function finish(card, outcome) {
  card.finished = true;
  enable(card, false);
  card.element.classList.add("finished");
  card.element.querySelector(".outcome").textContent = outcome;
  clear.disabled = false;
}

async function answer(card, path, outcome) {
  finish(card, "Sending…");
  try {
    await request("POST", path);
    finish(card, outcome);
  } catch (error) {
    finish(card, `Failed: ${error.message}`);
  }
}

/** A call whose answer failed is still pending, and so comes back as a new card. */
function clearFinished() {
  for (const [id, card] of cards) {
    arm(card);
    if (!card.finished) continue;
    card.element.remove();
    cards.delete(id);
  }
  clear.disabled = true;
}

async function update() {
  const pending = new Set(await request("GET", "/calls"));
  for (const [id, card] of cards) {
    if (!card.finished && !pending.has(id)) finish(card, "Answered elsewhere, or expired");
  }
  for (const id of pending) {
    const hasRoom = cards.size < MOST_CARDS || [...cards.values()].every(({ finished }) => finished);
    if (hasRoom && !cards.has(id)) addCard(await request("GET", `/calls/${id}`));
  }
  const unseen = [...pending].filter((id) => !cards.has(id)).length;
  const waiting = pending.size === 1 ? "1 call is waiting" : `${pending.size || "No"} calls are waiting`;
  status.textContent = unseen > 0 ? `${waiting}, ${unseen} not shown yet` : waiting;
  document.title = `${pending.size > 0 ? `(${pending.size}) ` : ""}callgate approvals`;
}

async function poll() {
  await update().catch((error) => {
    status.textContent = error.message;
  });
  setTimeout(poll, POLL_MS);
}

clear.onclick = clearFinished;
document.onvisibilitychange = () => cards.forEach(arm);
window.onhashchange = keepSecret;
keepSecret();
poll();
