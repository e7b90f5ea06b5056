"use strict";
// A link to another edition leads to the section that is being read. tools/site/editions.py adds them.

/** The section that the address names while it begins on the screen, or else the one near the top. */
function sectionBeingRead() {
  const top = (section) => section.getBoundingClientRect().top;
  const named = document.querySelector("article section:target");
  if (named && top(named) >= 0 && top(named) < innerHeight) return named;
  return [...document.querySelectorAll("article section section")].findLast((each) => top(each) < innerHeight / 3);
}

function keepPlace({ currentTarget: link }) {
  link.hash = sectionBeingRead()?.id ?? "";
  const query = new URLSearchParams(location.search).get("q");
  if (query) link.search = new URLSearchParams({ q: query });
}

addEventListener("DOMContentLoaded", () => {
  for (const link of document.querySelectorAll("nav.editions a")) {
    // Before a click too, for a reader who opens it in a new tab.
    for (const event of ["pointerdown", "click"]) link.addEventListener(event, keepPlace);
  }
});

// Mathematics and figures change the page's height while the browser is scrolling to the section.
let readerHasMoved = false;
for (const event of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(event, () => (readerHasMoved = true), { once: true, passive: true });
}
pageIsSet.then(() => {
  const isArriving = performance.getEntriesByType("navigation")[0]?.type === "navigate" && !location.search;
  if (isArriving && !readerHasMoved) document.querySelector("article section:target")?.scrollIntoView({ behavior: "instant" });
});
