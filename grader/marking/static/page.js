// The marking page. All HTML that it inserts comes from the server, which has made it harmless.

const LOOK_MS = 2000;
const $ = (id) => document.getElementById(id);
const make = (tag, facts = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), facts);
  element.append(...children);
  return element;
};
const number = (value) => (value === null ? "" : String(Math.round(value * 1e4) / 1e4));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

sessionStorage.window ??= Math.random().toString(36).slice(2);
const view = {
  marker: address.get("marker") ?? localStorage.marker,
  window: sessionStorage.window,
  names: false,
  apart: false,
  group: "",
  ...JSON.parse(sessionStorage.place ?? "{}"),
};
// What the server last said, and the answers that were fetched ahead of time.
let question = null, version = "", ahead = [], others = {}, trouble = "", looking = Promise.resolve();
// While a comment is being typed, what stood there before. Nothing changes the box meanwhile.
let commentWas = null;
let visited = [], shownAnswer = "", editing = null, isMoving = false;
const answers = new Map(), drawn = new Map();

// Showing

const isHere = (change) => change.assignment === view.assignment && change.question === view.question;
const waitingFor = (id) => outbox.changes.filter((change) => isHere(change) && change.group === id);
const earning = () => question.items.filter((item) => item.points > 0).map((item) => item.id);

function current() {
  const group = question?.groups.find((each) => each.id === view.group);
  if (!group) return null;
  const shown = { ...group, items: group.items.filter((id) => question.items.some((i) => i.id === id)) };
  for (const change of waitingFor(group.id)) {
    shown.items = change.full ? earning() : (change.items ?? shown.items);
    shown.comment = change.comment ?? shown.comment;
    shown.isScoring ||= change.full || "items" in change || "score" in change;
  }
  return shown;
}

// Drawing only what has changed keeps the focus, an open list and the scrolling as they are.
function draw(id, facts, children) {
  const key = JSON.stringify(facts);
  if (drawn.get(id) !== key) {
    if (children) $(id).replaceChildren(...children());
    else $(id).innerHTML = facts;
    drawn.set(id, key);
  }
}

function label(group, place) {
  const what = group.names.slice(0, 3).join(", ") || group.mistake || `Answer ${place + 1}`;
  const score = group.done ? ` ✓ ${number(group.score ?? group.automatic)}` : "";
  return `${what}${group.count > 1 ? ` (${group.count} students)` : ""}${score}`;
}

function showStatus() {
  const count = outbox.changes.length, why = outbox.trouble || trouble;
  const isLost = outbox.trouble || $("alerts").querySelector(".refused");
  const waiting = document.querySelector("[data-is-typed]") ? "Press Enter to save" : count && "Saving…";
  $("status").textContent = isLost ? "Not saved" : waiting || "Saved";
  $("status").className = isLost ? "bad" : waiting ? "waiting" : "";
  $("trouble").hidden = !why;
  $("trouble").textContent = outbox.trouble
    ? `Not saved: ${counted(count, "change")}. ${why} Keep this tab open, and it tries again.`
    : why;
}

function show() {
  showStatus();
  $("marker").textContent = view.marker;
  document.querySelector("main").inert = !question;
  if (!question) return;
  document.querySelector("main").hidden = false;
  const { groups } = question, group = current();
  const total = (some) => some.reduce((sum, each) => sum + each.count, 0);
  const left = groups.filter((each) => !each.done).reduce((sum, each) => sum + (each.unmarked || each.count), 0);
  $("progress").textContent = `${total(groups) - left} of ${total(groups)} marked`;
  draw("prompt", question.prompt);
  draw("model", question.model);
  const labels = groups.map((each, place) => [label(each, place), each.id]);
  draw("groups", labels, () => labels.map(([text, id]) => new Option(text, id)));
  $("groups").value = view.group;
  $("marks").inert = $("open-notebook").hidden = !group;
  $("about").textContent = group ? about(group) : "";
  showAnswer(group, left);
  showMark(group ?? { items: [], score: null, automatic: null, extra_credit: null, comment: "" });
}

function about(group) {
  const same = group.mistake ? "made this mistake" : "gave this answer";
  const isPartly = group.score !== null && group.unmarked;
  const alike = question.groups.filter((each) => each.family === group.family).map((each) => each.id);
  return [
    alike.length > 1 && `This is ${alike.indexOf(group.id) + 1} of ${alike.length} alike that are marked apart: J and K reach the others.`,
    group.count > 1 && `${group.count} students ${same}, and the mark goes to all of them.`,
    isPartly && `${group.unmarked} came after it was marked: Next gives them this mark too.`,
    group.names.length && group.names.join(", "),
    others[group.id] && `${others[group.id]} has this answer open too.`,
  ].filter(Boolean).join(" ");
}

