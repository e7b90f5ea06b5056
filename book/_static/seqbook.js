"use strict";

/** One of WORDS, which come from book/words.toml, with a value for each {name}. */
const filled = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

/** Shows an interactive figure under the paragraph that links to it. */
function embedFigure(link) {
  const frame = document.createElement("iframe");
  Object.assign(frame, { src: link.href, title: link.textContent, className: "interactive" });
  const sendTheme = () => frame.contentWindow.postMessage({ theme: document.documentElement.dataset.theme }, "*");
  frame.addEventListener("load", sendTheme);
  new MutationObserver(sendTheme).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  addEventListener("message", ({ source, data }) => {
    if (source === frame.contentWindow) frame.style.height = `${data.height}px`;
  });
  link.removeAttribute("download");
  link.classList.remove("download");
  link.closest("p").after(frame);
}

/** A browser picks the shapes of Chinese characters, and a voice, by their language. */
function markLanguages(row) {
  row.cells[3].lang = "zh-Hant-TW";
  row.cells[4].lang = "zh-Hans-CN";
}

/** A picture opens at a size that can be read, in a box that scrolls. */
function enlarge(picture) {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.ariaLabel = WORDS.pictures.enlarged;
  dialog.innerHTML = '<button type="button"></button><p></p><div tabindex="0"><img></div>';
  dialog.querySelector("button").textContent = `${WORDS.pictures.close} ✕`;
  const large = Object.assign(dialog.querySelector("img"), { src: picture.src, alt: picture.alt });
  // A plot is stored with more pixels than the width that it asks for.
  large.style.setProperty("--own-width", picture.style.width || `${picture.naturalWidth}px`);
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  if (large.width > innerWidth) dialog.querySelector("p").textContent = `${WORDS.pictures.drag} →`;
}

function offerEnlarging(picture) {
  const link = picture.closest("a") ?? document.createElement("a");
  if (!link.href) {
    link.href = picture.src;
    picture.replaceWith(link);
    link.append(picture);
  }
  link.classList.add("enlarges");
  link.addEventListener("click", (event) => {
    event.preventDefault();
    enlarge(picture);
  });
}

/** Called by the script that stands beside each notebook of a site on disk. */
function saveFile(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** From disk, a browser ignores `download` and shows the notebook's JSON. */
function downloadThroughScript(link) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const script = Object.assign(document.createElement("script"), { src: `${link.href}.js` });
    script.addEventListener("error", () => location.assign(link.href));
    document.head.append(script);
  });
}

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("article details:not([open])");
  const { dataset } = document.documentElement;
  const { theme } = dataset;
  folded.forEach((fold) => (fold.open = true));
  dataset.theme = "light";
  const restore = () => {
    folded.forEach((fold) => (fold.open = false));
    dataset.theme = theme;
  };
  addEventListener("afterprint", restore, { once: true });
});

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll('article p a.download[href$=".html"]').forEach(embedFigure);
  document.querySelectorAll("#glossary tbody tr").forEach(markLanguages);
  document.querySelectorAll("article img").forEach(offerEnlarging);
  if (location.protocol === "file:") {
    document.querySelectorAll('a[download][href$=".ipynb"]').forEach(downloadThroughScript);
  }
});
