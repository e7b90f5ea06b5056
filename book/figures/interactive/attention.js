const glyph = (token) => ({ " ": "␣", "<eos>": "∎" })[token] ?? token;
const withChance = (token, chance) => `“${glyph(token)}” (${percent(chance)})`;

/** Both axes count from 1. A `position` of 0 leaves the model's own weights. */
function drawHeatmap({ source, target, weights }, step, position) {
  const heading = (token, scope) => element("th", { scope }, glyph(token));
  const rows = target.map((token, t) => {
    const current = t + 1 === step;
    const cells = weights[t].map((own, s) => {
      const forced = current && s + 1 === position;
      const colour = forced ? "var(--orange)" : `color-mix(in srgb, var(--blue) ${100 * own}%, transparent)`;
      return element("td", { style: `background: ${colour}`, title: percent(own) });
    });
    return element("tr", { class: current ? "current" : "" }, heading(token, "row"), ...cells);
  });
  const top = element("tr", {}, element("th"), ...source.map((token) => heading(token, "col")));
  byId("heatmap").replaceChildren(top, ...rows);
}

function draw() {
  const date = RECORDED.dates[byId("date").selectedIndex];
  byId("step").max = date.target.length;
  byId("position").max = date.source.length;
  const [step, position] = [numberIn("step"), numberIn("position")];
  const [t, s] = [step - 1, position - 1];
  const place = (index) => say("place", { token: glyph(date.source[index]), position: index + 1 });
  const most = Math.max(...date.weights[t]);
  showSetting("step", step);
  showSetting("position", position ? place(s) : WORDS.own);
  drawHeatmap(date, step, position);
  byId("weight").textContent = percent(most);
  byId("favourite").textContent = place(date.weights[t].indexOf(most));
  byId("written").textContent = withChance(date.target[t], date.probabilities[t]);
  if (!position) return byId("forced").replaceChildren(WORDS.pick);
  const answer = withChance(date.forced_tokens[t][s], date.forced_probabilities[t][s]);
  const written = element("b", { class: "orange" }, answer);
  byId("forced").replaceChildren(...filled("forced", { place: place(s), written }));
}

byId("date").append(...RECORDED.dates.map(({ source }) => element("option", {}, source.slice(0, -1).join(""))));
byId("heatmap").addEventListener("click", ({ target }) => {
  if (target.tagName !== "TD") return;
  byId("step").value = target.parentElement.rowIndex;
  byId("position").value = target.cellIndex;
  draw();
});
keepDrawn(draw);