function fetchAnswer(id) {
  const key = JSON.stringify([view.assignment, view.question, id, question.groups.find((g) => g.id === id)?.count]);
  if (!answers.has(key)) {
    answers.set(key, { key, html: null });
    if (answers.size > 40) answers.delete(answers.keys().next().value);
    ask("answer", { ...view, group: id }).then(
      ({ html }) => { answers.set(key, { key, html }); if (id === view.group) show(); },
      () => answers.delete(key),  // the next look asks again
    );
  }
  return answers.get(key);
}

function showAnswer(group, left) {
  const { key, html } = group ? fetchAnswer(group.id) : {};
  let instead = left ? "The rest is open in another window." : "All are marked. Choose another question above, or an answer to look at again.";
  if (ahead.length) instead = "Press Enter for the next answer.";
  if (group) instead = "Loading…";
  if (!question.groups.length) instead = "Nobody failed this exercise.";
  draw("answer", html ?? `<p class="total">${instead}</p>`);
  if (key !== shownAnswer) $("answer").parentElement.scrollTop = 0;
  shownAnswer = html ? key : "";
  $("answer").dataset.group = html ? group.id : "";
}

function showMark(group) {
  $("base").textContent = question.deducts ? "from full marks" : "";
  draw("items", question.items, () => question.items.map(itemRow));
  question.items.forEach((item, place) => {
    $("items").children[place].firstChild.ariaPressed = group.items.includes(item.id);
  });
  for (const field of ["score", "extra_credit"]) {
    const value = field === "score" && group.isScoring ? "" : number(group[field]);
    if (!$(field).dataset.isTyped) $(field).value = value;
  }
  $("score").placeholder = group.isScoring ? "…" : number(group.automatic);
  $("out-of").textContent = `of ${number(question.out_of)}`;
  $("by").textContent = group.marker && group.score !== null ? `Marked by ${group.marker}` : "\u00a0";
  if (commentWas === null) $("comment").value = group.comment;
  const { value } = $("comment"), typed = value.split("\n").at(-1).trim().toLowerCase();
  const others = question.comments.filter((text) => !value.includes(text));
  const fitting = others.filter((text) => text.toLowerCase().includes(typed));
  const offered = (fitting.length ? fitting : others).slice(0, 8);
  draw("comments", offered, () => offered.map((text) => make("button", { title: text, onclick: () => reuse(text) }, text)));
}

function itemRow(item, place) {
  const points = `${item.points < 0 ? "−" : "+"}${number(Math.abs(item.points))}`;
  const parts = [make("kbd", {}, place < 9 ? place + 1 : "·"), make("strong", {}, points), make("span", { innerHTML: item.html })];
  return make(
    "li", {},
    make("button", { className: "apply", onclick: () => toggle(place) }, ...parts),
    make("button", { className: "edit", ariaLabel: `Edit item ${place + 1}`, onclick: () => openItem(item) }, "Edit"),
  );
}

function alertWith(text, className, place) {
  const line = make("p", { className }, text);
  const close = () => { line.remove(); showStatus(); };
  if (place) line.append(make("button", { onclick: () => { open(place); close(); } }, "Go to it"));
  line.append(make("button", { onclick: close }, "Close"));
  if (className === "notice") setTimeout(close, 4000);
  $("alerts").append(line);
  showStatus();
  return line;
}

// Moving

function look() {
  // One at a time, so that an older state never replaces a newer one.
  return (looking = looking.then(async () => {
    const asked = { ...view, version };
    try {
      const state = await ask("look", asked);
      if (!isHere(asked) || asked.version !== version || asked.apart !== view.apart || asked.names !== view.names) return;
      [version, ahead, others, trouble] = [state.version, state.ahead, state.others, state.problem];
      question = state.question ?? question;
      ahead.forEach(fetchAnswer);
    } catch (error) {
      trouble = error.message;
    }
    show();
  }));
}

function goTo(id, isRemembered = true) {
  if (isRemembered && view.group && id !== view.group) visited.push(view.group);
  document.activeElement.blur();
  view.group = id;
  for (const field of ["score", "extra_credit"]) delete $(field).dataset.isTyped;
  const { assignment, question, group, apart } = view;
  sessionStorage.place = JSON.stringify({ assignment, question, group, apart });
  show();
  look();
}

