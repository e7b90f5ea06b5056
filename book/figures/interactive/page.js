"use strict";

const byId = (id) => document.getElementById(id);
const numberIn = (id) => Number(byId(id).value);
const fixed = (value, digits = 2) => value.toFixed(digits).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${fixed(100 * share, 1)}%`);
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The parts of one of WORDS, with a value, which may be an element, for each {name}. */
const filled = (word, values) => WORDS[word].split(/\{(\w+)\}/).map((part, i) => (i % 2 ? values[part] : part));
const say = (word, values) => filled(word, values).join("");

/** An element. Children that are strings go in as text, never as markup. */
function element(tag, attributes = {}, ...children) {
  const drawn = ["circle", "line", "polyline", "text"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Says what a slider stands at, on the screen and to a screen reader. */
function showSetting(id, text) {
  document.querySelector(`output[for="${id}"]`).textContent = text;
  byId(id).setAttribute("aria-valuetext", text);
}

function keepDrawn(draw) {
  addEventListener("input", draw);
  addEventListener("resize", draw);
  draw();
}

// Inside the book, the page around the figure sets its theme and gives it the height that it needs.
function reportHeight() {
  parent.postMessage({ height: Math.ceil(document.body.getBoundingClientRect().height) }, "*");
}
new ResizeObserver(reportHeight).observe(document.body);
addEventListener("message", ({ source, data }) => {
  if (source !== parent || !data?.theme) return;
  document.documentElement.dataset.theme = data.theme;
  reportHeight();
});
