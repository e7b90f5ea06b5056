"use strict";
// Fits equations and tables to a narrow page. The PDF uses this too.

/** Tells the style sheet how wide each equation is, so that it can shrink one to the page. */
function measureEquations() {
  const boxes = [...document.querySelectorAll(".equations > .math")];
  // All are read before any is changed, or the browser would lay out the page for each.
  const widths = boxes.map((box) => {
    const { width } = (box.querySelector("mjx-math") ?? box).getBoundingClientRect();
    return width / parseFloat(getComputedStyle(box).fontSize);
  });
  boxes.forEach((box, i) => widths[i] && box.style.setProperty("--ems", widths[i] * 1.02));
}

/** Mathematics within a line cannot break, so what is wider than its paragraph shrinks. */
function shrinkInlineMathematics() {
  const spans = [...document.querySelectorAll("article p span.math")];
  const shares = spans.map((span) => {
    const { width } = (span.querySelector("mjx-math") ?? span).getBoundingClientRect();
    const punctuation = span.parentElement.matches(".zh-held") ? span.parentElement.offsetWidth - width : 0;
    return (0.96 * span.closest("p").clientWidth - punctuation) / width;
  });
  spans.forEach((span, i) => {
    if (shares[i] > 0 && shares[i] < 0.96) span.style.fontSize = `${shares[i]}em`;
  });
}

/** An assignment's code may have 100 columns, and a chapter's 88. */
function markWideCode() {
  for (const code of document.querySelectorAll("article pre")) {
    code.classList.toggle("wide", /.{89}/.test(code.textContent));
  }
}

const scrollCues = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const scrolls = target.scrollWidth > target.clientWidth + 2;
    // The cue changes the box's height, which must wait until the observer has finished.
    requestAnimationFrame(() => target.classList.toggle("scrolls", scrolls));
  }
});

/** Resolves when nothing on the page is going to move. */
const pageIsSet = new Promise((loaded) => addEventListener("load", loaded)).then(async () => {
  await window.MathJax?.startup?.promise;
  document.body.getBoundingClientRect(); // a layout, which asks for the fonts of the mathematics
  await document.fonts.ready;
  measureEquations();
  shrinkInlineMathematics();
  markWideCode();
  for (const box of document.querySelectorAll(".equations > .math, .pst-scrollable-table-container")) {
    scrollCues.observe(box);
  }
});