async function next() {
  const group = current();
  if (isMoving || !question) return;
  if (group && group.score !== null && group.unmarked && !waitingFor(group.id).length) change({});
  const isFree = (id) => id !== view.group && !waitingFor(id).length && question.groups.some((g) => g.id === id && !g.done);
  if (!ahead.some(isFree)) {
    isMoving = true;
    await outbox.emptied().catch(() => {});
    await look();
    isMoving = false;
  }
  const id = ahead.find(isFree);
  ahead = ahead.filter((each) => each !== id);
  if (id || !current() || current().done) goTo(id ?? "");
  else alertWith(outbox.trouble ? "No more answers can be fetched." : "This is the last one for you to mark.", "notice");
  if (!id) listQuestions().catch(() => {});
}

function step(by) {
  const ids = question.groups.map((group) => group.id);
  if (ids.length) goTo(ids.at((Math.max(ids.indexOf(view.group), -(by > 0)) + by) % ids.length));
}

async function open({ assignment, question: name, group = "", apart = view.apart, family }) {
  Object.assign(view, { assignment, question: name, group, apart });
  [question, version, ahead, visited] = [null, "", [], []];
  show();
  $("grouped").checked = !apart;
  $("questions").value = JSON.stringify([assignment, name]);
  await look();
  const alike = question?.groups.find((each) => each.family === family);
  if (current() || alike) goTo(alike?.id ?? group);
  else await next();
}

async function listQuestions() {
  const { questions } = await ask("questions");
  const options = (assignment) => questions
    .filter((each) => each.assignment === assignment)
    .sort((one, other) => one.is_exercise - other.is_exercise)
    .map((each) => {
      const state = each.waiting ? `${each.waiting} to mark` : each.is_exercise ? `${each.failed} failed` : "marked";
      return new Option(`${assignment}: ${each.question} (${state})`, JSON.stringify([assignment, each.question]));
    });
  const names = [...new Set(questions.map((each) => each.assignment))];
  draw("questions", questions, () => names.map((label) => make("optgroup", { label }, ...options(label))));
  $("questions").value = JSON.stringify([view.assignment, view.question]);
  return questions;
}

// Changing

function change(facts, isTyping = false) {
  const group = current();
  const isSeen = isTyping || (shownAnswer && !isMoving);  // no mark for what has not been shown
  if (group && isSeen) outbox.add({ ...view, revision: group.revision, ...facts }, isTyping);
}

function toggle(place) {
  const id = question.items[place]?.id, applied = current()?.items;
  if (id && applied) change({ items: applied.includes(id) ? applied.filter((each) => each !== id) : [...applied, id] });
}

function allBut(place) {
  const item = question.items[place], items = earning().filter((id) => id !== item?.id);
  if (item && items.length) change({ items });
}

function reuse(text) {
  const lines = $("comment").value.split("\n");
  if (text.toLowerCase().includes(lines.at(-1).trim().toLowerCase())) lines.pop();
  change({ comment: [...lines, text].join("\n"), comment_was: current().comment });
  document.activeElement.blur();
}

function commit(field) {
  if (!$(field).dataset.isTyped) return;
  const revision = $(field).dataset.isTyped;
  delete $(field).dataset.isTyped;
  change({ [field]: $(field).value, revision });
}

async function undo() {
  try {
    await outbox.emptied();
    const { group } = await ask("undo", view);
    await look();
    if (group) goTo(group);
    alertWith(group ? "Your last change, to this answer, is undone." : "Your last change to the rubric is undone.", "notice");
  } catch (error) {
    alertWith(error.message, error instanceof Refusal ? "notice" : "");
  }
}

function openItem(item = null) {
  const { text, points } = $("item").firstChild.elements;
  editing = item;
  [text.value, points.value] = [item?.text ?? "", item ? number(item.points) : ""];
  $("item-note").textContent = item?.uses ? `A change scores ${counted(item.uses, "answer")} again.` : "";
  $("item-error").textContent = "";
  $("remove").hidden = !item;
  $("item").showModal();
}

async function saveItem(removed) {
  const { text, points } = $("item").firstChild.elements;
  const was = editing && { id: editing.id, was: [editing.text, editing.points] };
  $("item").firstChild.inert = true;
  try {
    await outbox.emptied();
    await ask("item", { ...view, ...was, text: text.value, points: points.value, removed });
    await look();
    $("item").close();
  } catch (error) {
    $("item-error").textContent = `Not saved. ${error.message}`;
  }
  $("item").firstChild.inert = false;
}

async function openNotebook() {
  $("notebook").lastChild.innerHTML = (await ask("notebook", view)).html;
  $("notebook").showModal();
  $("notebook").scrollTop = 0;
}

async function download({ file, ending }) {
  const href = URL.createObjectURL(await ask("file", { ...view, number: Number(file) }));
  make("a", { href, download: `answer-${view.group.slice(0, 6)}${ending}` }).click();
}

// Wiring

