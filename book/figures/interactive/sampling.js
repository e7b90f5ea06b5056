const TOP_K = [1, 2, 3, 5, 10, 20, 40, 100, 1000, Infinity];

function normalise(weights) {
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

/** The probabilities of the words that are kept, for logits from the largest down. As `sample` does it. */
function probabilities(logits, temperature, k, mass) {
  const p = normalise(logits.slice(0, k).map((z) => Math.exp((z - logits[0]) / temperature)));
  if (mass >= 1) return p;
  let kept = 0;
  for (let before = 0; kept < p.length && before < mass; kept++) before += p[kept];
  return normalise(p.slice(0, kept));
}

function barRow(name, chance, own) {
  const bar = element("div", { class: "bar", style: `width: ${100 * chance}%` });
  const tick = element("div", { class: "tick", style: `left: ${100 * own}%` });
  const track = element("td", {}, element("div", { class: "track" }, bar, tick));
  return element("tr", {}, element("th", { scope: "row" }, name), track, element("td", {}, percent(chance)));
}

byId("context").append(...RECORDED.predictions.map(({ context }) => element("option", {}, `${context} …`)));

keepDrawn(() => {
  const { words, logits: values, counts } = RECORDED.predictions[byId("context").selectedIndex];
  const logits = values.flatMap((value, run) => Array(counts[run]).fill(value));
  const [temperature, k, mass] = [numberIn("temperature"), TOP_K[numberIn("top")], numberIn("mass")];
  const [p, own] = [probabilities(logits, temperature, k, mass), probabilities(logits, 1, Infinity, 1)];
  const tail = (all) => sum(all.slice(words.length));
  const whole = (count) => Math.round(count).toLocaleString("en");
  showSetting("temperature", fixed(temperature));
  showSetting("top", k === Infinity ? WORDS.off : whole(k));
  showSetting("mass", mass === 1 ? WORDS.off : fixed(mass));
  byId("bars").tBodies[0].replaceChildren(
    ...words.map((word, rank) => barRow(word, p[rank] ?? 0, own[rank])),
    barRow(say("others", { count: whole(logits.length - words.length) }), tail(p), tail(own)),
  );
  byId("kept").textContent = whole(p.length);
  byId("perplexity").textContent = fixed(Math.exp(-sum(p.map((q) => q && q * Math.log(q)))), 1);
});
