// What Python's `str.split` takes for a space, which is not quite JavaScript's \s.
const SPACES = /[\p{White_Space}\x1c-\x1f]+/u;
const LEADING_SPACES = new RegExp(`^${SPACES.source}`, "u");
const TRAILING_SPACES = new RegExp(`${SPACES.source}$`, "u");

// What sacreBLEU's zh tokeniser sets apart: Chinese characters, and the marks and symbols used with them.
const CHINESE = /[\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef]/gu;
// The first of these scripts that the text has chooses the tokeniser. Japanese has Chinese characters too.
const SCRIPTS = [
  ["char", /[\p{sc=Hiragana}\p{sc=Katakana}]/u],
  ["13a", /\p{sc=Hangul}/u],
  ["zh", /\p{sc=Han}/u],
  ["char", /[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u],
];
const TOKENISERS = {
  "13a": (text) => splitOffMarks(` ${withoutMarkup(text)} `),
  zh: (text) => splitOffMarks(text.replace(LEADING_SPACES, "").replace(CHINESE, " $& ")),
  char: (text) => [...text].join(" "),
};

const tokeniserFor = (references) => SCRIPTS.find(([, script]) => script.test(references.join()))?.[0] ?? "13a";

function words(sentence, tokeniser) {
  return TOKENISERS[tokeniser](sentence.toLowerCase().replace(TRAILING_SPACES, "")).split(SPACES).filter(Boolean);
}

function withoutMarkup(text) {
  const plain = { "<skipped>": "", "-\n": "", "\n": " ", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">" };
  return Object.entries(plain).reduce((soFar, [written, meant]) => soFar.replaceAll(written, meant), text);
}

function splitOffMarks(text) {
  return text
    .replace(/[{-~[-` -&(-+:-@/]/g, " $& ")
    .replace(/([^0-9])([.,])/g, "$1 $2 ")
    .replace(/([.,])([^0-9])/g, " $1 $2")
    .replace(/([0-9])-/g, "$1 - ");
}

const ngrams = (tokens, n) => tokens.slice(n - 1).map((_, start) => tokens.slice(start, start + n).join(" "));

/** The hypothesis's n-grams in order. Each match uses up one of a reference's. */
function clip(hypothesis, references, n) {
  const unused = references.map((reference) => ngrams(reference, n));
  return ngrams(hypothesis, n).map((gram) => {
    // Taking it from every reference allows it as often as in the one that has it most.
    const holders = unused.filter((grams) => grams.includes(gram));
    for (const grams of holders) grams.splice(grams.indexOf(gram), 1);
    return { gram, matched: holders.length > 0 };
  });
}

function sentenceBleu(text, referenceTexts, smooth) {
  const tokeniser = tokeniserFor(referenceTexts);
  const [hypothesis, ...references] = [text, ...referenceTexts].map((sentence) => words(sentence, tokeniser));
  const c = hypothesis.length;
  const [r] = references.map(({ length }) => length).sort((a, b) => Math.abs(a - c) - Math.abs(b - c) || a - b);
  const penalty = c ? Math.min(1, Math.exp(1 - r / c)) : 0;
  const clipped = [1, 2, 3, 4].map((n) => clip(hypothesis, references, n)).filter(({ length }) => length);
  const smoothing = smooth && clipped[0]?.some(({ matched }) => matched);
  let credit = 1;
  const orders = clipped.map((grams) => {
    const matches = grams.filter(({ matched }) => matched).length;
    return { grams, matches: matches || (smoothing ? (credit /= 2) : 0) };
  });
  const product = orders.reduce((soFar, { grams, matches }) => (soFar * matches) / grams.length, 1);
  const mean = c ? product ** (1 / orders.length) : 0;
  return { orders, c, r, penalty, mean, score: 100 * penalty * mean };
}

function orderRow({ grams, matches }, index) {
  const chips = grams.map(({ gram, matched }) =>
    element("span", { class: matched ? "gram matched" : "gram" }, matched ? `✓ ${gram}` : gram));
  const precision = element("td", { class: Number.isInteger(matches) ? "" : "orange" }, `${matches}/${grams.length}`);
  return element("tr", {}, element("th", { scope: "row" }, index + 1), precision, element("td", {}, ...chips));
}

function show(score, working, lengths = "", orders = []) {
  byId("score").textContent = score;
  byId("working").textContent = working;
  byId("lengths").textContent = lengths;
  byId("orders").tBodies[0].replaceChildren(...orders.map(orderRow));
}

keepDrawn(() => {
  const references = byId("references").value.split("\n").filter((line) => line.trim());
  byId("tokeniser").textContent = tokeniserFor(references);
  if (!references.length) return show("", WORDS.no_reference);
  const { orders, c, r, penalty, mean, score } = sentenceBleu(byId("hypothesis").value, references, byId("smooth").checked);
  show(
    fixed(score, 1),
    say("working", { penalty: fixed(penalty, 3), mean: fixed(mean, 3) }),
    say("lengths", { c, r }),
    orders,
  );
});