const actions = {
  next, undo,
  back: () => visited.length && goTo(visited.pop(), false),
  full: () => change({ full: true }),
  zero: () => change({ items: [], score: "0" }),
  add: () => openItem(),
  remove: () => saveItem(true),
  help: () => $("keys").showModal(),
  marker: () => $("who").showModal(),
  "open-notebook": openNotebook,
};
const keys = {
  enter: next, arrowright: next, arrowleft: actions.back, j: () => step(1), k: () => step(-1),
  f: actions.full, a: actions.add, u: undo, b: openNotebook, "?": actions.help,
  n: () => $("names").click(), s: () => $("score").select(), c: () => $("comment").focus(),
};

addEventListener("click", (event) => {
  const button = event.target.closest("button, input[type=checkbox], summary");
  if (button?.dataset.file) download(button.dataset);
  if (button && "close" in button.dataset) button.closest("dialog").close();
  actions[button?.id]?.();
  if (event.detail) button?.blur();  // so that Enter goes on, and does not press it again
});

addEventListener("keydown", (event) => {
  const { target } = event, key = event.key.toLowerCase(), hasControl = event.ctrlKey || event.metaKey;
  if (document.querySelector("dialog[open]") || !question || event.isComposing || event.altKey) return;
  let action;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key === "escape" || (key === "enter" && target.matches("input"))) action = () => target.blur();
    if (key === "enter" && hasControl) action = () => { target.blur(); next(); };
  } else if (hasControl) {
    if (key === "z") action = undo;
  } else if (!(key === "enter" && target.matches("button, summary"))) {
    // On some keyboards the digits need Shift, and then they only apply their item.
    const digit = /^\d$/.test(key) ? key : event.code.match(/^Digit(\d)$/)?.[1];
    const byDigit = digit === "0" ? actions.zero : () => (event.shiftKey && key !== digit ? allBut : toggle)(digit - 1);
    action = keys[key] ?? (digit && byDigit);
  }
  if (action) event.preventDefault();
  if (action && !event.repeat) action();
});

for (const field of ["score", "extra_credit"]) {
  // It keeps the revision that was on show, since another marker's number would be hidden from now on.
  $(field).oninput = () => { $(field).dataset.isTyped ??= current().revision; showStatus(); };
  $(field).onblur = () => commit(field);
  addEventListener("beforeunload", () => commit(field));
}
$("comment").oninput = () => {
  commentWas ??= current().comment;
  change({ comment: $("comment").value, comment_was: commentWas }, true);
};
$("comment").onblur = () => { commentWas = null; show(); };
$("groups").onchange = () => goTo($("groups").value);
$("questions").onchange = () => {
  const [assignment, question] = JSON.parse($("questions").value);
  $("questions").blur();
  open({ assignment, question });
};
$("grouped").onchange = () => open({ ...view, group: "", apart: !$("grouped").checked, family: current()?.family });
$("names").onchange = () => { [view.names, version] = [$("names").checked, ""]; look(); };
$("item").firstChild.onsubmit = (event) => { event.preventDefault(); saveItem(false); };
$("item").onclose = $("notebook").onclose = $("keys").onclose = () => document.activeElement.blur();
$("who").firstChild.onsubmit = (event) => {
  event.preventDefault();
  view.marker = localStorage.marker = event.target.elements.marker.value.trim();
  $("who").close();
};
$("who").onclose = () => (!view.marker ? $("who").showModal() : question ? show() : start());
addEventListener("unhandledrejection", (event) => alertWith(event.reason.message, ""));

outbox.moved = show;
outbox.saved = () => (question ? look() : looking);
outbox.refused = (refused, why) => {
  const comment = refused.comment ? `\nYour comment was: ${refused.comment}` : "";
  if (comment) $("alerts").querySelector(`[data-comment-on="${refused.group}"]`)?.remove();
  const line = alertWith(`Not saved. ${why}${comment}`, "refused", refused);
  if (comment) line.dataset.commentOn = refused.group;
  if ("score" in refused) line.dataset.scoreOf = refused.group;
};
outbox.accepted = (saved) => {
  const isScore = saved.full || "score" in saved || "items" in saved;
  for (const line of $("alerts").querySelectorAll(".refused")) {
    if (isScore && line.dataset.scoreOf === saved.group) line.remove();
  }
};

async function start() {
  const questions = await listQuestions();
  const first = questions.find(isHere) ? view : questions.find((each) => each.waiting) ?? questions.findLast((each) => !each.is_exercise) ?? questions[0];
  $("nothing").hidden = Boolean(first);
  if (!first) return;
  await open(first);
  setInterval(() => document.hidden || look(), LOOK_MS);
  setInterval(() => document.hidden || $("questions").matches(":focus") || listQuestions().catch(() => {}), 5 * LOOK_MS);
}

outbox.restore();
if (view.marker) start();
else $("who").showModal();
