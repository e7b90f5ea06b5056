const CANDIDATES = [
  -0.6, 0.4, -0.9, -0.3, 0.8, 0.5, -0.7, 0.2, -0.8, -0.5,
  0.9, -0.2, 0.6, 0.7, -0.4, -0.9, 0.3, -0.6, 0.8, -0.7,
];

/** The states at step 0 and after each candidate. */
function runUnit(f, i, o) {
  const cells = [1];
  for (const g of CANDIDATES) cells.push(f * cells.at(-1) + i * g);
  return { cells, hiddens: cells.map((c) => o * Math.tanh(c)) };
}

function drawPlot({ cells, hiddens }, step) {
  const { width, height } = byId("plot").getBoundingClientRect();
  const x = (t) => 24 + ((width - 34) * t) / CANDIDATES.length;
  const y = (value) => 8 + ((height - 42) * (2 - value)) / 4; // no setting takes c past ±2
  const rule = (x1, y1, x2, y2) => element("line", { class: "rule", x1, y1, x2, y2 });
  const label = (text, x, y) => element("text", { x, y, "text-anchor": "middle" }, text);
  const curve = (values, colour) =>
    element("polyline", { class: colour, points: values.map((value, t) => `${x(t)},${y(value)}`).join(" ") });
  byId("plot").replaceChildren(
    ...[-2, -1, 0, 1, 2].flatMap((v) => [rule(x(0), y(v), x(20), y(v)), label(fixed(v, 0), 10, y(v) + 4)]),
    ...[0, 5, 10, 15, 20].map((t) => label(t, x(t), height - 19)),
    label(WORDS.axis, x(10), height - 4),
    rule(x(step), y(-2), x(step), y(2)),
    ...CANDIDATES.map((g, t) => element("circle", { cx: x(t + 1), cy: y(g), r: 2.5 })),
    curve(cells, "green"),
    curve(hiddens, "blue"),
  );
}

keepDrawn(() => {
  const gates = ["forget", "input", "output"];
  const [f, i, o] = gates.map(numberIn);
  const step = numberIn("step");
  const states = runUnit(f, i, o);
  const [before, c] = states.cells.slice(step - 1);
  const times = (gate, value) => `${fixed(gate)} × ${fixed(value)}`;
  for (const gate of gates) showSetting(gate, fixed(numberIn(gate)));
  showSetting("step", step);
  drawPlot(states, step);
  byId("cell-sum").textContent = `${times(f, before)} + ${times(i, CANDIDATES[step - 1])}`;
  byId("cell").textContent = fixed(c);
  byId("hidden-sum").textContent = times(o, Math.tanh(c));
  byId("hidden").textContent = fixed(states.hiddens[step]);
  byId("kept").textContent = percent(f ** step);
});
